#include "daemon/store/heartbeat/watch.h"

#include "daemon/store/recovery/causes.h"
#include "daemon/store/recovery/freeze.h"

#include <stdlib.h>

enum { SILENT_MS = 3000 };

/* A dump makes a table a moment before it locks it, and would fail on a row that we put in between.
 */
static void wait_if_loading(const heartbeat *beat, store *store) {
    if (!beat->opened || beat->failing)
        return;

    bool has_checks = beat->change_list.state.recorded.id != 0;
    if (!has_checks || !db_value(&store->db, "SELECT COUNT(*) FROM pk_daemon"))
        db_fail(&store->db, DB_FAILED, "a table is empty, as it is while a dump loads");
}

/* A daemon that has been away for long was taken off the list, and knows of no lost time. */
static bool was_forgotten(const heartbeat *beat, store *store) {
    high_water_forget_daemons(store->high_water, &store->db, beat->store_ms);
    json_auto_t *remembered = high_water_daemons(store->high_water, &store->db);
    if (json_object_size(remembered) > 0)
        return false;

    return !db_value(&store->db, "SELECT COUNT(*) FROM pk_daemon WHERE owner = %s", beat->owner);
}

static bool is_late(const heartbeat *beat, store *store, const high_water_visit *visit) {
    const store_state *state = &beat->change_list.state;
    if (!state->behind || state->foreign || state->recoveries < visit->recoveries)
        return false;
    if (state->freeze == FREEZE_NONE && state->recoveries > visit->recoveries)
        return true;

    return state->revision >= visit->revision && was_forgotten(beat, store);
}

static bool has_lost_anything(const heartbeat *beat, store *store) {
    const store_state *state = &beat->change_list.state;
    if (state->behind && !beat->is_late)
        return true;

    /* Under a graver freeze, the others' lost heartbeats are old news. */
    if (state->freeze > FREEZE_HARMLESS && !state->moved)
        return false;

    json_auto_t *lost = freeze_lost_daemons(store, state);
    json_object_del(lost, beat->owner);
    return json_object_size(lost) > 0;
}

static bool is_switch_lossless(const heartbeat *beat, const store *store) {
    replication_facts replication = store->replication;
    if (replication.group != 0 && replication.group == beat->change_list.state.recorded_group)
        return true;

    /* Galera's nodes all take writes, so only the daemons' checking in keeps them to one. */
    return beat->synchronous_failover && replication.kind != REPLICATION_GALERA;
}

static bool must_answer_harmless(const store_state *state) {
    return state->freeze == FREEZE_HARMLESS && state->check_pending;
}

static freeze_kind judge(const heartbeat *beat, store *store, const high_water_visit *visit) {
    const store_state *state = &beat->change_list.state;
    freeze_evidence seen = {
        .is_foreign = state->foreign && (state->behind || !state->check_pending),
        .has_lost = has_lost_anything(beat, store),
        .now = state->server,
        .recorded = state->recorded,
        .visited = visit->server,
        .may_be_copy = store->replication.may_be_copy,
        .switch_is_lossless = is_switch_lossless(beat, store),
        .awaits_recovery = visit->awaits_recovery,
        .has_other_writers = store->facts.adopted && !beat->sole_writer,
    };

    bool has_news = seen.is_foreign || seen.has_lost || state->moved;
    if (!has_news && !must_answer_harmless(state))
        return FREEZE_NONE;

    return causes_judge(&seen);
}

void watch_examine(heartbeat *beat, store *store) {
    const store_state *state = &beat->change_list.state;
    bool is_suspect = meta_is_unexamined(state) || must_answer_harmless(state);
    bool is_stranger = state->foreign && !state->check_pending;
    if (!store_ok(store) || (beat->opened && !is_suspect && !is_stranger))
        return;

    wait_if_loading(beat, store);
    store->replication = store->db.driver->replication(&store->db);

    high_water_visit visit = high_water_last_visit(store->high_water);
    beat->is_late = is_late(beat, store, &visit);
    beat->switched = state->recorded.id != state->server.id;
    beat->met = judge(beat, store, &visit);

    if (beat->met != FREEZE_NONE)
        freeze_begin(store, beat->met, beat->owner, beat->node);
}

/* psql passes over a table whose rows exist, as those of pk_meta do once a daemon has started. */
void watch_for_mixed_tables(const heartbeat *beat, store *store) {
    if (!meta_is_sound(&beat->change_list.state))
        return;

    bool is_mixed =
        db_value(&store->db, "SELECT COUNT(*) FROM pk_meta WHERE name = 'revision'"
                             " AND value < (SELECT MAX(written_in) FROM pk_definition)");
    if (is_mixed)
        db_fail(&store->db, DB_FAILED,
                "pk_definition is newer than pk_meta, so only a part of a dump has been loaded. "
                "Load one that drops the tables first, then run 'pkseed recover'");
}

/* The mark of the server's start creeps up as it is read, and the group may have been formed since.
 */
static void refresh_record(store *store, const store_state *state) {
    bool has_crept = llabs(state->server.started - state->recorded.started) > DB_RESTART_STEP / 2;
    if (!has_crept && state->recorded_group == store->replication.group)
        return;

    store_state locked;
    db_begin(&store->db);
    freeze_lock(store, &locked);
    if (meta_is_sound(&locked))
        freeze_record_server(store, locked.server);
    store_commit(store);
}

static void name_the_silent(heartbeat *beat, store *store) {
    awaited_daemon *awaited;
    size_t count = freeze_awaited(store, &awaited);

    SCOPED_BUFFER names = {0};
    for (const awaited_daemon *each = awaited; each < awaited + count; each++) {
        if (each->seen_ms > beat->store_ms - SILENT_MS)
            continue;

        buffer_printf(&names, "%s%.8s (node %d", names.length ? ", " : "", each->id, each->node);
        if (each->host)
            buffer_printf(&names, ", on %.60s", each->host);
        buffer_add_text(&names, ")");
    }

    text_copy(beat->silent, sizeof beat->silent, buffer_text(&names));
}

void watch_follow_freeze(heartbeat *beat, store *store) {
    const store_state *state = &beat->change_list.state;
    if (!store_ok(store))
        return;

    if (meta_is_sound(state) && beat->met == FREEZE_NONE) {
        refresh_record(store, state);
        return;
    }

    change_list_read(store, &beat->known, &beat->change_list);
    if (state->freeze == FREEZE_HARMLESS) {
        if (beat->met == FREEZE_HARMLESS)
            freeze_answer(store, beat->owner, state);

        freeze_end_if_harmless(store);
        change_list_read(store, &beat->known, &beat->change_list);
    }

    if (state->freeze > FREEZE_HARMLESS && state->now_ms - state->held_ms > SILENT_MS)
        name_the_silent(beat, store);
}
