/* The counters in memory, the requests parked on them, and the reservations that serve both. */
#pragma once

#include "daemon/generators/engine.h"
#include "daemon/store/reserve.h"

/* Finds or makes the counter; fails with `busy` when there are too many. */
counter *allocator_counter(engine *core, definition_kind kind, const char *type, const char *row,
                           fault *why);
counter *allocator_find(const engine *core, definition_kind kind, const char *row);

/* The spelling under which the table keeps this row, as far as is known. */
const char *allocator_spelling(const engine *core, const char *row);

/* True if `r->count` numbers are in memory. If not, the request waits and is run again. */
bool allocator_can_serve(engine *core, counter *tally, request *r);

/* Reserves the next range in the background. */
void allocator_refill(engine *core, counter *tally);

/* Commits exactly the request's numbers, with those of other waiting requests, and replies. */
void allocator_order(engine *core, counter *tally, request *r, const shape *form,
                     const char *arguments);

void allocator_start_jobs(engine *core);

/* Drops what is cached of a counter (by rows_id, or EVERY_COUNTER) if it begins at or below value.
 */
void allocator_drop_below(engine *core, const char *id, int64_t value);

bool allocator_is_idle(const counter *tally);
void allocator_remove(engine *core, counter *tally); /* an idle one */
void allocator_free(engine *core);

/* For reservations.c. */
void allocator_enqueue(engine *core, counter *tally);
void allocator_rest(engine *core, counter *tally, int64_t ms);
void reservation_start(engine *core, counter *tally);
