#include "daemon/store/ledger/key_census.h"

#include "daemon/store/ledger/ledger.h"

bool ledger_has_type(store *store, const char *type_key) {
    char space[COUNTER_ID_SIZE];
    ledger_space(KIND_SERIAL, (name){type_key, type_key}, (name){0}, space);

    /* A scope's space has '#' after the type's, and '$' is the next character. */
    SCOPED_BUFFER first = {0};
    SCOPED_BUFFER end = {0};
    buffer_printf(&first, "%s#", space);
    buffer_printf(&end, "%s$", space);

    const db_rows *rows =
        db_query(&store->db,
                 "SELECT 1 FROM pk_ledger WHERE space = %s OR (space >= %s AND space < %s) LIMIT 1",
                 space, first.data, end.data);
    return rows->count > 0;
}
