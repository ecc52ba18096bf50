#include "daemon/engine/membership.h"

#include "common/base/planted.h"
#include "daemon/generators/all/generators.h"
#include "daemon/store/heartbeat/check_in.h"
#include "daemon/store/records/holds.h"
#include "daemon/store/recovery/freeze.h"

#include <stdlib.h>
#include <sys/param.h>

enum {
    POLL_MS = 500,
    HURRIED_POLL_MS = 100, /* while a freeze is passing */
    LISTEN_MS = 700,       /* in which every other daemon polls */
    RENEW_MS = 1000,
    SILENT_MS = 2000,
    SWITCHES_APART_MS = 60000,
    RIVAL_SWITCHES = 4,
};

void membership_init(membership *member, const engine_options *options, issuer *issuer,
                     catalog *catalog, waiting_room *room) {
    *member = (membership){options,
                           issuer,
                           catalog,
                           room,
                           .upgrade_now = options->upgrade_now,
                           .reached_ms = room->runtime->now_ms};
}

const char *membership_problem(const membership *member) {
    if (member->failing)
        return member->error;
    if (member->beating && member->room->runtime->now_ms - member->beat_began_ms > SILENT_MS)
        return "it does not answer";
    if (!member->opened)
        return "it has not been opened yet";

    return NULL;
}

static void hurry_beat(membership *member) {
    member->beat_due_ms = MIN(member->beat_due_ms, member->beat_began_ms + HURRIED_POLL_MS);
}

static void apply_change(membership *member, const json_t *change) {
    const char *key = get_text(change, "key", "");
    const json_t *body = json_object_get(change, "body");
    definition_kind kind = kind_from_name(get_text(change, "kind", ""));
    catalog *catalog = member->catalog;

    if (kind <= KIND_LAYOUT)
        catalog_put(catalog, kind, key, body, get_number(change, "revision", 0));
    else if (kind == KIND_RAISED || kind == KIND_RESET)
        allocator_drop_below(member->issuer->allocator, key, get_number(body, "value", INT64_MAX));
    else if (kind == KIND_TAKEN && text_equal(key, "leaf"))
        catalog->took_leaf = true;
    else if (kind == KIND_TAKEN)
        catalog->took_tinyid = true;
    else if (kind == KIND_CLOSED)
        catalog_close(catalog, key, closing_from_json(body));
    else if (kind == KIND_MISSING)
        catalog_hold(catalog, key, hold_is_on(body), get_number(change, "revision", 0));
    else if (kind == KIND_SERIES)
        series_cache_forget(catalog->series, key);
    else if (kind == KIND_ADDED)
        series_cache_forget_unknown(catalog->series);
    else if (kind == KIND_SCOPE)
        catalog_stop_scope(catalog, key, body);
    else if (kind == KIND_RETIRED)
        catalog_retire(catalog, key, body);
    else if (kind == KIND_PRINTED && get_text(body, "scope", NULL))
        catalog_keep_printed(catalog, key, get_text(body, "scope", NULL));
    else if (kind == KIND_REWIND_CHECK && member->opened)
        member->check_wanted = true;
}

/* Each job that was under way at a recovery brings a whole list. A late one would take the catalog
 * back, and drop what has been cached since. */
static bool is_old_news(const store_state *brought, const store_state *known) {
    if (known->revision < 0 || !meta_is_sound(known))
        return false;

    return brought->recoveries == known->recoveries && brought->revision <= known->revision;
}

/* A partial list is of use only if it begins within what is known, and does not end before it. */
static bool can_apply(const change_list *change_list, const store_state *known) {
    if (!change_list->changes)
        return false;
    if (change_list->whole)
        return !is_old_news(&change_list->state, known);

    return change_list->since <= known->revision && change_list->state.revision >= known->revision;
}

void membership_learn(membership *member, const change_list *change_list) {
    catalog *catalog = member->catalog;
    int64_t known = catalog->state.revision;
    if (meta_is_unexamined(&change_list->state))
        hurry_beat(member);
    if (!can_apply(change_list, &catalog->state))
        return;

    /* After a recovery with a margin, the store may lack names too. */
    if (change_list->whole) {
        catalog_reset(catalog);
        name_cache_forget_all(catalog->names);
    }

    bool news = change_list->whole || change_list->state.importing != catalog->state.importing;
    size_t index;
    const json_t *change;
    json_array_foreach (change_list->changes, index, change) {
        if (change_list->whole || get_number(change, "revision", 0) > known) {
            apply_change(member, change);
            news = true;
        }
    }

    catalog->state = change_list->state;
    member->created = change_list->state.created;
    if (news && member->opened) {
        name_cache_forget_recent(catalog->names); /* a change may have recorded one of them */
        requests_resume_all(member->room);
    }
}

