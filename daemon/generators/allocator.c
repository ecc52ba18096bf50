#include "daemon/generators/allocator.h"

#include <string.h>
#include <utlist.h>

/* Shorter chains than uthash's own: with many types, each link is a miss in the processor's cache.
 */
#undef HASH_BKT_CAPACITY_THRESH
#define HASH_BKT_CAPACITY_THRESH 7U

static counter **table_of(allocator *counters, definition_kind kind) {
    return kind == KIND_LAYOUT ? &counters->marks : &counters->seeds;
}

static counter *find_key(const allocator *counters, definition_kind kind, const char *key) {
    counter *table = kind == KIND_LAYOUT ? counters->marks : counters->seeds, *tally;
    HASH_FIND_STR(table, key, tally);
    return tally;
}

counter *allocator_find(const engine *core, definition_kind kind, const char *row) {
    char key[NAME_SIZE];
    catalog_key(&core->known, kind, row, key);
    return find_key(&core->counters, kind, key);
}

const char *allocator_spelling(const engine *core, const char *row) {
    const counter *tally = core->counters.aliases ? allocator_find(core, KIND_SERIAL, row) : NULL;
    return tally && tally->alias ? tally->alias : row;
}

counter *allocator_counter(engine *core, definition_kind kind, const char *type, const char *row,
                           fault *why) {
    char key[NAME_SIZE];
    if (kind != KIND_LAYOUT)
        row = allocator_spelling(core, row);
    catalog_key(&core->known, kind, row, key);
    counter *tally = find_key(&core->counters, kind, key);
    if (tally && kind != KIND_LAYOUT &&
        (tally->kind != kind || !store_same_key(core->known.ignores_case, tally->type, type))) {
        fault_set(why, PKSEED_CONFLICT, "the row '%.200s' is in use for the type '%.200s'",
                  tally->name, tally->type);
        return NULL;
    }
    if (tally)
        return tally;
    counter **table = table_of(&core->counters, kind);
    if (HASH_COUNT(*table) >= core->options.max_cached) {
        fault_set(why, PKSEED_BUSY, "%jd counters are in memory, which is max_cached",
                  core->options.max_cached);
        return NULL;
    }
    tally = counter_new(kind, key, row, type);
    tally->traffic.last_ms = core->now_ms;
    HASH_ADD_KEYPTR(hh, *table, tally->key, strlen(tally->key), tally);
    return tally;
}

static void move_to(counter *tally, counter **queue) {
    if (tally->queue == queue)
        return;
    if (tally->queue)
        DL_DELETE(*tally->queue, tally);
    if (queue)
        DL_APPEND(*queue, tally);
    tally->queue = queue;
}

void allocator_enqueue(engine *core, counter *tally) {
    allocator *counters = &core->counters;
    if (tally->waiters && !tally->reserving && tally->queue != &counters->resting)
        move_to(tally, &counters->urgent);
}

void allocator_rest(engine *core, counter *tally, int64_t ms) {
    tally->retry_ms = core->now_ms + ms;
    move_to(tally, tally->waiters ? &core->counters.resting : NULL);
}

static void wait_on(engine *core, counter *tally, request *r) {
    if (!request_park(core, r))
        return;
    request_wait_in(r, &tally->waiters);
    allocator_enqueue(core, tally);
}

bool allocator_can_serve(engine *core, counter *tally, request *r) {
    tally->exact = false;
    if (counter_remaining(tally) >= r->count)
        return true;
    wait_on(core, tally, r);
    return false;
}

void allocator_refill(engine *core, counter *tally) {
    if (!tally->reserving && !tally->queue && core->now_ms >= tally->retry_ms &&
        core->phase == RUNNING && counter_has_room(tally))
        move_to(tally, &core->counters.ahead);
}

void allocator_order(engine *core, counter *tally, request *r, const shape *form,
                     const char *arguments) {
    const char *key = get_text(r->args, "key", NULL);
    if (!tally->exact)
        counter_drop(tally);
    tally->exact = true;
    r->order = allocate(sizeof *r->order);
    *r->order = (order){.count = r->count,
                        .form = *form,
                        .key = key ? duplicate(key) : NULL,
                        .arguments = key ? duplicate(arguments) : NULL};
    wait_on(core, tally, r);
}

void allocator_start_jobs(engine *core) {
    allocator *counters = &core->counters;
    counter *tally, *after;
    DL_FOREACH_SAFE (counters->resting, tally, after) {
        if (core->now_ms >= tally->retry_ms)
            move_to(tally, tally->waiters ? &counters->urgent : NULL);
    }
    /* Jobs are made as late as can be: each then serves more requests, and no expired one. */
    while (counters->reserving < 2 * core->options.reserving &&
           (counters->urgent || counters->ahead)) {
        tally = counters->urgent ? counters->urgent : counters->ahead;
        bool wanted = tally->waiters || (!counters->urgent && core->phase == RUNNING);
        move_to(tally, NULL);
        if (wanted)
            reservation_start(core, tally);
    }
}

static void drop_below(counter *tally, int64_t value) {
    if (tally && (tally->range_count == 0 || tally->ranges[0].below < value))
        counter_drop(tally);
}

void allocator_drop_below(engine *core, const char *id, int64_t value) {
    if (text_equal(id, EVERY_COUNTER)) {
        for (counter *tally = core->counters.seeds; tally; tally = tally->hh.next)
            counter_drop(tally);
        for (counter *tally = core->counters.marks; tally; tally = tally->hh.next)
            counter_drop(tally);
        return;
    }
    counter_spec spec;
    rows_spec_of_id(id, 0, &spec);
    drop_below(allocator_find(core, spec.kind, spec.row), value);
}

bool allocator_is_idle(const counter *tally) {
    return !tally->reserving && !tally->waiters;
}

void allocator_remove(engine *core, counter *tally) {
    allocator *counters = &core->counters;
    if (counters->patrol == tally)
        counters->patrol = tally->hh.next;
    counters->aliases -= tally->alias != NULL;
    move_to(tally, NULL);
    HASH_DEL(*table_of(counters, tally->kind), tally);
    counter_free(tally);
}

static void free_table(counter **table) {
    counter *tally = *table;
    HASH_CLEAR(hh, *table);
    while (tally) {
        counter *next = tally->hh.next;
        counter_free(tally);
        tally = next;
    }
}

void allocator_free(engine *core) {
    free_table(&core->counters.seeds);
    free_table(&core->counters.marks);
}
