/* The store: real SQL on SQLite in memory, behind a driver that loses statements and replies, and
 * lets other writers in between statements. */
#include "tests/sim/sim.h"

#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#define TABLES "SELECT name FROM sqlite_master WHERE type = 'table' AND name GLOB 'pk_*'"

static const store_url in_memory = {.path = ":memory:"};
static const table_facts facts = {.exists = true,
                                  .unique = true,
                                  .ignores_case = true,
                                  .at_once = "",
                                  .name_length = NAME_CHARACTERS,
                                  .value_max = INT64_MAX,
                                  .version_max = INT64_MAX};
static db direct;
static db_driver faulty;
static char now_text[24], held_elsewhere[48];
static int writer, depth;
static bool is_open; /* a transaction, on the one real connection */
static const char *const rewindable[] = {"own", "solo"};
static int64_t value_before_rewind[COUNT_OF(rewindable)];

db *sim_store_direct(void) {
    if (!db_ok(&direct))
        sim_violation("the simulator's own SQL failed: %s", direct.error);
    db_forget(&direct);
    return &direct;
}

/* Triggers list every change of a counter, and a rollback takes the entry with it. */
static void report_moves(int by) {
    const db_rows *moves = db_query(sim_store_direct(), "DELETE FROM moves RETURNING *");
    for (size_t i = 0; i < moves->count; i++)
        checker_row_moved(db_text(moves, i, 0), db_number(moves, i, 1), db_number(moves, i, 2), by);
}

static void interleave(void) { // NOLINT(misc-no-recursion): `depth` bounds it
    int own = writer;
    depth++;
    if (!sim.restoring && one_in(&sim.luck, 3))
        sim_reference_write();
    else
        sim_run_a_job(&sim.daemons[roll(&sim.luck, DAEMONS)]);
    depth--;
    writer = own;
}

static void lose(db *sql, const char *what) {
    sim_trace("store: lost %s", what);
    db_fail(sql, DB_FAILED, "connection lost");
    sql->dropped = true;
}

static void faulty_run(db *sql, const char *text, size_t length) {
    bool commits = is_open ? text_starts(text, "COMMIT") : text[0] == 'U' || text[0] == 'I';
    if (sim.faulty && !is_open && depth < 2 && one_in(&sim.luck, 4))
        interleave();
    if (sim.faulty && (sim.now_ms < sim.outage_until_ms || one_in(&sim.luck, 200))) {
        lose(sql, "a statement");
        return;
    }

    /* pk_meta's rows have no `type`, and nobody else holds them. */
    const char *held = strstr(text, " AND type <> '");
    bool on_meta = text_starts(text, "SELECT value FROM pk_meta") && held && held < text + length;
    SCOPED_BUFFER statement = {0};
    buffer_add(&statement, text, on_meta ? (size_t)(held - text) : length);
    char *counted = strstr(statement.data, "ROW_COUNT()");
    if (counted)
        mempcpy(counted, "changes()  ", sizeof "ROW_COUNT()" - 1);
    db_sqlite.run(sql, statement.data, statement.length);
    is_open = text_starts(text, "BEGIN") || (is_open && !commits && !text_starts(text, "ROLLBACK"));

    if (commits)
        report_moves(writer);
    if (commits && sim.faulty && one_in(&sim.luck, 20))
        lose(sql, "the reply to a commit");
}

static void faulty_connect(db *sql) {
    sql->handle = direct.handle;
}

static void faulty_disconnect(db *sql) {
    (void)sql;
    if (is_open)
        db_change(sim_store_direct(), "ROLLBACK");
    is_open = false;
}

static void faulty_describe(db *sql, table_facts *out) {
    (void)sql;
    *out = facts;
}

static void no_pause(int64_t ms) {
    (void)ms;
}

void sim_store_open(void) {
    direct = (db){.driver = &db_sqlite, .options = {.url = &in_memory, .relaxed = true}};
    for (int i = 0; i < STORE_FORMAT; i++)
        db_script(&direct, db_sqlite.migrations[i]);
    db_change(&direct, "UPDATE pk_meta SET value = %jd WHERE name = 'format'",
              (int64_t)STORE_FORMAT);
    db_change(&direct, "CREATE TABLE moves (type, old_value, new_value)");

    for (const char *const *table = (const char *[]){"pk_seed", "pk_mark", NULL}; *table; table++) {
        db_change(&direct,
                  "CREATE TRIGGER %-s_made AFTER INSERT ON %-s BEGIN"
                  " INSERT INTO moves VALUES (new.type, 0, new.value); END",
                  *table, *table);
        db_change(&direct,
                  "CREATE TRIGGER %-s_moved AFTER UPDATE ON %-s BEGIN"
                  " INSERT INTO moves VALUES (new.type, old.value, new.value); END",
                  *table, *table);
    }

    faulty = db_sqlite;
    faulty.now_ms = now_text;
    faulty.connect = faulty_connect;
    faulty.run = faulty_run;
    faulty.disconnect = faulty_disconnect;
    faulty.describe = faulty_describe;
    faulty.try_to_write = held_elsewhere;
    faulty.see_uncommitted = "SELECT 1";
    memset(value_before_rewind, 0, sizeof value_before_rewind);
}

