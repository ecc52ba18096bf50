/* The daemons that must check in before a freeze can end. */
#include "daemon/store/recovery/freeze.h"

#include "common/base/planted.h"

#include <string.h>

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

json_t *freeze_lost_daemons(store *store, const store_state *state) {
    high_water_forget_daemons(store->high_water, &store->db, state->now_ms);
    json_t *remembered = high_water_daemons(store->high_water, &store->db);

    const db_rows *listed = db_query(&store->db, "SELECT owner, beat FROM pk_daemon");
    for (size_t i = 0; i < listed->count; i++) {
        const char *owner = db_text(listed, i, 0);
        int64_t last_beat = get_number(json_object_get(remembered, owner), "beat", 0);
        if (db_number(listed, i, 1) >= last_beat)
            json_object_del(remembered, owner);
    }

    /* A later recovery has covered what these did. */
    const char *owner;
    const json_t *last;
    void *next;
    json_object_foreach_safe (remembered, next, owner, last) {
        if (get_number(last, "recoveries", 0) < state->recoveries)
            json_object_del(remembered, owner);
    }

    return remembered;
}

void freeze_demand(store *store, const char *owner, int node) {
    SCOPED_BUFFER name = {0};
    buffer_printf(&name, CHECK_PENDING "%.*s/%d", CHECK_PENDING_OWNER, owner, node);
    store_put_number(store, WRITE_IF_NEW, "pk_check", name.data, 0);
}

void freeze_demand_lost(store *store, const store_state *state) {
    if (PLANTED(newcomer_is_not_awaited))
        return;

    json_auto_t *lost = freeze_lost_daemons(store, state);
    const char *owner;
    const json_t *last;
    json_object_foreach (lost, owner, last) {
        freeze_demand(store, owner, (int)get_number(last, "node", -1));
    }
}

/* A daemon that stops sets its lease to end with its last heartbeat. */
void freeze_demand_running(store *store, int64_t at_ms) {
    const db_rows *rows =
        db_query(&store->db,
                 "SELECT owner, beat, seen_ms, node FROM pk_daemon WHERE expires_ms > seen_ms"
                 " AND expires_ms > %jd",
                 at_ms);

    const high_water_daemon *running = read_daemons(store, rows);
    for (size_t i = 0; i < rows->count; i++)
        freeze_demand(store, running[i].owner, running[i].node);
}

static awaited_daemon read_pending(store *store, const char *row, const db_rows *listed) {
    char *id = db_keep(&store->db, row + strlen(CHECK_PENDING));
    char *slash = strchrnul(id, '/');
    int64_t node;
    if (!*slash || !text_number(slash + 1, &node) || node > NODE_MAX)
        node = -1;
    *slash = '\0';

    awaited_daemon found = {id, .node = (int)node};
    for (size_t i = 0; i < listed->count; i++) {
        if (!text_starts(db_text(listed, i, 0), id))
            continue;

        found.host = db_text(listed, i, 1);
        found.seen_ms = db_number(listed, i, 2);
        found.checked = db_number(listed, i, 3);
    }

    return found;
}

size_t freeze_awaited(store *store, awaited_daemon **awaited) {
    const db_rows *pending =
        db_later(&store->db, "SELECT name FROM pk_check WHERE name LIKE %s ORDER BY name",
                 CHECK_PENDING "%");
    const db_rows *listed =
        db_query(&store->db, "SELECT owner, host, seen_ms, swept FROM pk_daemon");

    *awaited = store_allocate(store, pending->count * sizeof **awaited);
    for (size_t i = 0; i < pending->count; i++)
        (*awaited)[i] = read_pending(store, db_text(pending, i, 0), listed);

    return pending->count;
}
