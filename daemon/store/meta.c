#include "daemon/store/meta.h"
#include "common/base/planted.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#define REVISION "SELECT value FROM pk_meta WHERE name = 'revision'"
#define CREATED "SELECT value FROM pk_meta WHERE name = 'created'"

/* The columns of a question's `facts`. */
enum { AT_NOW, AT_READ_ONLY, AT_REWOUND, AT_BEAT, AT_SERVER, AT_STARTED, AT_WEAK };

bool meta_has_restarted(server_facts before, server_facts now) {
    return llabs(now.started - before.started) >= DB_RESTART_STEP;
}

static bool is_other_run(server_facts before, server_facts now) {
    if (PLANTED(another_server_goes_unnoticed))
        return false;

    return before.id != now.id || meta_has_restarted(before, now);
}

bool meta_is_unexamined(const store_state *state) {
    return state->moved || state->arrived || state->behind;
}

bool meta_is_sound(const store_state *state) {
    if (meta_is_unexamined(state) || state->foreign)
        return false;

    return state->freeze == FREEZE_NONE;
}

/* guard.db learns of a heartbeat after the store has, and is read before it, so a store that has
 * not gone back is never behind. */
static high_water_visit take_visit(store *store) {
    high_water_visit visit = high_water_last_visit(store->high_water);
    store->fence = visit.fence;
    return visit;
}

static const char *own_beat_row(store *store, const high_water_visit *visit) {
    char name[sizeof CHECK_BEAT + OWNER_SIZE];
    stpcpy(stpcpy(name, CHECK_BEAT), visit->owner);
    return store_keep(store, name);
}

state_question meta_ask_state(store *store) {
    db *db = &store->db;
    const db_driver *driver = db->driver;
    state_question asked = {.visit = take_visit(store)};

    /* '0' is the character after '/'. */
    asked.rows =
        db_later(db,
                 "SELECT name, value FROM pk_meta UNION ALL SELECT name, value FROM pk_check"
                 " WHERE name > 'beat0' OR name = %s",
                 own_beat_row(store, &asked.visit));
    asked.facts = db_later(db,
                           "SELECT %-s, %-s, (SELECT COUNT(id) FROM pk_rewound),"
                           " (SELECT beat FROM pk_daemon WHERE owner = %s), %-s, %-s, %-s",
                           driver->now_ms, driver->read_only, asked.visit.owner, driver->server,
                           driver->started, driver->is_weak);
    return asked;
}

static int64_t value_of(const db_rows *rows, const char *name) {
    for (size_t i = 0; i < rows->count; i++) {
        if (text_equal(db_text(rows, i, 0), name))
            return db_number(rows, i, 1);
    }
    return 0;
}

static void take_freeze(const state_question *asked, store_state *state) {
    const db_rows *rows = asked->rows;
    state->freeze = (freeze_kind)MIN(MAX(value_of(rows, "freeze"), 0), FREEZE_FOREIGN);
    state->round = value_of(rows, "round");
    state->held_ms = value_of(rows, "since");
    state->lost_since_ms = value_of(rows, "lost_since");

    for (size_t i = 0; i < rows->count; i++) {
        const char *name = db_text(rows, i, 0);
        if (!text_starts(name, CHECK_PENDING))
            continue;

        state->owing++;
        if (strncmp(name + strlen(CHECK_PENDING), asked->visit.owner, CHECK_PENDING_OWNER) == 0)
            state->check_pending = true;
    }
}

static bool has_lost_changes(const high_water_visit *visit, const store_state *state) {
    if (state->freeze != FREEZE_NONE)
        return false;
    if (state->recoveries != visit->recoveries)
        return state->recoveries < visit->recoveries;

    return state->revision < visit->revision;
}

/* A dump loads pk_check first. One of an earlier format leaves it alone, but has pk_daemon. */
static bool has_lost_heartbeat(store *store, const state_question *asked) {
    int64_t in_checks = value_of(asked->rows, own_beat_row(store, &asked->visit));
    int64_t in_daemons = db_number(asked->facts, 0, AT_BEAT);
    if (PLANTED(dump_is_noticed_late))
        in_checks = in_daemons;

    return MIN(in_checks, in_daemons) < asked->visit.beat;
}

static void compare_with_visit(store *store, const state_question *asked, store_state *state) {
    const high_water_visit *visit = &asked->visit;
    state->moved = is_other_run(state->recorded, state->server);
    state->arrived = visit->server.id != 0 && is_other_run(visit->server, state->server);
    state->behind = has_lost_heartbeat(store, asked) || has_lost_changes(visit, state);
    state->foreign = visit->store_id != 0 && visit->store_id != state->store_id;

    store->is_astray |= store_ok(store) && (state->arrived || state->behind);
}

static void check_usable(db *db, const state_question *asked) {
    int64_t format = value_of(asked->rows, "format");
    if (format > STORE_FORMAT)
        db_fail(db, DB_REFUSED, "the store has format %jd, and this pkseedd reads %d: upgrade it",
                format, STORE_FORMAT);
    if (format <= 0)
        db_fail(db, DB_FAILED, "pk_meta has no format row");
    if (format < STORE_FORMAT)
        db_fail(db, DB_FAILED, "the store has format %jd, and has yet to be migrated", format);

    /* The server itself would not stop a privileged account from writing. */
    if (db_number(asked->facts, 0, AT_READ_ONLY)) {
        db_fail(db, DB_FAILED, "the server is read-only");
        db->dropped = true;
    }
}