void sim_store_close(void) {
    db_close(&direct);
}

/* As SKIP LOCKED does, the reads that would lock this row pass over it. */
static void hold_a_row(void) {
    static const char *const rows[] = {"cached", "strict", "gapless", "tenant##1", "tree-6-"};
    held_elsewhere[0] = '\0';
    if (sim.faulty && one_in(&sim.luck, 5))
        snprintf(held_elsewhere, sizeof held_elsewhere, " AND type <> '%s'",
                 rows[roll(&sim.luck, COUNT_OF(rows))]);
}

void sim_run_a_job(sim_daemon *owner) {
    if (owner->queued_count == 0 || sim.now_ms < owner->paused_until_ms)
        return;

    int index = roll(&sim.luck, owner->queued_count);
    job *work = owner->queued[index];
    owner->queued[index] = owner->queued[--owner->queued_count];
    store on = {
        {.driver = &faulty, .options = direct.options}, owner->guard, facts, .pause = no_pause};
    snprintf(now_text, sizeof now_text, "%jd", sim.now_ms);
    writer = owner->run;
    hold_a_row();
    store_run(&on, work);
    db_close(&on.db);
    owner->finished[owner->finished_count++] = work;
}

void sim_reference_write(void) { // NOLINT(misc-no-recursion)
    enum { STEP = 3 };
    const db_rows *row =
        db_query(sim_store_direct(), "SELECT value, version FROM pk_seed WHERE type = 'cached'");
    int64_t value = db_number(row, 0, 0), version = db_number(row, 0, 1);
    if (depth < 2 && one_in(&sim.luck, 2))
        interleave();

    int64_t won =
        version == 0
            ? db_change(sim_store_direct(),
                        "INSERT OR IGNORE INTO pk_seed VALUES ('cached', %jd, 1)", (int64_t)STEP)
            : db_change(sim_store_direct(),
                        "UPDATE pk_seed SET value = %jd, version = version + 1"
                        " WHERE type = 'cached' AND version = %jd",
                        value + STEP, version);

    report_moves(REFERENCE_WRITER);
    for (int i = 1; won && i <= STEP; i++)
        checker_value("cached", value + i, REFERENCE_WRITER, NULL);
}

static void set_unseen(const char *row, int64_t value) {
    db_change(sim_store_direct(), "UPDATE pk_seed SET value = %jd WHERE type = %s", value, row);
    db_change(sim_store_direct(), "DELETE FROM moves");
}

static int64_t value_of(const char *row) {
    return db_value(sim_store_direct(), "SELECT value FROM pk_seed WHERE type = %s", row);
}

void sim_rewind(const char *row) {
    int64_t *before = &value_before_rewind[text_equal(row, rewindable[1])];
    sim_trace("store: %s is rewound", row);
    *before = MAX(*before, value_of(row));
    set_unseen(row, value_of(row) / 2);
}

void sim_repair(void) {
    for (size_t i = 0; i < COUNT_OF(rewindable); i++)
        set_unseen(rewindable[i], MAX(value_before_rewind[i], value_of(rewindable[i])));
    db_change(sim_store_direct(),
              "DELETE FROM pk_rewound WHERE counter IN ('pk_seed/own', 'pk_seed/solo')");
}

void sim_back_up(void) {
    const db_rows *tables = db_query(sim_store_direct(), TABLES);
    for (size_t i = 0; i < tables->count; i++)
        db_change(&direct, "CREATE TABLE saved_%-s AS SELECT * FROM %-s", db_text(tables, i, 0),
                  db_text(tables, i, 0));
}

void sim_restore(void) {
    sim_trace("store: the backup is restored");
    const db_rows *tables = db_query(sim_store_direct(), TABLES);
    for (size_t i = 0; i < tables->count; i++) {
        const char *table = db_text(tables, i, 0);
        db_change(&direct, "DELETE FROM %-s", table);
        db_change(&direct, "INSERT INTO %-s SELECT * FROM saved_%-s", table, table);
    }
    db_change(sim_store_direct(), "DELETE FROM moves");
}