static void set_node(membership *member, const heartbeat *beat) {
    issuer *issuer = member->issuer;
    member->joined = true;
    member->renewed_ms = member->beat_began_ms;
    member->nodes_leased = beat->nodes_leased;
    issuer->no_node = beat->no_node;
    text_copy(member->owner, sizeof member->owner, beat->owner);
    if (beat->node == issuer->node)
        return;

    if (issuer->node != NO_NODE)
        runtime_event(issuer->runtime, LEVEL_WARNING, "node_lost",
                      "another daemon has taken node %d", issuer->node);
    issuer->node = beat->node;
    if (issuer->node != NO_NODE)
        runtime_event(issuer->runtime, LEVEL_INFO, "node_leased", "this daemon is node %d",
                      issuer->node);
    generators_node_changed(issuer);
    if (member->opened)
        requests_resume_all(member->room);
}

static void count_rewound(membership *member, int64_t in_store) {
    member->rewound = in_store;
    if (member->met_rewind)
        member->rewound = MAX(in_store, 1);
}

void membership_note_rewind(membership *member) {
    member->met_rewind = true;
    count_rewound(member, member->rewound);
}

typedef struct {
    check_in check;
    membership *member;
} check_job;

static void check_done(job *job) {
    const check_in *check = (check_in *)job;
    membership *member = ((check_job *)job)->member;
    member->check = NULL;
    if (job->status != DB_OK) {
        member->check_wanted = true;
    } else {
        member->checked = check->round;
        count_rewound(member, check->after.rewound);
        member->state = check->after;

        /* A recovery may be waiting to hear of it. */
        member->renewed_ms -= RENEW_MS;
        hurry_beat(member);
    }

    free(job);
}

static void check_if_due(membership *member) {
    const store_state *state = &member->state;
    bool is_due = member->check_wanted || state->round != member->checked || check_in_is_due(state);
    if (!is_due || member->check || member->stopping)
        return;

    check_job *made = allocate(sizeof *made);
    made->check.job = (job){.pool = POOL_UPKEEP, .run = check_in_run, .done = check_done};
    made->member = member;

    member->check = &made->check.job;
    member->check_wanted = false;
    runtime_submit(member->room->runtime, member->check);
}

static void beat_failed(membership *member, const job *job) {
    bool news = !member->failing || !text_equal(member->error, job->error);
    member->failing = true;
    member->refused = job->status == DB_REFUSED || job->status == DB_BARRED;
    text_copy(member->error, sizeof member->error, job->error);

    if (!member->opened && (job->status == DB_REFUSED || job->status == DB_MISSING))
        fault_set(&member->fatal, PKSEED_UNAVAILABLE, "cannot use the store: %s", job->error);
    else if (news && member->upgrade_waiting)
        runtime_event(member->room->runtime, LEVEL_WARNING, "upgrade_waiting", "%s", job->error);
    else if (news && member->refused)
        runtime_event(member->room->runtime, LEVEL_ERROR, "store_refused",
                      "this is no outage, and needs an operator: %s", job->error);
    else if (news)
        runtime_event(member->room->runtime, LEVEL_ERROR, "store_unreachable",
                      "waiting for the store: %s", job->error);
}

/* A daemon that joins has lost nothing of its own, so only the others can tell it of a restore.
 * They also get to know of it before it issues anything. */
static void open_or_listen(membership *member, const heartbeat *beat) {
    if (beat->others_run && !member->has_listened && !PLANTED(newcomer_does_not_listen)) {
        member->has_listened = true;
        member->beat_due_ms = member->room->runtime->now_ms + LISTEN_MS;
        return;
    }

    if (member->state.freeze == FREEZE_NONE)
        member->checked = member->state.round;
    member->opened = true;
    requests_resume_all(member->room);
}

static void note_freeze(membership *member, const heartbeat *beat) {
    const store_state *state = &beat->change_list.state;
    if (member->state.freeze != FREEZE_NONE && state->freeze == FREEZE_NONE)
        runtime_event(member->room->runtime, LEVEL_INFO, "store_checked",
                      "the daemons have checked in, and reserve again");

    member->state = *state;
    member->replication = beat->replication;
    text_copy(member->silent, sizeof member->silent, beat->silent);
}

static void note_findings(membership *member, const heartbeat *beat) {
    runtime *runtime = member->room->runtime;
    if (beat->switched) {
        if (runtime->now_ms - member->switched_ms > SWITCHES_APART_MS)
            member->switches = 0;
        member->switches++;
        member->switched_ms = runtime->now_ms;
    }

    if (beat->is_late)
        member->check_wanted = true;
    if (beat->is_late || beat->met >= FREEZE_RESTORED)
        runtime_event(runtime, LEVEL_WARNING, "store_restored",
                      "the store has lost this daemon's last heartbeat: checking every counter");
    else if (beat->met != FREEZE_NONE)
        runtime_event(runtime, LEVEL_WARNING, "server_changed",
                      "the database server has changed or restarted: checking in");
}

