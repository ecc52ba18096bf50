/* The allocator's insides, for this folder alone. */
#pragma once

#include "daemon/counters/allocator.h"

#include "daemon/store/reserve/return_unused.h"

#include <glib.h>

/* Counters that need a reservation, by the kind of batch that they can share. */
typedef enum {
    LINE_OPTIMISTIC, /* exact requests on a row whose value is known: one round trip */
    LINE_KNOWN,
    LINE_NEW, /* their rows may have to be made, which only one batch at a time can do */
    LINE_MARKS,
    LINE_COUNT
} line_kind;

typedef struct counter_line {
    counter *first;
    size_t count;
    int64_t since_us;  /* when it was last empty */
    int batches;       /* under way */
    size_t travelling; /* counters in them */
} counter_line;

typedef struct {
    GHashTable *keys; /* a set of the counters' own `key`, which leads back to its counter */
    counter *first;
} counter_table;

struct allocator {
    allocator_options options;
    allocator_hooks hooks;
    const catalog *catalog;
    waiting_room *room;
    runtime *runtime;
    bool stopping;

    counter_table seeds; /* of pk_seed */
    counter_table marks; /* of pk_mark */

    counter_line lines[LINE_COUNT];
    counter_line resting;
    line_kind next_line;
    int64_t rest_ends_ms;
    int64_t cautious_until_ms;

    counter *walker;
    bool walking;
    fullest_counter fullest;
    fullest_counter fullest_so_far;

    buffer unused_seeds; /* each an unused_range, yet to be returned */
    buffer unused_marks;
    return_unused_count returned;
};

/* allocator.c */
void allocator_remove(allocator *allocator, counter *TAKEN counter);
void allocator_note_share(allocator *allocator, const counter *counter);

/* lines.c */
bool lines_can_be_optimistic(const allocator *allocator, const counter *counter);
void lines_join(allocator *allocator, counter *counter); /* unless it is in a batch, or rests */
void lines_leave(counter *counter);
void lines_rest(allocator *allocator, counter *counter, int64_t ms);
void lines_wake_rested(allocator *allocator);

/* batches.c: takes up to `most` counters from the front of the line. */
void batches_start(allocator *allocator, counter_line *line, size_t most, pool pool);
