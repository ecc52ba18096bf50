#include "daemon/store/recovery/freeze.h"

#include "common/base/planted.h"
#include "daemon/store/records/rows.h"

#include <sys/param.h>

enum {
    RUNNING_MS = 3000, /* a daemon whose heartbeat is older was not running */
    GRACE_MS = 2000,   /* for one that was to answer a harmless freeze */
    PASSING_MS = 10000,
};

void freeze_note_margins(store *store) {
    rows_remember_seen(store, KIND_LAYOUT, &(row_sighting){MARGINS_MARK, INT64_MAX}, 1);
}

static void set_check(store *store, const char *name, int64_t value) {
    store_put_number(store, WRITE_OVER, "pk_check", name, value);
}

void freeze_record_server(store *store, server_facts server) {
    set_check(store, "server", server.id);
    set_check(store, "started", server.started);
    set_check(store, "group", store->replication.group);
}

void freeze_lock(store *store, store_state *state) {
    db *db = &store->db;
    int64_t locked = db_change(db, "UPDATE pk_check SET value = value WHERE name = 'round'");
    if (locked == 0)
        db_later(db, "INSERT INTO pk_check (name, value) VALUES ('round', 0)");

    meta_read_state(store, state);
}

/* By the clock, so that a restore cannot bring an old one back. */
static int64_t begin_round(store *store, const store_state *state) {
    int64_t round = MAX(state->round + 1, state->now_ms);
    db_later(&store->db, "UPDATE pk_check SET value = %jd WHERE name = 'round'", round);
    return round;
}

/* No heartbeat is written on another server before it is frozen. After a restore, though, a daemon
 * that has lost none of its own may have written one. */
static int64_t find_end_of_data(store *store, freeze_kind kind, const char *owner,
                                const store_state *state) {
    int64_t ends_ms = state->lost_since_ms;
    if (state->freeze == FREEZE_NONE)
        ends_ms = db_value(&store->db, "SELECT MAX(seen_ms) FROM pk_daemon");
    if (kind < FREEZE_RESTORED)
        return ends_ms;

    int64_t own_ms = db_value(&store->db, "SELECT seen_ms FROM pk_daemon WHERE owner = %s", owner);
    return MIN(ends_ms, own_ms);
}

static void write_freeze(store *store, freeze_kind kind, const char *owner,
                         const store_state *state) {
    int64_t ends_ms = find_end_of_data(store, kind, owner, state);
    freeze_demand_running(store, ends_ms);

    set_check(store, "freeze", MAX(kind, state->freeze));
    set_check(store, "lost_since", ends_ms);
    if (state->freeze == FREEZE_NONE)
        set_check(store, "since", state->now_ms);

    freeze_record_server(store, state->server);
    if (MAX(kind, state->freeze) > FREEZE_HARMLESS)
        begin_round(store, state);
}

void freeze_begin(store *store, freeze_kind kind, const char *owner, int node) {
    store_state state;
    db_begin(&store->db);
    freeze_lock(store, &state);

    /* Other daemons may have seen it through already. */
    bool is_over = kind == FREEZE_HARMLESS && state.freeze == FREEZE_NONE && !state.moved;
    if (!is_over) {
        if (state.moved || kind > state.freeze || kind >= FREEZE_RESTORED)
            write_freeze(store, kind, owner, &state);

        freeze_demand(store, owner, node);
        freeze_demand_lost(store, &state);
    }

    store_commit(store);
}

int64_t freeze_call_round(store *store, bool recovers) {
    store_state state;
    db_begin(&store->db);
    freeze_lock(store, &state);

    if (recovers && state.freeze >= FREEZE_RESTORED) {
        set_check(store, "freeze", FREEZE_RECOVERING);
        freeze_demand_running(store, state.now_ms);
    }

    int64_t round = begin_round(store, &state);
    store_commit(store);
    return round;
}

void freeze_answer(store *store, const char *owner, const store_state *checked) {
    store_state state;
    db_begin(&store->db);
    freeze_lock(store, &state);

    bool is_same = state.round == checked->round && state.freeze == checked->freeze;
    if (is_same && !meta_is_unexamined(&state)) {
        SCOPED_BUFFER own = {0};
        buffer_printf(&own, CHECK_PENDING "%.*s/%%", CHECK_PENDING_OWNER, owner);
        db_later(&store->db, "DELETE FROM pk_check WHERE name LIKE %s", own.data);
    }

    store_commit(store);
}

static void remove_freeze(store *store) {
    db_later(&store->db,
             "DELETE FROM pk_check WHERE name LIKE %s OR name IN ('freeze', 'since', 'lost_since')",
             CHECK_PENDING "%");
}

static bool may_yet_be_answered(store *store, const store_state *state) {
    if (state->now_ms - state->held_ms > GRACE_MS)
        return false;

    awaited_daemon *awaited;
    size_t count = freeze_awaited(store, &awaited);
    for (size_t i = 0; i < count; i++) {
        if (awaited[i].seen_ms > state->lost_since_ms - RUNNING_MS)
            return true;
    }

    return false;
}

void freeze_end_if_harmless(store *store) {
    store_state state;
    db_begin(&store->db);
    freeze_lock(store, &state);

    bool is_harmless = state.freeze == FREEZE_HARMLESS && !meta_is_unexamined(&state);
    if (is_harmless && !may_yet_be_answered(store, &state))
        remove_freeze(store);

    store_commit(store);
}

/* A restore may have taken the count back. Each daemon that checks in brings it up to its own. */
void freeze_release(store *store, const store_state *state) {
    int64_t seen = high_water_last_visit(store->high_water).recoveries;
    meta_catch_up(store, state, 0, MAX(state->recoveries, seen) + 1);
    remove_freeze(store);
}

bool freeze_is_passing(const store_state *state) {
    if (state->freeze > FREEZE_FAILOVER)
        return false;
    if (meta_is_unexamined(state))
        return true;

    return state->freeze != FREEZE_NONE && state->now_ms - state->held_ms < PASSING_MS;
}

bool freeze_allows(const store_state *state, fault *why) {
    if (meta_is_sound(state) || (PLANTED(hold_ends_by_itself) && !meta_is_unexamined(state)))
        return true;

    bool has_changed_server = state->moved || state->arrived || state->freeze != FREEZE_NONE;
    if (has_changed_server && state->freeze <= FREEZE_FAILOVER && !state->foreign)
        return fail(why, PKSEED_UNAVAILABLE,
                    "the database server has changed or restarted, and nothing is reserved until "
                    "every daemon has checked in. If that lasts, see 'pkseed status'");

    return fail(why, PKSEED_STORE_REWOUND,
                "the store may have lost what was issued, and nothing is reserved or changed. Once "
                "any restore has finished, run 'pkseed recover'");
}
