#include "daemon/generators/membership.h"

#include "daemon/generators/allocator.h"
#include "daemon/generators/snowflake.h"

#include <stdio.h>
#include <stdlib.h>

enum { POLL_MS = 500, RENEW_MS = 3000, SILENT_MS = 2000 };

const char *membership_store_problem(const engine *core) {
    const membership *member = &core->member;
    if (member->beating && core->now_ms - member->beat_began_ms > SILENT_MS && !member->failing)
        return "it does not answer";
    if (member->failing)
        return member->error;
    return member->opened ? NULL : "it has not been opened yet";
}

static void apply_one(engine *core, const json_t *entry) {
    const char *key = get_text(entry, "key", "");
    const json_t *body = json_object_get(entry, "body");
    definition_kind kind = 0;
    while (kind < KIND_COUNT && !text_equal(kind_names[kind], get_text(entry, "kind", "")))
        kind++;
    if (kind <= KIND_LAYOUT)
        catalog_put(&core->known, kind, key, body, get_number(entry, "revision", 0));
    else if (kind == KIND_RAISED || kind == KIND_RESET)
        allocator_drop_below(core, key, get_number(body, "value", INT64_MAX));
    else if (kind == KIND_SWEEP && core->member.opened)
        core->member.sweep_wanted = true;
}

void membership_apply(engine *core, const feed *changes) {
    if (!changes->definitions || (!changes->whole && changes->revision <= core->known.revision))
        return;
    int64_t seen = changes->whole ? -1 : core->known.revision;
    if (changes->whole)
        catalog_reset(&core->known);
    size_t index;
    const json_t *entry;
    json_array_foreach (changes->definitions, index, entry) {
        if (get_number(entry, "revision", 0) > seen)
            apply_one(core, entry);
    }
    core->known.revision = changes->revision;
    if (json_array_size(changes->definitions) > 0 || changes->whole)
        requests_run_again(core);
}

static void set_node(engine *core, const heartbeat *beat) {
    membership *member = &core->member;
    member->joined = true;
    member->renewed_ms = member->beat_began_ms;
    member->no_node = beat->no_node;
    text_copy(member->owner, sizeof member->owner, beat->owner);
    if (beat->node == member->node)
        return;
    if (member->node != NO_NODE)
        engine_event(core, LEVEL_WARNING, "node_lost", "another daemon has taken node %d",
                     member->node);
    member->node = beat->node;
    snprintf(member->node_text, sizeof member->node_text, "%d", member->node);
    if (member->node != NO_NODE)
        engine_event(core, LEVEL_INFO, "node_leased", "this daemon is node %d", member->node);
    snowflake_node_changed(core);
}

typedef struct {
    job work;
    int64_t revision, rewound;
} sweep;

static void sweep_run(job *work, store *on) {
    sweep *check = (sweep *)work;
    check->rewound = sweep_counters(on, check->revision);
}

static void sweep_done(job *work, engine *core) {
    membership *member = &core->member;
    member->sweeping = false;
    member->sweep_wanted |= work->status != DB_OK;
    if (!member->sweep_wanted) {
        member->swept = ((sweep *)work)->revision;
        member->rewound = ((sweep *)work)->rewound;
        member->restored = false;
        member->renewed_ms -= RENEW_MS; /* a recovery may be waiting to hear of it */
    }
    free(work);
}

static void start_sweep(engine *core) {
    sweep *check = allocate(sizeof *check);
    *check = (sweep){
        {.lane = LANE_CHANGE, .run = sweep_run, .done = sweep_done}, core->known.revision, 0};
    core->member.sweeping = true;
    core->member.sweep_wanted = false;
    engine_submit(core, &check->work);
}

static void beat_failed(engine *core, const job *work) {
    membership *member = &core->member;
    if (!member->opened && (work->status == DB_REFUSED || work->status == DB_MISSING))
        fault_set(&core->fatal, PKSEED_UNAVAILABLE, "cannot use the store: %s", work->error);
    else if (!member->failing || !text_equal(member->error, work->error))
        engine_event(core, LEVEL_ERROR, "store_unreachable", "waiting for the store: %s",
                     work->error);
    member->failing = true;
    text_copy(member->error, sizeof member->error, work->error);
}

static void beat_succeeded(engine *core, const heartbeat *beat) {
    membership *member = &core->member;
    if (!member->opened && member->node == NO_NODE && core->options.node_given &&
        member->no_node.status == PKSEED_CONFLICT) {
        core->fatal = member->no_node;
        return;
    }
    if (member->failing || !member->opened)
        engine_event(core, LEVEL_INFO, "store_ready", "using %s (%s)%s", core->options.store_label,
                     beat->facts.server, beat->facts.adopted ? ", with an adopted pk_seed" : "");
    if (!text_equal(beat->facts.weakness, member->facts.weakness) && beat->facts.weakness[0])
        engine_event(core, LEVEL_WARNING, "store_not_durable", "%s", beat->facts.weakness);
    if (member->opened && beat->facts.ignores_case != core->known.ignores_case)
        fault_set(&core->fatal, PKSEED_CONFLICT, "pk_seed's collation has changed: start again");
    member->failing = false;
    member->reached_ms = core->now_ms;
    member->facts = beat->facts;
    member->rewound = beat->rewound;
    if (beat->work.took_us < 200000)
        member->skew_ms = core->wall_ms - beat->store_ms;
    core->known.ignores_case = beat->facts.ignores_case;
    membership_apply(core, &beat->changes);
    if (member->sweep_wanted && !member->sweeping && core->phase == RUNNING)
        start_sweep(core);
    if (!member->opened) {
        member->opened = true;
        requests_run_again(core);
    }
}

static void beat_done(job *work, engine *core) {
    heartbeat *beat = (heartbeat *)work;
    membership *member = &core->member;
    member->beating = false;
    member->beat_due_ms = core->now_ms + POLL_MS;
    if (beat->restored && beat->renewed) {
        engine_event(core, LEVEL_WARNING, "store_restored",
                     "the store has lost this daemon's last heartbeat: checking every counter");
        member->swept = 0;
        member->restored = member->sweep_wanted = true;
        core->known.revision = -1;
    }
    if (beat->renewed)
        set_node(core, beat);
    if (work->status == DB_OK)
        beat_succeeded(core, beat);
    else
        beat_failed(core, work);
    json_decref(beat->changes.definitions);
    free(beat);
}

static void start_beat(engine *core, bool leaving) {
    membership *member = &core->member;
    const engine_options *options = &core->options;
    int64_t renew_ms = MIN(RENEW_MS, options->lease_seconds * 1000 / 4);
    heartbeat *beat = allocate(sizeof *beat);
    *beat = (heartbeat){.work = {.lane = LANE_HEARTBEAT, .run = heartbeat_run, .done = beat_done},
                        .opened = member->opened,
                        .joined = member->joined,
                        .renew = !member->opened || leaving ||
                                 core->now_ms - member->renewed_ms >= renew_ms,
                        .leaving = leaving,
                        .run = options->run,
                        .host = options->host,
                        .node_first = options->node_first,
                        .node_last = options->node_last,
                        .node_given = options->node_given,
                        .lease_ms = options->lease_seconds * 1000,
                        .revision = core->known.revision,
                        .swept = member->swept,
                        .node = member->node};
    member->beating = true;
    member->beat_began_ms = core->now_ms;
    engine_submit(core, &beat->work);
}

void membership_advance(engine *core) {
    if (!core->member.beating && core->now_ms >= core->member.beat_due_ms && !core->fatal.status)
        start_beat(core, false);
}

void membership_leave(engine *core) {
    start_beat(core, true);
}
