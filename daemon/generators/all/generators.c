#include "daemon/generators/all/generators.h"

#include "daemon/generators/all/forecast.h"
#include "daemon/generators/code/code.h"
#include "daemon/generators/serial/serial.h"
#include "daemon/generators/snowflake/snowflake.h"

enum {
    VISITS = 1000, /* a tick */
    RETIRED = 50,  /* a tick, unless memory is short: a period's end must not be felt */
    STALE_IDLE_MS = 3000,
    CROWDED_IDLE_MS = 60000,
    UNCACHED_IDLE_MS = 600000,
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

static void periodic_scan(issuer *issuer, int64_t max_cached) {
    bool crowded = (int64_t)allocator_count(issuer->allocator) > max_cached / 10 * 9;
    int may_retire = most_to_retire(issuer, crowded);

    for (int visits = 0; visits < VISITS; visits++) {
        counter *next = allocator_walk(issuer->allocator);
        if (!next) {
            forecast_end_round(issuer);
            break;
        }

        forecast_visit(issuer, next);
        if (may_retire > 0 && is_spent(issuer, next, crowded)) {
            allocator_retire(issuer->allocator, next);
            may_retire--;
        } else if (generators[next->kind]->look_ahead) {
            generators[next->kind]->look_ahead(issuer, next);
        }
    }

    allocator_return_unused(issuer->allocator, POOL_UPKEEP);
}

void generators_tick(issuer *issuer, int64_t max_cached) {
    for (size_t kind = 0; kind < COUNT_OF(generators); kind++)
        if (generators[kind]->tick)
            generators[kind]->tick(issuer);
    periodic_scan(issuer, max_cached);
}
