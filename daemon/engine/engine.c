#include "daemon/engine/state.h"

#include "daemon/admin/admin.h"
#include "daemon/generators/all/generators.h"

#include <stdlib.h>
#include <sys/param.h>

enum { TICK_MS = 100, BUSY_TICK_MS = 5, NOTABLE_STEP_MS = 1000 };
enum { RANGES_REST_MS = 2000, RANGES_REST_MS_EACH = 10 };

static bool prepare(void *context, const counter *counter, reservation *reservation) {
    engine *engine = context;
    return generators_prepare(&engine->issuer, counter, reservation);
}

static void learn_from_task(void *context, const change_list *change_list) {
    engine *engine = context;
    membership_learn(&engine->member, change_list);
}

static void learn_from_batch(void *context, const change_list *change_list, bool met_rewind) {
    engine *engine = context;
    if (met_rewind)
        membership_note_rewind(&engine->member);

    membership_learn(&engine->member, change_list);
}

static void note_limit(engine *engine, const char *name, int64_t most, int64_t used) {
    limit *noted = limits_add(&engine->runtime.limits, name, most);
    noted->used = used;
}

/* Those that are not noted as they change. */
static void note_limits(engine *engine) {
    static const char *const names[CATALOG_KINDS] = {"serial_types", "rules", "layouts"};
    const engine_options *options = &engine->options;

    int64_t cached = (int64_t)allocator_count(engine->issuer.allocator);
    note_limit(engine, "max_counters", options->max_counters, engine->member.created);
    note_limit(engine, "max_cached", options->max_cached, cached);

    for (definition_kind kind = 0; kind < COUNT_OF(names); kind++)
        note_limit(engine, names[kind], definitions_max(kind),
                   catalog_count(&engine->catalog, kind));

    int64_t most_nodes = NODE_USUAL_MAX;
    if (options->node_given)
        most_nodes = 0;
    note_limit(engine, "nodes", most_nodes, engine->member.nodes_leased);
}

static void init_issuer(engine *engine, creation_policy creation) {
    const engine_options *options = &engine->options;
    allocator_options sizes = {options->max_cached, creation, options->reservers, options->waiters};
    allocator_hooks hooks = {engine, prepare, learn_from_batch};

    engine->issuer = (issuer){
        .options = {options->step, options->max_step, options->outage_seconds,
                    options->clock_tolerance_ms, options->key_days},
        .runtime = &engine->runtime,
        .catalog = &engine->catalog,
        .node = NO_NODE,
        .luck = {(unsigned short)options->run, (unsigned short)(options->run >> 16), 1},
    };
    engine->issuer.allocator = allocator_new(&sizes, &hooks, &engine->catalog, &engine->room);
}

engine *engine_new(const engine_options *options, const runtime_hooks *hooks, int64_t wall_ms,
                   int64_t steady_us) {
    engine *made = allocate(sizeof *made);
    made->options = *options;
    made->runtime.hooks = *hooks;
    made->runtime.wall_ms = wall_ms;
    engine_set_time(made, wall_ms, steady_us);
    made->started_ms = made->runtime.now_ms;

    made->room.runtime = &made->runtime;
    made->room.deadline_ms = options->deadline_ms;
    made->room.max_waiting = options->max_waiting;
    made->waiting_limit = limits_add(&made->runtime.limits, "max_waiting", options->max_waiting);

    /* A counter has a type and perhaps a scope. */
    name_cache_init(&made->names);
    name_lookups_init(&made->lookups, &made->names, &made->room, 2 * (size_t)options->max_cached);
    series_cache_init(&made->series);
    series_lookups_init(&made->series_lookups, &made->member, (size_t)options->max_cached);
    made->catalog.names = &made->names;
    made->catalog.series = &made->series;
    made->catalog.state.revision = -1;
    catalog_reset(&made->catalog);

    creation_policy creation = {options->auto_create, options->max_counters};
    init_issuer(made, creation);
    made->tasks =
        (task_host){&made->issuer,   creation, made->member.owner, options->sole_writer, made,
                    learn_from_task, {0}};
    membership_init(&made->member, &made->options, &made->issuer, &made->catalog, &made->room);

    note_limits(made);
    return made;
}

