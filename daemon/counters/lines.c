/* Which line a counter waits in. One that has been served goes to the back, so a busy tenant gets
 * one turn for each that any other gets. */
#include "daemon/counters/allocator_state.h"

#include <sys/param.h>
#include <utlist.h>

void lines_leave(counter *counter) {
    if (!counter->line)
        return;

    DL_DELETE(counter->line->first, counter);
    counter->line->count--;
    counter->line = NULL;
}

static void join(counter *counter, counter_line *line, int64_t now_us) {
    if (counter->line == line)
        return;

    lines_leave(counter);
    if (line->count == 0)
        line->since_us = now_us;

    DL_APPEND(line->first, counter);
    line->count++;
    counter->line = line;
}

bool lines_can_be_optimistic(const allocator *allocator, const counter *counter) {
    if (allocator->options.waiters <= 0 || !counter->exact)
        return false;
    if (!counter->one_row || counter->must_be_read)
        return false;

    /* A key's numbers are written out, so they are known only while no other daemon uses the row.
     */
    bool is_shared = allocator->runtime->now_ms < counter->shared_until_ms;
    return !counter->keyed || !is_shared;
}

static line_kind line_for(const allocator *allocator, const counter *counter) {
    if (counter->kind == KIND_LAYOUT)
        return LINE_MARKS;
    if (!counter->exists)
        return LINE_NEW;

    bool is_cautious = allocator->runtime->now_ms < allocator->cautious_until_ms;
    if (is_cautious || !lines_can_be_optimistic(allocator, counter))
        return LINE_KNOWN;

    return LINE_OPTIMISTIC;
}

static bool must_rest_on(const allocator *allocator, const counter *counter) {
    if (counter->line != &allocator->resting)
        return false;

    return counter->regroup_at == 0 || counter->waiters.count < counter->regroup_at;
}

void lines_join(allocator *allocator, counter *counter) {
    if (counter->reserving || must_rest_on(allocator, counter))
        return;

    line_kind kind = line_for(allocator, counter);
    join(counter, &allocator->lines[kind], allocator->runtime->now_us);
}

void lines_rest(allocator *allocator, counter *counter, int64_t ms) {
    counter->regroup_at = 0;
    counter->retry_ms = allocator->runtime->now_ms + ms;
    if (!allocator->resting.first || counter->retry_ms < allocator->rest_ends_ms)
        allocator->rest_ends_ms = counter->retry_ms;

    join(counter, &allocator->resting, 0);
}

void lines_wake_rested(allocator *allocator) {
    int64_t now_ms = allocator->runtime->now_ms;
    if (now_ms < allocator->rest_ends_ms)
        return;

    allocator->rest_ends_ms = INT64_MAX;

    counter *each;
    counter *after;
    DL_FOREACH_SAFE (allocator->resting.first, each, after) {
        if (now_ms < each->retry_ms) {
            allocator->rest_ends_ms = MIN(allocator->rest_ends_ms, each->retry_ms);
            continue;
        }

        lines_leave(each);
        lines_join(allocator, each);
    }
}
