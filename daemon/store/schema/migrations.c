#include "daemon/store/schema/migrations.h"

#include "daemon/store/schema/convert.h"

#include <stdio.h>

enum { SCRIPT_TRIES = 8 }; /* more than any script has steps that change a table */

/* For each format's script, a query that works once all of it has run. Reading needs no privilege
 * to change tables. */
static const char *const proofs[STORE_FORMAT] = {
    "SELECT 1 FROM pk_seed, pk_meta",
    "SELECT style FROM pk_ledger, pk_latest, pk_code",
    ("SELECT written_in, tree, id FROM pk_definition, pk_claim, pk_rewound, pk_name, pk_check, "
     "pk_tenant"),
};

static bool has_run(store *store, int script) {
    return store_can_read(store, proofs[script]);
}

/* If the server has refused the last statement, says what someone else must do. */
static void explain_refusal(store *store, const char *advice) {
    db *db = &store->db;
    if (db->status != DB_REFUSED || !db->driver->remote)
        return;

    char cause[DB_ERROR_SIZE];
    text_copy(cause, sizeof cause, db->error);
    db_reset(db);
    db_fail(db, DB_REFUSED, "this account may not change tables. %s (%.140s)", advice, cause);
}

static void explain_refused_script(store *store, int script) {
    const db_driver *driver = store->db.driver;
    char advice[250];
    snprintf(advice, sizeof advice,
             "Have sql/%s/%s and any file after it run (pkseedd --print-schema=%s prints them), "
             "and grant SELECT, INSERT, UPDATE and DELETE on every pk_ table",
             driver->name, driver->migrations[script].file, driver->name);
    explain_refusal(store, advice);
}

/* Where tables change within a transaction, the script cannot be half done. */
static void try_script(store *store, int script, bool always) {
    db *db = &store->db;
    if (db->driver->rolls_back_ddl)
        db_begin(db);
    if (always || !has_run(store, script))
        db_script(db, db->driver->migrations[script].sql);
    db_commit(db);
}

/* A server refuses a step that another daemon has just taken, and the next try passes over it. */
static void run_script(store *store, int script, bool always) {
    db *db = &store->db;
    if (!db_ok(db))
        return;

    try_script(store, script, always);
    for (int tries = 1; tries < SCRIPT_TRIES && db->status == DB_REFUSED; tries++) {
        db_reset(db);
        try_script(store, script, always);
    }

    explain_refused_script(store, script);
}

static void repair_seed_table(store *store, const table_facts *facts) {
    if (!facts->repair || !store_ok(store))
        return;

    db_change(&store->db, "%-s", facts->repair);

    char advice[200];
    snprintf(advice, sizeof advice, "pk_seed is not safe as it is: have %s run", facts->repair);
    explain_refusal(store, advice);
}

/* 0 for a database that has none of our tables. */
static int64_t read_format(store *store) {
    db *db = &store->db;
    if (!db_ok(db))
        return 0;

    int64_t format = db_value(db, "SELECT value FROM pk_meta WHERE name = 'format'");
    if (db->status == DB_MISSING)
        db_reset(db);
    explain_refused_script(store, 0);
    return format;
}

/* No daemon of this release writes a heartbeat in an earlier format, so any lease there is an older
 * one's. This daemon's own is left from before its restart. */
static void wait_for_older_daemons(store *store, migration *asked) {
    db *db = &store->db;
    high_water_visit visit = high_water_last_visit(store->high_water);

    const db_rows *leased = db_query(db,
                                     "SELECT version, host FROM pk_daemon WHERE expires_ms > %-s"
                                     " AND owner <> %s ORDER BY owner",
                                     db->driver->now_ms, visit.owner);
    if (leased->count == 0)
        return;

    asked->waiting = true;
    db_fail(db, DB_FAILED,
            "the store has format %d, and pkseedd %.32s on %.120s holds a lease on it: stop every "
            "older daemon, or run 'pkseed upgrade --now'",
            asked->found, db_text(leased, 0, 0), db_text(leased, 0, 1));
}

void migrations_run(store *store, migration *asked) {
    db *db = &store->db;
    table_facts facts;
    db->driver->describe(db, &facts);
    if (facts.exists)
        store_check_usable(store, &facts);

    int64_t format = read_format(store);
    bool incomplete = format == 0 || !facts.exists;
    if (!db_ok(db) || format > STORE_FORMAT || (incomplete && !asked->may_create))
        return;

    asked->found = (int)format;
    bool fenced = has_run(store, STORE_FORMAT - 1);
    if (format > 0 && format < STORE_FORMAT && !fenced && !asked->upgrade_now)
        wait_for_older_daemons(store, asked);

    repair_seed_table(store, &facts);
    if (incomplete)
        run_script(store, 0, true);
    for (int script = 1; script < STORE_FORMAT; script++)
        run_script(store, script, false);

    store_describe(store);
    if (format < STORE_FORMAT || !fenced)
        convert_rows(store);
    convert_high_water(store);
}

void migrations_add_schema(buffer *out, const db_driver *driver) {
    for (int i = 0; i < STORE_FORMAT; i++) {
        bool is_repeat =
            i > 0 && text_equal(driver->migrations[i].file, driver->migrations[0].file);
        if (!is_repeat)
            buffer_printf(out, "%s%s", i ? "\n" : "", driver->migrations[i].sql);
    }
}
