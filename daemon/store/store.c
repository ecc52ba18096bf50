#include "daemon/store/store.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { RACES_MAX = 8 };

void store_key(bool ignores_case, const char *name, char key[NAME_SIZE]) {
    (ignores_case ? text_fold : text_copy)(key, NAME_SIZE, name);
}

bool store_same_key(bool ignores_case, const char *a, const char *b) {
    return (ignores_case ? strcasecmp : strcmp)(a, b) == 0;
}

static void check_usable(db *sql, const table_facts *facts) {
    if (!facts->unique || !facts->name_length || !facts->value_max || !facts->version_max)
        db_fail(sql, DB_REFUSED,
                "pk_seed cannot be adopted: it needs a text column 'type' that is a unique key, "
                "and whole-number columns 'value' and 'version'");
}

void store_describe(store *on) {
    table_facts facts;
    on->sql.driver->describe(&on->sql, &facts);
    if (!facts.exists)
        db_fail(&on->sql, DB_MISSING, "the table pk_seed is missing");
    check_usable(&on->sql, &facts);
    if (db_ok(&on->sql))
        on->facts = facts;
}

void store_open(store *on) {
    db *sql = &on->sql;
    table_facts facts;
    sql->driver->describe(sql, &facts);
    if (facts.exists)
        check_usable(sql, &facts);
    if (!db_ok(sql))
        return;
    int64_t format = db_value(sql, "SELECT value FROM pk_meta WHERE name = 'format'");
    if (sql->status == DB_MISSING)
        db_reset(sql);
    if (format == 0 || (format == STORE_FORMAT && !facts.exists))
        db_script(sql, sql->driver->schema);
    if (sql->status == DB_REFUSED && sql->driver == &db_mysql) {
        char cause[sizeof sql->error];
        text_copy(cause, sizeof cause, sql->error);
        db_reset(sql);
        db_fail(sql, DB_REFUSED,
                "pkseed's tables are missing and this account cannot create them. Have "
                "sql/mysql/001.sql run (pkseedd --print-schema prints it), and grant SELECT, "
                "INSERT, UPDATE and DELETE on them (%.170s)",
                cause);
    }
    store_describe(on);
}

void store_run(store *on, job *work) {
    db *sql = &on->sql;
    for (bool again = true; again;) {
        bool reused = sql->handle, facts_are_old = on->facts.exists;
        if (work->abandoned)
            db_fail(sql, DB_BUSY, "not begun by its deadline");
        if (!on->facts.exists && work->lane != LANE_HEARTBEAT)
            store_describe(on);
        work->run(work, on);
        work->status = sql->status;
        text_copy(work->error, sizeof work->error, db_ok(sql) ? "" : sql->error);
        /* A job begins with a read, so nothing was written on a connection that was found dead. */
        again = (reused && sql->dropped && sql->statements == 1) ||
                (sql->status == DB_RACE && ++work->races < RACES_MAX);
        if (sql->status == DB_UNFIT && facts_are_old) { /* the table may have been widened */
            on->facts.exists = false;
            again = work->lane != LANE_HEARTBEAT;
        }
        db_reset(sql);
        if (again && work->races > 1)
            on->pause(1 + random() % (1 << work->races));
    }
}
