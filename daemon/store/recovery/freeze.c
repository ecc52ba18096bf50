#include "daemon/store/recovery/freeze.h"
#include "daemon/store/planted.h"
#include "daemon/store/records/rows.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum { YOUNG_MS = 2000 };

static high_water_daemon *read_daemons(store *store, const db_rows *rows) {
    high_water_daemon *all = store_allocate(store, rows->count * sizeof *all);
    for (size_t i = 0; i < rows->count; i++) {
        all[i].owner = db_text(rows, i, 0);
        all[i].beat = db_number(rows, i, 1);
        all[i].seen_ms = db_number(rows, i, 2);
        all[i].node = (int)db_number_or(rows, i, 3, -1);
    }

    return all;
}

void freeze_note_daemons(store *store, const char *owner, const store_state *state) {
    const db_rows *rows =
        db_query(&store->db,
                 "SELECT owner, beat, seen_ms, node FROM pk_daemon WHERE seen_ms >"
                 " (SELECT seen_ms - %jd FROM pk_daemon WHERE owner = %s)",
                 (int64_t)FREEZE_OVERLAP_MS, owner);
    const high_water_daemon *seen = read_daemons(store, rows);

    high_water_note_daemons(store->high_water, &store->db, seen, rows->count, state->recoveries);
}

void freeze_note_margins(store *store) {
    rows_remember_seen(store, KIND_LAYOUT, &(row_sighting){MARGINS_MARK, INT64_MAX}, 1);
}

static void demand_check(store *store, const char *owner, int node, int64_t now_ms) {
    SCOPED_BUFFER name = {0};
    buffer_printf(&name, CHECK_PENDING "%.*s/%d", CHECK_PENDING_OWNER, owner, node);
    db_later(&store->db, "%-s INTO pk_meta (name, value) VALUES (%s, %jd)",
             store->db.driver->insert_new, name.data, now_ms);
}

/* Those that the store shows as running when its data ends. */
static void demand_checks_of_running(store *store, const char *owner, const store_state *state) {
    db *db = &store->db;
    int64_t ends_ms = db_value(db, "SELECT seen_ms FROM pk_daemon WHERE owner = %s", owner);
    if (state->owing == 0)
        db_later(db, "DELETE FROM pk_meta WHERE name = 'lost_since'");
    if (ends_ms)
        db_later(db, "%-s INTO pk_meta (name, value) VALUES ('lost_since', %jd)",
                 db->driver->insert_new, ends_ms);

    const db_rows *rows =
        db_query(db,
                 "SELECT owner, beat, seen_ms, node FROM pk_daemon WHERE expires_ms > seen_ms"
                 " AND expires_ms > %jd",
                 ends_ms);
    const high_water_daemon *running = read_daemons(store, rows);
    for (size_t i = 0; i < rows->count; i++)
        demand_check(store, running[i].owner, running[i].node, state->now_ms);
}

/* Leaves in `remembered` the daemons whose last heartbeat the store lacks. */
static void drop_intact(store *store, json_t *remembered) {
    const db_rows *listed = db_query(&store->db, "SELECT owner, beat FROM pk_daemon");
    for (size_t i = 0; i < listed->count; i++) {
        const char *owner = db_text(listed, i, 0);
        int64_t last_beat = get_number(json_object_get(remembered, owner), "beat", 0);
        if (db_number(listed, i, 1) >= last_beat)
            json_object_del(remembered, owner);
    }
}

bool freeze_for_lost_heartbeats(store *store, const store_state *state) {
    high_water_forget_daemons(store->high_water, &store->db, state->now_ms);
    json_auto_t *remembered = high_water_daemons(store->high_water, &store->db);
    bool remembers = json_object_size(remembered) > 0;
    drop_intact(store, remembered);

    const char *owner;
    const json_t *last;
    json_object_foreach (remembered, owner, last) {
        if (get_number(last, "recoveries", 0) >= state->recoveries)
            demand_check(store, owner, (int)get_number(last, "node", -1), state->now_ms);
    }

    db_send(&store->db);
    return remembers;
}

void freeze_begin(store *store, const char *owner, int node, const store_state *state) {
    demand_check(store, owner, node, state->now_ms);

    /* A daemon that has been away for long was taken off the list, and knows of no lost time. */
    bool knows_lost_time = freeze_for_lost_heartbeats(store, state);
    if (!knows_lost_time)
        knows_lost_time =
            db_value(&store->db, "SELECT COUNT(*) FROM pk_daemon WHERE owner = %s", owner) > 0;

    if (knows_lost_time)
        demand_checks_of_running(store, owner, state);
    db_send(&store->db);
}

void freeze_answer(store *store, const char *owner) {
    SCOPED_BUFFER pattern = {0};
    buffer_printf(&pattern, CHECK_PENDING "%.*s/%%", CHECK_PENDING_OWNER, owner);
    db_later(&store->db, "DELETE FROM pk_meta WHERE name LIKE %s", pattern.data);
}

void freeze_silent_nodes(store *store, bool nodes[NODE_MAX + 1]) {
    const db_rows *rows =
        db_query(&store->db, "SELECT name FROM pk_meta WHERE name LIKE %s", CHECK_PENDING "%");
    for (size_t i = 0; i < rows->count; i++) {
        const char *node_text = strrchr(db_text(rows, i, 0), '/') + 1;
        int64_t node;
        if (!text_number(node_text, &node))
            continue;

        if (node >= 0 && node <= NODE_MAX)
            nodes[node] = true;
    }
}

void freeze_lift_margin(store *store) {
    db_later(&store->db, "DELETE FROM pk_meta WHERE name = 'margin'");
}

/* A restore may have taken the count back, and the new one must pass all that are remembered. */
void freeze_release(store *store, int64_t margin, const store_state *state) {
    json_auto_t *remembered = high_water_daemons(store->high_water, &store->db);
    int64_t recoveries = state->recoveries;
    const char *owner;
    const json_t *last;
    json_object_foreach (remembered, owner, last) {
        recoveries = MAX(recoveries, get_number(last, "recoveries", 0));
    }

    db_later(&store->db, "DELETE FROM pk_meta WHERE name LIKE %s OR name = 'lost_since'",
             CHECK_PENDING "%");
    db_later(&store->db,
             "REPLACE INTO pk_meta (name, value)"
             " VALUES ('margin', %jd), ('recovered', %jd), ('recoveries', %jd)",
             margin, state->now_ms, recoveries + 1);
}

bool freeze_is_young(const store_state *state) {
    if (state->behind)
        return true;

    return state->owing > 0 && state->now_ms - state->held_ms < YOUNG_MS;
}

bool freeze_allows(const store_state *state, fault *why) {
    bool frozen = state->behind || state->owing > 0;
    if (!frozen || PLANTED(hold_ends_by_itself))
        return true;

    return fail(why, PKSEED_STORE_REWOUND,
                "the store has gone back in time, and nothing is reserved until every daemon that "
                "was running has checked it. If one cannot, run 'pkseed recover --dry-run'");
}
