/* When a batch is started, and from which line. */
#include "daemon/counters/allocator_state.h"

#include <sys/param.h>

enum { GATHER_US = 1000 };

static const size_t most_in_batch[LINE_COUNT] = {
    [LINE_OPTIMISTIC] = 200, /* the check on its rows grows with their square */
    [LINE_KNOWN] = 500,
    [LINE_NEW] = ROWS_AT_ONCE,
    [LINE_MARKS] = 100,
};

static bool is_contended(const allocator *allocator, const counter *counter) {
    return counter->exists && allocator->runtime->now_ms < counter->contended_until_ms;
}

/* Trying again and again for a row that others want too would be unfair, so such a counter joins
 * the queue for its lock, by itself. If that worker pool is full it keeps trying with the rest. */
static void send_contended(allocator *allocator, counter_line *line) {
    while (line->first && is_contended(allocator, line->first)) {
        if (allocator->runtime->jobs_in[POOL_WAIT] >= allocator->options.waiters)
            return;

        batches_start(allocator, line, 1, POOL_WAIT);
    }
}

/* A commit costs as much as dozens of rows. So while a batch of this line is under way, another
 * follows only when it would be about as large, or its first counter has waited a moment. */
static bool is_ripe(const allocator *allocator, line_kind kind) {
    const counter_line *line = &allocator->lines[kind];
    if (!line->first)
        return false;
    if (line->batches == 0)
        return true;
    if (kind == LINE_NEW)
        return false;

    bool is_as_large = line->count * (size_t)line->batches >= line->travelling;
    bool has_waited = allocator->runtime->now_us - line->since_us >= GATHER_US;
    return is_as_large || has_waited;
}

static bool has_free_worker(const allocator *allocator) {
    return allocator->runtime->jobs_in[POOL_RESERVE] < allocator->options.reservers;
}

/* Batches are made as late as can be: each then serves more requests, and no expired one. */
static void send_ripe(allocator *allocator) {
    int unripe_in_a_row = 0;

    while (unripe_in_a_row < LINE_COUNT && has_free_worker(allocator)) {
        line_kind kind = allocator->next_line;
        allocator->next_line = (kind + 1) % LINE_COUNT;

        if (is_ripe(allocator, kind)) {
            batches_start(allocator, &allocator->lines[kind], most_in_batch[kind], POOL_RESERVE);
            unripe_in_a_row = 0;
        } else {
            unripe_in_a_row++;
        }
    }
}

static int64_t next_due_ms(const allocator *allocator) {
    int64_t due_ms = INT64_MAX;
    if (allocator->resting.first)
        due_ms = allocator->rest_ends_ms;

    for (int kind = 0; kind < LINE_COUNT; kind++)
        if (allocator->lines[kind].first && has_free_worker(allocator))
            due_ms = MIN(due_ms, allocator->runtime->now_ms + GATHER_US / 1000);

    return due_ms;
}

int64_t allocator_advance(allocator *allocator) {
    lines_wake_rested(allocator);

    for (int kind = 0; kind < LINE_COUNT; kind++)
        send_contended(allocator, &allocator->lines[kind]);
    send_ripe(allocator);

    return next_due_ms(allocator);
}

void allocator_stop_refilling(allocator *allocator) {
    allocator->stopping = true;
    allocator->returned.returned = 0;
    allocator->returned.passed = 0;
}
