/* The real drivers, wrapped so that statements and replies get lost, and other jobs run between
 * statements. The wrappers understand no SQL but where a transaction begins and ends. */
// NOLINTBEGIN(misc-no-recursion)
#include "tests/sim/sim.h"

#include <stdio.h>
#include <string.h>

static char store_clock[24];

void sim_set_store_clock(void) {
    snprintf(store_clock, sizeof store_clock, "%jd", sim.now_ms);
}

const db_driver *sim_real_driver(const sim_store *of) {
    return of->kind->server ? url_driver_named(of->kind->server->driver) : &db_sqlite;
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

static const db_driver *real_driver(const db *connection) {
    return connection->options.url->driver;
}

/* Runs our own SQL on a job's connection, whatever state the job has left that in. */
static void run_aside(const db *connection, const char *text) {
    db aside = {.driver = real_driver(connection),
                .options = connection->options,
                .handle = connection->handle};
    db_script(&aside, text);
    if (!db_ok(&aside))
        sim_give_up("the server refuses the simulator: %s", aside.error);

    aside.handle = NULL;
    db_close(&aside);
}

static void server_connect(db *connection) {
    sim_store *on = sim.working->store;
    connection->handle = g_queue_pop_head(&on->idle);
    if (connection->handle)
        return;

    real_driver(connection)->connect(connection);
    if (!db_ok(connection))
        sim_give_up("cannot connect to the server: %s", connection->error);
    run_aside(connection, on->kind->server->set_up);
}

static void server_really_run(db *connection, const char *text, size_t length) {
    const char *before = sim.working->store->kind->server->before_skipping;
    if (!*before || !g_strstr_len(text, (gssize)length, "SKIP LOCKED")) {
        real_driver(connection)->run(connection, text, length);
        return;
    }

    SCOPED_BUFFER statement = {0};
    buffer_add_text(&statement, before);
    buffer_add(&statement, text, length);
    real_driver(connection)->run(connection, statement.data, statement.length);
}

/* A trip has many statements. They go one by one, unless nothing can come between them. */
static void server_run(db *connection, const char *text, size_t length) {
    if (sim.weather == CALM && sim.depth == 1 && !is_cut_off() && !sim_tracing) {
        real_driver(connection)->run(connection, text, length);
        return;
    }

    while (db_ok(connection) && connection->queued) {
        const db_rows *next = connection->queued;
        run_statement(connection, connection->script.data + next->start, next->length,
                      server_really_run);
    }
}

/* If it were closed, the server would free its locks at a time of its own choosing. */
static void server_disconnect(db *connection) {
    sim_store *on = sim.working->store;
    run_aside(connection, on->kind->server->clean_up);
    g_queue_push_head(&on->idle, connection->handle);
}

/* One real server plays them all, so it cannot say which of them have every commit. */
static replication_facts replication(db *connection) {
    replication_facts facts = sim_real_driver(sim.working->store)->replication(connection);
    facts.group = 0;
    facts.may_be_copy = sim.working->store->may_be_copy;
    return facts;
}

const db_driver *sim_faulty_driver(sim_store *of) {
    db_driver *faulty = &of->faulty;
    *faulty = *sim_real_driver(of);
    faulty->now_ms = store_clock;
    faulty->server = of->server;
    faulty->started = of->started;
    faulty->is_weak = of->is_weak;
    faulty->replication = replication;

    bool is_remote = of->kind->server;
    faulty->connect = is_remote ? server_connect : sqlite_connect;
    faulty->run = is_remote ? server_run : sqlite_run;
    faulty->disconnect = is_remote ? server_disconnect : sqlite_disconnect;
    return faulty;
}

void sim_set_server(sim_store *of, server_facts server) {
    of->facts = server;
    snprintf(of->server, sizeof of->server, "%jd", server.id);
    snprintf(of->started, sizeof of->started, "%jd", server.started);
    snprintf(of->is_weak, sizeof of->is_weak, "%d", server.is_weak);
}

/* A worker that begins a job connected tries again if the connection turns out to be dead. */
void sim_lend_connection(sim_store *from, db *to) {
    if (from->kind->server)
        server_connect(to);
    else
        sqlite_connect(to);
}

void sim_take_connection_back(sim_store *to, db *from) {
    if (from->handle && to->kind->server)
        g_queue_push_head(&to->idle, from->handle);
    from->handle = NULL;
}
// NOLINTEND(misc-no-recursion)
