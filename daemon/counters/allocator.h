/* The counters in memory, the requests that wait on them, and the batches that serve both. */
#pragma once

#include "daemon/counters/catalog.h"
#include "daemon/counters/counter.h"

typedef struct allocator allocator;

typedef struct {
    int64_t max_cached;
    creation_policy creation;
    int reservers; /* jobs that can run at once in POOL_RESERVE */
    int waiters;   /* and in POOL_WAIT */
} allocator_options;

typedef struct {
    void *context;
    /* Fills in the bounds and the step. False if nothing is to be reserved after all. */
    bool (*prepare)(void *context, const counter *counter, reservation *reservation);
    /* What a batch has seen of the store. */
    void (*learn)(void *context, const change_list *change_list, bool met_rewind);
} allocator_hooks;

allocator *allocator_new(const allocator_options *options, const allocator_hooks *hooks,
                         const catalog *catalog, waiting_room *room);
void allocator_free(allocator *TAKEN allocator);

/* Finds or makes the counter of the type and scope; `rest` has the other parts of its row's name.
 * Fails with `busy` when there are too many. */
counter *allocator_counter(allocator *allocator, name type, name scope, counter_name rest,
                           fault *why);

/* By its row, which must have its names' own spellings, or by that row's key. */
counter *allocator_find(const allocator *allocator, definition_kind kind, const char *row);

/* The first counter of pk_mark, or of pk_seed; `newer` leads to the rest. */
counter *allocator_first(const allocator *allocator, definition_kind kind);
size_t allocator_count(const allocator *allocator); /* of pk_seed */

/* The request waits until its numbers are in memory, and is then resumed. */
bool allocator_wait(allocator *allocator, counter *counter, request *TAKEN_ON_SUCCESS request,
                    fault *why);

/* Commits the request's exact_request, with all else that waits, and answers it. */
bool allocator_exact_request(allocator *allocator, counter *counter,
                             request *TAKEN_ON_SUCCESS request, fault *why);

/* Reserves the next range in the background. */
void allocator_refill(allocator *allocator, counter *counter);

/* Starts batches. Returns when it next has something to do by itself, or INT64_MAX. */
int64_t allocator_advance(allocator *allocator);

/* From now on, only what requests wait for is reserved. */
void allocator_stop_refilling(allocator *allocator);

/* Drops what is cached of a counter (by its id, or EVERY_COUNTER) if it begins at or below value.
 */
void allocator_drop_below(allocator *allocator, const char *id, int64_t value);

/* A slow walk over pk_seed's counters: the next one, or NULL once at the end of each round. */
counter *allocator_walk(allocator *allocator);

typedef struct {
    char row[NAME_SIZE];
    double share;
} fullest_counter;

/* The one nearest its end, as of the last whole round of the walk or any reservation since. */
const fullest_counter *allocator_fullest(const allocator *allocator);

/* Forgets an idle counter. What it has not used goes back with the next allocator_return_unused,
 * which is due once this returns true. */
bool allocator_retire(allocator *allocator, counter *TAKEN counter);
void allocator_return_unused(allocator *allocator, pool pool);

/* Forgets a serial type's idle counters, or only one scope's, and adds their unused ranges to the
 * list. */
void allocator_give_up(allocator *allocator, name type, name scope, buffer *unused_ranges);

typedef struct {
    int64_t returned; /* segments */
    int64_t passed;   /* not, because another writer had reserved above them */
    int64_t left;     /* not, because the store failed or has yet to answer; or still in memory */
} return_unused_count;

/* Since allocator_stop_refilling. */
return_unused_count allocator_has_returned(const allocator *allocator);
