#include "daemon/store/schema/migrations.h"

#include "daemon/store/records/tables.h"

static bool is_denied(const store *store) {
    return store->db.status == DB_REFUSED && store->db.driver == &db_mysql;
}

/* Reading each column tells whether it is there, and needs no privilege to create it. */
static bool has_format(store *store, int format) {
    db *db = &store->db;
    for (const table *each = tables; each->name && db_ok(db); each++) {
        SCOPED_BUFFER names = {0};
        tables_add_columns(&names, each, format);
        if (names.length)
            db_query(db, "SELECT %-s FROM %-s WHERE 0 = 1", names.data, each->name);
    }

    bool lacking = db->status == DB_MISSING || db->status == DB_REFUSED;
    if (lacking) {
        db_recover(db);
        db->dropped = false;
    }
    return !lacking;
}

bool migrations_apply(store *store, int from, fault *why) {
    db *db = &store->db;
    if (!db->driver->remote) /* where a change of tables can be part of a transaction */
        db_begin(db);
    if (db_send(db) && !has_format(store, from + 1))
        db_script(db, db->driver->migrations[from]);
    if (db_commit(db) || !is_denied(store))
        return true;

    fault_set(why, PKSEED_FORBIDDEN,
              "this account may not change tables. Have sql/mysql/%03d.sql run (it is installed "
              "under share/pkseed), grant SELECT, INSERT, UPDATE and DELETE on every pk_ table, "
              "and run 'pkseed upgrade' again (%.170s)",
              from + 1, db->error);
    db_reset(db);
    return false;
}

/* The first script writes the format row, last. Interrupted after it, the store is a whole one of
 * an earlier format. */
static void create(store *store) {
    db *db = &store->db;
    db_script(db, db->driver->migrations[0]);

    fault ignored;
    for (int format = 1; format < STORE_FORMAT && db_ok(db); format++) {
        if (!migrations_apply(store, format, &ignored))
            return;
        if (db->duplicate) /* another new daemon was just as far */
            db_recover(db);
        meta_set_format(store, format + 1);
        db_send(db);
    }
}

void migrations_open(store *store) {
    db *db = &store->db;
    table_facts facts;
    db->driver->describe(db, &facts);
    if (facts.exists)
        store_check_usable(store, &facts);
    if (!db_ok(db))
        return;

    int64_t format = db_value(db, "SELECT value FROM pk_meta WHERE name = 'format'");
    if (db->status == DB_MISSING)
        db_reset(db);
    if (format == 0)
        create(store);
    else if (format <= STORE_FORMAT && !facts.exists)
        db_script(db, db->driver->migrations[0]);

    if (is_denied(store)) {
        char cause[DB_ERROR_SIZE];
        text_copy(cause, sizeof cause, db->error);
        db_reset(db);
        db_fail(
            db, DB_REFUSED,
            "pkseed's tables are missing and this account cannot create them. Have "
            "sql/mysql/001.sql and the files after it run (pkseedd --print-schema prints them), "
            "and grant SELECT, INSERT, UPDATE and DELETE on them (%.150s)",
            cause);
    }
    store_describe(store);
}

void migrations_add_schema(buffer *out) {
    for (int i = 0; i < STORE_FORMAT; i++)
        buffer_printf(out, "%s%s", i ? "\n" : "", db_mysql.migrations[i]);
}