bool membership_has_rival_servers(const membership *member) {
    int64_t age_ms = member->room->runtime->now_ms - member->switched_ms;
    return member->switches >= RIVAL_SWITCHES && age_ms < SWITCHES_APART_MS / 6;
}

bool membership_may_end_failover(const membership *member) {
    const store_state *state = &member->state;
    if (member->failing || member->stopping || !member->opened)
        return false;

    /* A daemon that no other knows of gets a poll in which to speak up. */
    if (state->freeze != FREEZE_FAILOVER || state->now_ms - state->held_ms < LISTEN_MS)
        return false;

    return state->owing == 0;
}

static void beat_succeeded(membership *member, const heartbeat *beat) {
    runtime *runtime = member->room->runtime;
    const issuer *issuer = member->issuer;
    bool node_is_taken = issuer->node == NO_NODE && issuer->no_node.status == PKSEED_CONFLICT;
    if (!member->opened && member->options->node_given && node_is_taken) {
        member->fatal = issuer->no_node;
        return;
    }

    if (member->failing || (!member->opened && !member->has_listened))
        runtime_event(runtime, LEVEL_INFO, "store_ready", "using %s (%s, format %d)%s",
                      member->options->store_label, beat->facts.server, STORE_FORMAT,
                      beat->facts.adopted ? ", with an adopted pk_seed" : "");
    if (!text_equal(beat->facts.weakness, member->facts.weakness) && beat->facts.weakness[0])
        runtime_event(runtime, LEVEL_WARNING, "store_not_durable", "%s", beat->facts.weakness);
    if (member->opened && beat->facts.ignores_case != member->catalog->ignores_case)
        fault_set(&member->fatal, PKSEED_CONFLICT, "pk_seed's collation has changed: start again");

    member->failing = false;
    member->refused = false;
    member->reached_ms = runtime->now_ms;
    member->facts = beat->facts;
    count_rewound(member, beat->change_list.state.rewound);
    member->catalog->ignores_case = beat->facts.ignores_case;
    member->catalog->names->ignores_case = beat->facts.ignores_case;
    note_freeze(member, beat);
    membership_learn(member, &beat->change_list);

    if (!member->opened)
        open_or_listen(member, beat);
    if (member->opened)
        check_if_due(member);
    if (member->opened && freeze_is_passing(&member->state))
        hurry_beat(member);
}

static void note_migration(membership *member, const migration *done) {
    member->upgrade_waiting = done->waiting;
    if (member->found_format == 0)
        member->found_format = done->found;
}

typedef struct {
    heartbeat beat;
    membership *member;
} beat_job;

static void beat_done(job *job) {
    heartbeat *beat = (heartbeat *)job;
    membership *member = ((beat_job *)job)->member;
    member->beating = false;
    member->beat_due_ms = member->room->runtime->now_ms + POLL_MS;

    if (beat->renewed) {
        note_findings(member, beat);
        set_node(member, beat);
    }
    note_migration(member, &beat->migration);
    if (job->status == DB_OK)
        beat_succeeded(member, beat);
    else
        beat_failed(member, job);

    change_list_free(&beat->change_list);
    free(job);
}

static void start_beat(membership *member, bool leaving) {
    const engine_options *options = member->options;
    int64_t now_ms = member->room->runtime->now_ms;
    int64_t renew_ms = MIN(RENEW_MS, options->lease_seconds * 1000 / 4);

    beat_job *made = allocate(sizeof *made);
    made->member = member;
    made->beat = (heartbeat){
        .job = {.pool = POOL_HEARTBEAT, .run = heartbeat_run, .done = beat_done, .diagnoses = true},
        .opened = member->opened,
        .joined = member->joined,
        .failing = member->failing,
        .migration = {.may_create = !member->opened, .upgrade_now = member->upgrade_now},
        .renew = !member->opened || leaving || now_ms - member->renewed_ms >= renew_ms,
        .leaving = leaving,
        .sole_writer = options->sole_writer,
        .synchronous_failover = options->synchronous_failover,
        .run = options->run,
        .host = options->host,
        .node_first = options->node_first,
        .node_last = options->node_last,
        .node_given = options->node_given,
        .lease_ms = options->lease_seconds * 1000,
        .known = member->catalog->state,
        .checked = member->checked,
        .node = member->issuer->node};

    member->beating = true;
    member->met_rewind = false;
    member->beat_began_ms = now_ms;
    runtime_submit(member->room->runtime, &made->beat.job);
}

void membership_advance(membership *member) {
    if (member->beating || member->fatal.status)
        return;

    if (member->room->runtime->now_ms >= member->beat_due_ms)
        start_beat(member, false);
}

void membership_stop(membership *member) {
    member->stopping = true;
    if (member->check)
        member->check->abandoned = true;
}

void membership_leave(membership *member) {
    start_beat(member, true);
}
