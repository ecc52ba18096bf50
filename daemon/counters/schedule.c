/* Which counters go into a batch, and when. Counters wait in line, and one that has been served
 * goes to the back, so a busy tenant gets one turn for each that any other gets. */
#include "daemon/counters/allocator_state.h"

#include <sys/param.h>
#include <utlist.h>

enum { GATHER_US = 1000 };

static const size_t most_in_batch[LINE_COUNT] = {
    [LINE_OPTIMISTIC] = 200, /* the check on its rows grows with their square */
    [LINE_KNOWN] = 500,
    [LINE_NEW] = ROWS_AT_ONCE,
    [LINE_MARKS] = 100,
};

/* A key's numbers are written out, so they can be guessed only while no other daemon uses the row.
 */
bool schedule_can_be_optimistic(const allocator *allocator, const counter *counter) {
    return allocator->options.waiters > 0 && counter->exact && counter->one_row &&
           !counter->must_be_read &&
           !(counter->keyed && allocator->runtime->now_ms < counter->shared_until_ms);
}

static line_kind line_for(const allocator *allocator, const counter *counter) {
    if (counter->kind == KIND_LAYOUT)
        return LINE_MARKS;
    if (!counter->exists)
        return LINE_NEW;

    bool optimistic = allocator->runtime->now_ms >= allocator->cautious_until_ms;
    return optimistic && schedule_can_be_optimistic(allocator, counter) ? LINE_OPTIMISTIC
                                                                        : LINE_KNOWN;
}

void schedule_counter(allocator *allocator, counter *counter) {
    if (!counter->reserving && counter->line != &allocator->resting)
        allocator_line_up(counter, &allocator->lines[line_for(allocator, counter)],
                          allocator->runtime->now_us);
}

void schedule_rest(allocator *allocator, counter *counter, int64_t ms) {
    counter->retry_ms = allocator->runtime->now_ms + ms;
    allocator->rest_ends_ms = allocator->resting.first
                                  ? MIN(allocator->rest_ends_ms, counter->retry_ms)
                                  : counter->retry_ms;
    allocator_line_up(counter, &allocator->resting, 0);
}

static void wake_rested(allocator *allocator) {
    int64_t now_ms = allocator->runtime->now_ms;
    if (now_ms < allocator->rest_ends_ms)
        return;

    counter *each, *after;
    allocator->rest_ends_ms = INT64_MAX;
    DL_FOREACH_SAFE (allocator->resting.first, each, after) {
        if (now_ms < each->retry_ms) {
            allocator->rest_ends_ms = MIN(allocator->rest_ends_ms, each->retry_ms);
            continue;
        }
        allocator_line_up(each, NULL, 0);
        schedule_counter(allocator, each);
    }
}

/* Trying again and again for a row that others want too would be unfair, so such a counter joins
 * the queue for its lock, by itself. If that lane is full it keeps trying with the rest. */
static void send_contended(allocator *allocator, counter_line *line) {
    const runtime *runtime = allocator->runtime;
    while (line->first && line->first->exists &&
           runtime->now_ms < line->first->contended_until_ms &&
           runtime->jobs_in[POOL_WAIT] < allocator->options.waiters)
        batches_start(allocator, line, 1, POOL_WAIT);
}

/* A commit costs as much as dozens of rows. So while a batch of this line is under way, another
 * follows only when it would be about as large, or its first counter has waited a moment. */
static bool is_ripe(const allocator *allocator, line_kind kind) {
    const counter_line *line = &allocator->lines[kind];
    if (!line->first || line->batches == 0)
        return line->first;
    if (kind == LINE_NEW)
        return false;

    return line->count * (size_t)line->batches >= line->travelling ||
           allocator->runtime->now_us - line->since_us >= GATHER_US;
}

int64_t allocator_advance(allocator *allocator) {
    const runtime *runtime = allocator->runtime;
    wake_rested(allocator);
    for (int kind = 0; kind < LINE_COUNT; kind++)
        send_contended(allocator, &allocator->lines[kind]);

    /* Batches are made as late as can be: each then serves more requests, and no expired one. */
    for (int passed = 0;
         passed < LINE_COUNT && runtime->jobs_in[POOL_RESERVE] < allocator->options.reservers;) {
        line_kind kind = allocator->next_line;
        allocator->next_line = (kind + 1) % LINE_COUNT;
        bool ripe = is_ripe(allocator, kind);
        passed = ripe ? 0 : passed + 1;
        if (ripe)
            batches_start(allocator, &allocator->lines[kind], most_in_batch[kind], POOL_RESERVE);
    }

    int64_t next_ms = allocator->resting.first ? allocator->rest_ends_ms : INT64_MAX;
    for (int kind = 0; kind < LINE_COUNT; kind++)
        if (allocator->lines[kind].first &&
            runtime->jobs_in[POOL_RESERVE] < allocator->options.reservers)
            next_ms = MIN(next_ms, runtime->now_ms + GATHER_US / 1000);
    return next_ms;
}

void allocator_stop_refilling(allocator *allocator) {
    allocator->stopping = true;
    allocator->returned.returned = allocator->returned.passed = 0;
}
