/* The real drivers, wrapped so that statements and replies get lost, and other jobs run between
 * statements. The wrappers understand no SQL but where a transaction begins and ends. */
// NOLINTBEGIN(misc-no-recursion)
#include "tests/sim/sim.h"

#include <stdio.h>
#include <string.h>

/* The daemon tells MariaDB by its driver's address, so the linker gives it ours for that name. */
extern const db_driver __real_db_mysql;
db_driver __wrap_db_mysql;

static db_driver faulty_sqlite;
static char store_clock[24];

void sim_set_store_clock(void) {
    snprintf(store_clock, sizeof store_clock, "%jd", sim.now_ms);
}

const db_driver *sim_real_driver(const sim_store *of) {
    return of->kind->collation ? &__real_db_mysql : &db_sqlite;
}

static void lose(db *connection, const char *what) {
    sim_trace("%s loses %s", sim.working->name, what);
    db_fail(connection, DB_FAILED, "connection lost");
    connection->dropped = true;
}

static bool is_cut_off(void) {
    return sim.now_ms < sim.working->cut_until_ms;
}

/* Most of what can go wrong needs a write whose outcome is unknown. */
static int odds_against_losing_reply(const db *connection, const char *text) {
    if (text_starts(text, "COMMIT"))
        return 12;
    if (!connection->in_transaction && !text_starts(text, "SELECT"))
        return 30;
    return 1000;
}

static void run_statement(db *connection, const char *text, size_t length,
                          void (*really)(db *, const char *, size_t)) {
    sim_maybe_interleave();

    int odds = text_starts(text, "COMMIT") ? 20 : 300;
    if (is_cut_off() || (sim.weather == FAULTS && one_in(&sim.luck, odds))) {
        lose(connection, "a statement");
        return;
    }

    if (sim_tracing && getenv("PKSEED_TRACE_SQL"))
        sim_trace("%s: %.*s", sim.working->name, (int)length, text);
    really(connection, text, length);

    if (sim.weather == FAULTS && one_in(&sim.luck, odds_against_losing_reply(connection, text)))
        lose(connection, "the reply to a statement");
}

/* SQLite has one writer at a time, so one connection and no job inside a transaction is enough. */
static void sqlite_connect(db *connection) {
    connection->handle = sim_store_direct(sim.working->store)->handle;
}

static void sqlite_really_run(db *connection, const char *text, size_t length) {
    sim_store *on = sim.working->store;
    db_sqlite.run(connection, text, length);

    if (text_starts(text, "BEGIN"))
        on->in_transaction = true;
    if (text_starts(text, "COMMIT") || text_starts(text, "ROLLBACK"))
        on->in_transaction = false;
}

static void sqlite_run(db *connection, const char *text, size_t length) {
    run_statement(connection, text, length, sqlite_really_run);
}

static void sqlite_disconnect(db *connection) {
    sim_store *on = sim.working->store;
    (void)connection;

    db_change(sim_store_direct(on), "ROLLBACK");
    on->in_transaction = false;
}

/* Runs our own SQL on a job's connection, whatever state the job has left that in. */
static void run_aside(const db *connection, const char *text) {
    db aside = {
        .driver = &__real_db_mysql, .options = connection->options, .handle = connection->handle};
    db_script(&aside, text);
    if (!db_ok(&aside))
        sim_give_up("MariaDB refuses the simulator: %s", aside.error);

    aside.handle = NULL;
    db_close(&aside);
}

/* Whoever holds a lock is further up this thread's stack, so a wait could only run out. */
static void mariadb_connect(db *connection) {
    connection->handle = g_queue_pop_head(&sim.working->store->idle);
    if (connection->handle)
        return;

    __real_db_mysql.connect(connection);
    if (!db_ok(connection))
        sim_give_up("cannot connect to MariaDB: %s", connection->error);
    run_aside(connection, "SET SESSION innodb_lock_wait_timeout = 0, lock_wait_timeout = 0,"
                          " wait_timeout = 86400;\n");
}

/* With no time to wait, MariaDB would abort a SKIP LOCKED instead of skipping. */
static void mariadb_really_run(db *connection, const char *text, size_t length) {
    SCOPED_BUFFER statement = {0};
    if (g_strstr_len(text, (gssize)length, "SKIP LOCKED"))
        buffer_add_text(&statement, "SET STATEMENT innodb_lock_wait_timeout = 1 FOR ");

    buffer_add(&statement, text, length);
    __real_db_mysql.run(connection, statement.data, statement.length);
}

/* A trip has many statements. They go one by one, unless nothing can come between them. */
static void mariadb_run(db *connection, const char *text, size_t length) {
    if (sim.weather == CALM && sim.depth == 1 && !is_cut_off() && !sim_tracing) {
        __real_db_mysql.run(connection, text, length);
        return;
    }

    while (db_ok(connection) && connection->queued) {
        const db_rows *next = connection->queued;
        run_statement(connection, connection->script.data + next->start, next->length,
                      mariadb_really_run);
    }
}

/* If it were closed, the server would free its locks at a time of its own choosing. */
static void mariadb_disconnect(db *connection) {
    run_aside(connection, "ROLLBACK;\nDO RELEASE_ALL_LOCKS();\n");
    g_queue_push_head(&sim.working->store->idle, connection->handle);
}

const db_driver *sim_faulty_driver(const sim_store *of) {
    faulty_sqlite = db_sqlite;
    faulty_sqlite.now_ms = store_clock;
    faulty_sqlite.connect = sqlite_connect;
    faulty_sqlite.run = sqlite_run;
    faulty_sqlite.disconnect = sqlite_disconnect;

    __wrap_db_mysql = __real_db_mysql;
    __wrap_db_mysql.now_ms = store_clock;
    __wrap_db_mysql.connect = mariadb_connect;
    __wrap_db_mysql.run = mariadb_run;
    __wrap_db_mysql.disconnect = mariadb_disconnect;

    return of->kind->collation ? &__wrap_db_mysql : &faulty_sqlite;
}

/* A worker that begins a job connected tries again if the connection turns out to be dead. */
void sim_lend_connection(sim_store *from, db *to) {
    if (from->kind->collation)
        mariadb_connect(to);
    else
        sqlite_connect(to);
}

void sim_take_connection_back(sim_store *to, db *from) {
    if (from->handle && to->kind->collation)
        g_queue_push_head(&to->idle, from->handle);
    from->handle = NULL;
}
// NOLINTEND(misc-no-recursion)
