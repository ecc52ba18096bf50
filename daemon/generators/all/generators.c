#include "daemon/generators/all/generators.h"

#include "daemon/generators/all/forecast.h"
#include "daemon/generators/code/code.h"
#include "daemon/generators/serial/serial.h"
#include "daemon/generators/snowflake/snowflake.h"
#include "daemon/store/records/tenants.h"

#include <stdlib.h>

enum {
    VISITS = 1000, /* a tick */
    RETIRED = 50,  /* a tick, unless memory is short: a period's end must not be felt */
    STALE_IDLE_MS = 3000,
    CROWDED_IDLE_MS = 60000,
    UNCACHED_IDLE_MS = 600000,
    USE_NOTED_EVERY_MS = 60000,
};

static const generator *const generators[CATALOG_KINDS] = {
    [KIND_SERIAL] = &serial_generator,
    [KIND_RULE] = &code_generator,
    [KIND_LAYOUT] = &snowflake_generator,
};

bool generators_prepare(issuer *issuer, const counter *counter, reservation *reservation) {
    const definition *known = catalog_find(issuer->catalog, counter->kind, counter->type);
    reservation->rows.spec.defined = known != NULL;

    if (known && known->unreadable)
        return false;

    return generators[counter->kind]->prepare(issuer, counter, known, reservation);
}

void generators_node_changed(issuer *issuer) {
    for (size_t kind = 0; kind < COUNT_OF(generators); kind++)
        if (generators[kind]->node_changed)
            generators[kind]->node_changed(issuer);
}

static bool is_spent(issuer *issuer, const counter *counter, bool crowded) {
    int64_t idle_ms = issuer->runtime->now_ms - counter->traffic.last_ms;
    if (!counter_is_idle(counter) || idle_ms < STALE_IDLE_MS)
        return false;
    if (crowded && idle_ms > CROWDED_IDLE_MS)
        return true;

    /* One that is half full stays, for the sake of its history. */
    bool is_half_full = counter->reserved > counter->ceiling / 2;
    if (counter->range_count == 0 && !is_half_full && idle_ms > UNCACHED_IDLE_MS)
        return true;

    const generator *own = generators[counter->kind];
    if (!own->is_stale)
        return false;

    return own->is_stale(issuer, counter);
}

static int most_to_retire(const issuer *issuer, bool crowded) {
    if (issuer->runtime->jobs_in[POOL_UPKEEP] > 0)
        return 0;
    if (crowded)
        return VISITS;

    return RETIRED;
}

/* Tells the store when scopes were last used. Nothing rests on it, so a failure is let pass. */
typedef struct {
    job job;
    json_t *scopes;
} use_report;

static void report_use(job *job, store *store) {
    tenants_note_use(store, ((use_report *)job)->scopes);
    store_send(store);
}

static void end_use_report(job *job) {
    json_decref(((use_report *)job)->scopes);
    free(job);
}

static void start_use_report(runtime *runtime, const json_t *scopes) {
    if (json_object_size(scopes) == 0)
        return;

    use_report *made = allocate(sizeof *made);
    *made = (use_report){{.pool = POOL_UPKEEP, .run = report_use, .done = end_use_report},
                         json_deep_copy(scopes)};
    runtime_submit(runtime, &made->job);
}

static void note_use(const runtime *runtime, counter *counter, json_t *scopes) {
    int64_t noted_ms = counter->use_noted_ms;
    bool is_due = noted_ms == 0 || runtime->now_ms - noted_ms >= USE_NOTED_EVERY_MS;
    if (!is_due || counter->traffic.last_ms <= noted_ms || counter->kind == KIND_LAYOUT)
        return;

    /* Its first reservation may still be under way. */
    if (!counter->exists)
        return;

    counter->use_noted_ms = runtime->now_ms;
    const char *scope = counter_scope(counter);
    if (!*scope)
        return;

    int64_t used_ms = runtime->wall_ms - (runtime->now_ms - counter->traffic.last_ms);
    if (used_ms > get_number(scopes, scope, 0))
        json_object_set_new_nocheck(scopes, scope, json_integer(used_ms));
}

static void periodic_scan(issuer *issuer, int64_t max_cached) {
    bool crowded = (int64_t)allocator_count(issuer->allocator) > max_cached / 10 * 9;
    int may_retire = most_to_retire(issuer, crowded);
    bool may_report = issuer->runtime->jobs_in[POOL_UPKEEP] == 0;
    json_auto_t *used_scopes = json_object();

    for (int visits = 0; visits < VISITS; visits++) {
        counter *next = allocator_walk(issuer->allocator);
        if (!next) {
            forecast_end_round(issuer);
            break;
        }

        forecast_visit(issuer, next);
        if (may_report)
            note_use(issuer->runtime, next, used_scopes);

        if (may_retire > 0 && is_spent(issuer, next, crowded)) {
            allocator_retire(issuer->allocator, next);
            may_retire--;
        } else if (generators[next->kind]->look_ahead) {
            generators[next->kind]->look_ahead(issuer, next);
        }
    }

    allocator_return_unused(issuer->allocator, POOL_UPKEEP);
    start_use_report(issuer->runtime, used_scopes);
}

void generators_tick(issuer *issuer, int64_t max_cached) {
    for (size_t kind = 0; kind < COUNT_OF(generators); kind++)
        if (generators[kind]->tick)
            generators[kind]->tick(issuer);
    periodic_scan(issuer, max_cached);
}
