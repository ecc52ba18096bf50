#include "daemon/store/ledger/dates.h"

#include "daemon/store/ledger/ledger.h"

#include "common/model/key_terms.h"

#include <sys/param.h>

/* For a ledger entry: a request made it, and some of its numbers are not void. */
static const char is_document[] =
    "arguments LIKE '% date=%' AND arguments NOT LIKE '% date=" ANY_DATE "%'"
    " AND last_number - first_number >= (SELECT COUNT(*) FROM pk_void"
    " WHERE pk_void.counter = pk_ledger.counter AND number BETWEEN first_number AND last_number)";

int dates_stored_latest(store *store, const char *counter) {
    const db_rows *rows =
        db_query(&store->db, "SELECT day FROM pk_latest WHERE counter = %s", counter);
    return (int)db_number_or(rows, 0, 0, NO_DAY);
}

/* From what was asked for, since entries of format 1 have no `day`. */
static size_t read_latest(store *store, const char *counters, const char *zone, latest_day **days) {
    const char *position = store->db.driver->position;
    const db_rows *rows =
        db_query(&store->db,
                 "SELECT counter, MAX(SUBSTR(arguments, %-s(arguments, ' date='), 16)),"
                 " MAX(CASE WHEN %-s(arguments, ' date= ') > 0 THEN issued_ms END)"
                 " FROM pk_ledger WHERE %-s AND %-s GROUP BY counter",
                 position, position, counters, is_document);

    *days = store_allocate(store, rows->count * sizeof **days);
    for (size_t i = 0; i < rows->count; i++) {
        int64_t undated_ms = db_number(rows, i, 2);
        int dated = key_terms_day(db_text(rows, i, 1), undated_ms, zone);
        int undated = key_terms_day(" date= ", undated_ms, zone);
        (*days)[i] = (latest_day){db_text(rows, i, 0), MAX(dated, undated)};
    }

    return rows->count;
}

size_t dates_latest_of_type(store *store, name type, const char *zone, latest_day **days) {
    SCOPED_BUFFER counters = {0};
    store_add_type_range(store, &counters, "counter", type);
    return read_latest(store, counters.data, zone, days);
}

int dates_latest_of_counter(store *store, const char *counter, const char *zone) {
    SCOPED_BUFFER one = {0};
    db_add(&store->db, &one, "counter = %s", counter);

    latest_day *days;
    size_t count = read_latest(store, one.data, zone, &days);
    if (count == 0)
        return NO_DAY;

    return days->day;
}

bool dates_has_document_from(store *store, const char *counter, int day) {
    return db_value(&store->db,
                    "SELECT 1 FROM pk_ledger%-s WHERE counter = %s AND day >= %jd AND %-s"
                    " ORDER BY last_number DESC LIMIT 1",
                    store->db.driver->ledger_by_number, counter, (int64_t)day, is_document);
}

static int nearest_day(store *store, const char *counter, const char *side, int64_t number,
                       const char *direction, const char *zone) {
    const db_rows *rows =
        db_query(&store->db,
                 "SELECT arguments, issued_ms FROM pk_ledger%-s WHERE counter = %s"
                 " AND last_number %-s %jd AND %-s ORDER BY last_number %-s LIMIT 1",
                 store->db.driver->ledger_by_number, counter, side, number, is_document, direction);
    if (rows->count == 0)
        return NO_DAY;

    return key_terms_day(db_text(rows, 0, 0), db_number(rows, 0, 1), zone);
}

int dates_day_below(store *store, const char *counter, int64_t first, const char *zone) {
    return nearest_day(store, counter, "<", first, "DESC", zone);
}

int dates_day_above(store *store, const char *counter, int64_t last, const char *zone) {
    return nearest_day(store, counter, ">", last, "ASC", zone);
}

int dates_last_printed(store *store, const char *counter, int64_t numbers) {
    const db_rows *found = db_query(
        &store->db,
        "SELECT MAX(day), SUM(last_number - first_number + 1) FROM pk_ledger WHERE counter = %s"
        " AND expires_ms IS NULL AND (day IS NOT NULL OR request_key LIKE %s)",
        counter, SKIPPED_KEY "%");
    if (db_number(found, 0, 1) < numbers)
        return DAY_LAST;

    return (int)db_number_or(found, 0, 0, NO_DAY);
}
