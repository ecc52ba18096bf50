#include "daemon/store/schema/checkup.h"

#include <sys/param.h>

static const char *take_failure(store *store) {
    char error[DB_ERROR_SIZE];
    text_copy(error, sizeof error, store->db.error);
    db_reset(&store->db);
    return store_keep(store, error);
}

/* On a new connection, since an old one outlives a locked account or a changed setting. */
const char *checkup_connection(store *store, store_state *state) {
    db_close(&store->db);
    meta_read_state(store, state);
    store_describe(store);
    return store_ok(store) ? NULL : take_failure(store);
}

/* Each statement matches no row, but the server still checks the privilege. */
const char *checkup_privileges(store *store) {
    static const struct {
        const char *table, *column;
    } tables[] = {{"pk_seed", "value"},   {"pk_mark", "value"},      {"pk_meta", "value"},
                  {"pk_daemon", "beat"},  {"pk_definition", "body"}, {"pk_ledger", "width"},
                  {"pk_void", "who"},     {"pk_claim", "code"},      {"pk_rewound", "reached"},
                  {"pk_log", "revision"}, {"pk_name", "collated"},   {"pk_latest", "day"},
                  {"pk_code", "label"},   {"pk_check", "value"},     {"pk_tenant", "used_ms"}};
    db *db = &store->db;
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        const char *table = tables[i].table, *column = tables[i].column;
        db_later(db, "INSERT INTO %-s SELECT * FROM %-s WHERE 0 = 1", table, table);
        db_later(db, "UPDATE %-s SET %-s = %-s WHERE 0 = 1", table, column, column);
        if (i > 0) /* only pruning deletes a counter, and it says so if it may not */
            db_later(db, "DELETE FROM %-s WHERE 0 = 1", table);
    }

    db_send(db);
    return db->status == DB_REFUSED || db->status == DB_MISSING ? take_failure(store) : NULL;
}

int64_t checkup_highest_value(store *store) {
    return db_value(&store->db, "SELECT MAX(value) FROM pk_seed");
}

replication_kind checkup_replication(store *store) {
    return store->db.driver->replication(&store->db).kind;
}