void meta_take_state(store *store, const state_question *asked, store_state *state) {
    const db_rows *rows = asked->rows;
    const db_rows *facts = asked->facts;
    *state = (store_state){
        .store_id = value_of(rows, "id"),
        .revision = value_of(rows, "revision"),
        .created = value_of(rows, "created"),
        .importing = value_of(rows, "importing"),
        .rewound = db_number(facts, 0, AT_REWOUND),
        .margin = value_of(rows, "margin"),
        .recoveries = value_of(rows, "recoveries"),
        .now_ms = db_number(facts, 0, AT_NOW),
        .server = {db_number(facts, 0, AT_SERVER), db_number(facts, 0, AT_STARTED),
                   db_number(facts, 0, AT_WEAK)},
        .recorded = {value_of(rows, "server"), .started = value_of(rows, "started")},
        .recorded_group = value_of(rows, "group"),
    };

    check_usable(&store->db, asked);
    take_freeze(asked, state);
    compare_with_visit(store, asked, state);
}

void meta_read_state(store *store, store_state *state) {
    state_question asked = meta_ask_state(store);
    db_send(&store->db);
    meta_take_state(store, &asked, state);
}

/* Each of three rows scores 1 if it is right, and a freeze spoils the sum. */
static void add_is_sound(store *store, buffer *out) {
    const db_driver *driver = store->db.driver;
    high_water_visit visit = take_visit(store);
    db_add(
        &store->db, out,
        "(SELECT SUM(CASE WHEN name = 'freeze' THEN 9 WHEN CASE name WHEN 'server' THEN value = %-s"
        " WHEN 'started' THEN ABS(%-s - value) < %jd ELSE value >= %jd END THEN 1 ELSE 0 END)"
        " FROM pk_check"
        " WHERE name IN ('freeze', 'server', 'started', %s)) = 3"
        " AND (SELECT beat FROM pk_daemon WHERE owner = %s) >= %jd",
        driver->server, driver->started, (int64_t)DB_RESTART_STEP, visit.beat,
        own_beat_row(store, &visit), visit.owner, visit.beat);
}

void meta_add_unchanged(store *store, buffer *out, const store_state *state) {
    if (PLANTED(guess_ignores_the_server))
        buffer_add_text(out, "1 = 1");
    else
        add_is_sound(store, out);

    db_add(&store->db, out,
           " AND NOT (%-s) AND NOT EXISTS (SELECT 1 FROM pk_rewound) AND NOT EXISTS (SELECT 1"
           " FROM pk_meta WHERE value <> CASE name WHEN 'revision' THEN %jd WHEN 'format' THEN %jd"
           " WHEN 'recoveries' THEN %jd WHEN 'importing' THEN 0 ELSE value END)",
           store->db.driver->read_only, state->revision, (int64_t)STORE_FORMAT, state->recoveries);
}

void meta_begin_change(store *store, store_state *state) {
    db_begin(&store->db);
    db_later(&store->db, "UPDATE pk_meta SET value = value + 1 WHERE name = 'revision'");
    meta_read_state(store, state);
}

void meta_begin_client_write(store *store, store_state *state) {
    db_begin(&store->db);
    db_later(&store->db, REVISION "%-s", store->db.driver->lock_to_read);
    meta_read_state(store, state);
}

void meta_lock_creation(store *store) {
    db_later(&store->db, CREATED "%-s", store->db.driver->lock_to_write);
}

creation_locks meta_ask_to_create(store *store, bool counted) {
    db *db = &store->db;
    creation_locks asked = {.revision = db_later(db, REVISION "%-s", db->driver->try_to_read)};
    if (counted)
        asked.created = db_later(db, CREATED "%-s", db->driver->try_to_write);
    return asked;
}

bool meta_may_create(creation_locks asked) {
    if (!asked.revision || asked.revision->count == 0)
        return false;

    return !asked.created || asked.created->count > 0;
}

void meta_count_created(store *store, int64_t counters) {
    if (counters != 0)
        db_later(&store->db,
                 "UPDATE pk_meta SET value = CASE WHEN value + %jd > 0 THEN value + %jd ELSE 0 END "
                 "WHERE name = 'created'",
                 counters, counters);
}

void meta_set_importing(store *store, int64_t stamp) {
    db_later(&store->db, "DELETE FROM pk_meta WHERE name = 'importing'");
    if (stamp)
        store_put_number(store, WRITE_NEW, "pk_meta", "importing", stamp);
}

void meta_set_margin(store *store, int64_t margin) {
    store_put_number(store, WRITE_OVER, "pk_meta", "margin", margin);
}

void meta_catch_up(store *store, const store_state *state, int64_t revision, int64_t recoveries) {
    db_later(&store->db, "UPDATE pk_meta SET value = %jd WHERE name = 'revision'",
             MAX(state->revision, revision));
    store_put_number(store, WRITE_OVER, "pk_meta", "recoveries",
                     MAX(state->recoveries, recoveries));
}
