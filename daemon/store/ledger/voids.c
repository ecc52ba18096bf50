#include "daemon/store/ledger/voids.h"

#include "daemon/store/columns.h"

int64_t voids_count(store *store, const number_run *run) {
    return db_value(
        &store->db,
        "SELECT COUNT(*) FROM pk_void WHERE counter = %s AND number BETWEEN %jd AND %jd",
        run->counter, run->first, run->last);
}

const char *voids_reason(store *store, const char *counter, int64_t number) {
    const db_rows *found =
        db_query(&store->db, "SELECT reason FROM pk_void WHERE counter = %s AND number = %jd",
                 counter, number);
    return db_text(found, 0, 0);
}

json_t *voids_list(store *store, const char *counter, int64_t after, int64_t last) {
    static const column columns[] = {{"number", COLUMN_NUMBER, .sql = NULL},
                                     {"state", COLUMN_TEXT, .sql = "'void'"},
                                     {"reason", COLUMN_TEXT, .sql = NULL},
                                     {"voided_by", COLUMN_TEXT, .sql = "who"},
                                     {"voided_at", COLUMN_TIME, .sql = "voided_ms"}};
    SCOPED_BUFFER names = {0};
    columns_add_names(&names, columns, COUNT_OF(columns));
    const db_rows *found = db_query(
        &store->db, "SELECT %-s FROM pk_void WHERE counter = %s AND number > %jd AND number <= %jd",
        names.data, counter, after, last);

    json_t *rows = json_array();
    for (size_t i = 0; i < found->count; i++)
        json_array_append_new(rows, columns_to_json(columns, found, i));

    return rows;
}