void engine_free(engine *engine) {
    requests_expire(&engine->room, INT64_MAX, NULL);
    allocator_free(engine->issuer.allocator);
    catalog_free(&engine->catalog);
    name_lookups_free(&engine->lookups);
    name_cache_free(&engine->names);
    series_lookups_free(&engine->series_lookups);
    series_cache_free(&engine->series);
    json_decref(engine->low_ranges);
    totals_free(&engine->runtime.types);
    buffer_free(&engine->room.runs);
    free(engine);
}

runtime *engine_runtime(engine *engine) {
    return &engine->runtime;
}

void engine_set_time(engine *engine, int64_t wall_ms, int64_t steady_us) {
    runtime *runtime = &engine->runtime;
    int64_t back = runtime->wall_ms - wall_ms;
    runtime->wall_ms = wall_ms;
    runtime->now_us = steady_us;
    runtime->now_ms = steady_us / 1000;
    if (back < NOTABLE_STEP_MS)
        return;

    engine->step_back_ms = back;
    engine->stepped_at_ms = runtime->now_ms;
    runtime_event(runtime, LEVEL_WARNING, "clock_stepped_back", "the clock stepped back %jd ms",
                  back);
}

engine_phase engine_phase_of(const engine *engine) {
    if (engine->phase == STARTING && engine->member.opened)
        return RUNNING;

    return engine->phase;
}

const fault *engine_fatal(const engine *engine) {
    if (engine->member.fatal.status == PKSEED_OK)
        return NULL;

    return &engine->member.fatal;
}

bool engine_is_at_rest(const engine *engine) {
    if (engine_phase_of(engine) != RUNNING || engine->issuer.node == NO_NODE)
        return false;

    return engine->room.waiting == 0 && engine->runtime.jobs == 0;
}

void engine_announce_leaving(engine *engine) {
    engine->leaving_soon = true;
}

bool engine_is_leaving(const engine *engine) {
    return engine->leaving_soon || engine->phase >= DRAINING;
}

void engine_note_reload(engine *engine, const fault *problem) {
    engine->reload_problem = *problem;
    if (problem->status)
        runtime_event(&engine->runtime, LEVEL_ERROR, "reload_failed", "nothing has changed: %s",
                      problem->message);
    else
        runtime_event(
            &engine->runtime, LEVEL_INFO, "reloaded",
            "tokens, keys, the certificate, the password and the log level are read again");
}

void engine_stop(engine *engine) {
    if (engine->phase >= DRAINING)
        return;

    engine->phase = DRAINING;
    allocator_stop_refilling(engine->issuer.allocator);
    membership_stop(&engine->member);
}

static bool is_reserving(const runtime *runtime) {
    return runtime->jobs_in[POOL_RESERVE] + runtime->jobs_in[POOL_WAIT] > 0;
}

/* Starts a job for each worker, or none once no counter has anything to return. */
static void return_some_counters(engine *engine) {
    allocator *allocator = engine->issuer.allocator;

    int jobs = 0;
    while (jobs < engine->options.reservers) {
        counter *next = allocator_first(allocator, KIND_LAYOUT);
        if (!next)
            next = allocator_first(allocator, KIND_SERIAL);
        if (!next)
            break;

        bool fills_a_job = allocator_retire(allocator, next);
        if (fills_a_job) {
            allocator_return_unused(allocator, POOL_RESERVE);
            jobs++;
        }
    }

    allocator_return_unused(allocator, POOL_RESERVE);
}

/* A listing or a rewind check that is still under way does not delay the return of unused ranges.
 */
