#include "daemon/store/recovery/freeze.h"
#include "daemon/store/planted.h"
#include "daemon/store/records/rows.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum { YOUNG_MS = 2000 };

static high_water_daemon *read_daemons(store *store, const db_rows *rows) {
    high_water_daemon *all = store_allocate(store, rows->count * sizeof *all);
    for (size_t i = 0; i < rows->count; i++)
        all[i] =
            (high_water_daemon){db_text(rows, i, 0), db_number(rows, i, 1), db_number(rows, i, 2),
                                db_text(rows, i, 3) ? (int)db_number(rows, i, 3) : -1};
    return all;
}

void freeze_note_daemons(store *store, const char *owner, const store_state *state) {
    const db_rows *rows =
        db_query(&store->db,
                 "SELECT owner, beat, seen_ms, node FROM pk_daemon WHERE seen_ms >"
                 " (SELECT seen_ms - %jd FROM pk_daemon WHERE owner = %s)",
                 (int64_t)FREEZE_OVERLAP_MS, owner);
    high_water_note_daemons(store->high_water, &store->db, read_daemons(store, rows), rows->count,
                            state->recoveries);
}

void freeze_note_margins(store *store) {
    rows_remember_seen(store, KIND_LAYOUT, &(row_sighting){MARGINS_MARK, INT64_MAX}, 1);
}

static void charge(store *store, const char *owner, int node, int64_t now_ms) {
    SCOPED_BUFFER name = {0};
    buffer_printf(&name, CHECK_PENDING "%.*s/%d", CHECK_PENDING_OWNER, owner, node);
    db_later(&store->db, "%-s INTO pk_meta (name, value) VALUES (%s, %jd)",
             store->db.driver->insert_new, name.data, now_ms);
}

/* Those that the store shows as running when its data ends. */
static void charge_running(store *store, const char *owner, const store_state *state) {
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
        charge(store, running[i].owner, running[i].node, state->now_ms);
}

bool freeze_for_lost_heartbeats(store *store, const store_state *state) {
    high_water_forget_daemons(store->high_water, &store->db, state->now_ms);
    json_auto_t *remembered = high_water_daemons(store->high_water, &store->db);
    const db_rows *listed = db_query(&store->db, "SELECT owner, beat FROM pk_daemon");
    bool remembers = json_object_size(remembered) > 0;
    for (size_t i = 0; i < listed->count; i++)
        if (db_number(listed, i, 1) >=
            get_number(json_object_get(remembered, db_text(listed, i, 0)), "beat", 0))
            json_object_del(remembered, db_text(listed, i, 0));

    const char *owner;
    const json_t *last;
    json_object_foreach (remembered, owner, last) {
        if (get_number(last, "recoveries", 0) >= state->recoveries)
            charge(store, owner, (int)get_number(last, "node", -1), state->now_ms);
    }
    db_send(&store->db);
    return remembers;
}

void freeze_begin(store *store, const char *owner, int node, const store_state *state) {
    charge(store, owner, node, state->now_ms);

    /* A daemon that has been away for long was taken off the list, and knows of no lost time. */
    if (freeze_for_lost_heartbeats(store, state) ||
        db_value(&store->db, "SELECT COUNT(*) FROM pk_daemon WHERE owner = %s", owner))
        charge_running(store, owner, state);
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
        int64_t node;
        if (text_number(strrchr(db_text(rows, i, 0), '/') + 1, &node) && node >= 0 &&
            node <= NODE_MAX)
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
    return state->behind || (state->owing > 0 && state->now_ms - state->held_ms < YOUNG_MS);
}

bool freeze_allows(const store_state *state, fault *why) {
    return (!state->behind && state->owing == 0) || PLANTED(hold_ends_by_itself) ||
           fail(why, PKSEED_STORE_REWOUND,
                "the store has gone back in time, and nothing is reserved until every daemon that "
                "was running has checked it. If one cannot, run 'pkseed recover --dry-run'");
}