static void wind_down(engine *engine) {
    if (engine->room.issuing > 0 || is_reserving(&engine->runtime))
        return;

    bool can_write = engine->member.joined && !engine->member.failing;
    bool can_return = engine->phase == DRAINING && can_write;
    if (can_return)
        return_some_counters(engine);

    if (engine->room.waiting > 0 || engine->runtime.jobs > 0)
        return;

    if (can_return) {
        engine->phase = LEAVING;
        membership_leave(&engine->member);
    } else {
        engine->phase = STOPPED;
    }
}

void engine_give_up(engine *engine) {
    requests_expire(&engine->room, INT64_MAX, membership_problem(&engine->member));
    if (engine->phase < DRAINING)
        return;

    return_unused_count count = allocator_has_returned(engine->issuer.allocator);
    event_level level = count.left ? LEVEL_WARNING : LEVEL_INFO;
    runtime_event(&engine->runtime, level, "stopped",
                  "handed back %jd segments. Skipped: %jd that others have reserved past, and %jd "
                  "for want of the store",
                  count.returned, count.passed, count.left);
}

/* Whichever daemon first finds that all have checked in. */
static void end_failover_if_due(engine *engine) {
    static const task_kind ending = {end_failover, POOL_ADMIN_WRITE, REASON_RECOVER,
                                     .check = check_recovery};
    const runtime *runtime = &engine->runtime;
    bool is_free =
        runtime->jobs_in[POOL_ADMIN_WRITE] == 0 && runtime->now_ms >= engine->ending_due_ms;
    if (!is_free || !membership_may_end_failover(&engine->member))
        return;

    engine->ending_due_ms = runtime->now_ms + TICK_MS;
    task_start_own(&engine->tasks, &ending, OP_SEED_RECOVER);
}

/* A look at many series takes long, and so is made less often. */
static void take_low_ranges(void *context, json_t *reply) {
    engine *engine = context;
    json_decref(engine->low_ranges);
    engine->low_ranges = json_incref(reply);

    int64_t rest_ms = MAX(RANGES_REST_MS, RANGES_REST_MS_EACH * get_number(reply, "read", 0));
    engine->ranges_due_ms = engine->runtime.now_ms + rest_ms;
}

static void watch_ranges_if_due(engine *engine) {
    static const task_kind watching = {watch_ranges, POOL_UPKEEP, .finish = take_low_ranges};
    const runtime *runtime = &engine->runtime;
    if (runtime->now_ms < engine->ranges_due_ms || runtime->jobs_in[POOL_UPKEEP] > 0)
        return;

    engine->ranges_due_ms = runtime->now_ms + RANGES_REST_MS;
    if (catalog_has_ranges(&engine->catalog))
        task_start_own(&engine->tasks, &watching, OP_RANGES);
}

int engine_advance(engine *engine) {
    runtime *runtime = &engine->runtime;
    waiting_room *room = &engine->room;
    limit_note_peak(engine->waiting_limit, room->waiting, runtime->now_ms);
    requests_expire(room, runtime->now_ms, membership_problem(&engine->member));

    if (engine->phase < DRAINING)
        membership_advance(&engine->member);
    end_failover_if_due(engine);
    if (engine_phase_of(engine) == RUNNING && runtime->now_ms >= engine->tick_due_ms) {
        engine->tick_due_ms = runtime->now_ms + TICK_MS;
        generators_tick(&engine->issuer, engine->options.max_cached);
        note_limits(engine);
        watch_ranges_if_due(engine);
    }

    name_lookups_advance(&engine->lookups);
    series_lookups_advance(&engine->series_lookups);
    int64_t due_ms = allocator_advance(engine->issuer.allocator);
    stats_note_waiting(&runtime->stats, runtime->now_ms, room->issuing);
    if (engine->phase >= DRAINING)
        wind_down(engine);

    int64_t longest_ms = room->waiting > 0 ? BUSY_TICK_MS : TICK_MS;
    int64_t wait_ms = MIN(due_ms - runtime->now_ms, longest_ms);
    return (int)MAX(wait_ms, 0);
}
