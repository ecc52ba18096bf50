/* Forgetting counters, and returning what they have not used. */
#include "daemon/counters/allocator_state.h"

#include <stdlib.h>
#include <utlist.h>

typedef struct {
    return_unused work;
    allocator *allocator;
} return_job;

static void retire_into(allocator *allocator, counter *TAKEN counter, buffer *unused_ranges) {
    unused_range unused = {NULL, counter->reserved, counter->version, 0};
    bool has_unused = counter_unused_range(counter, &unused.back_to);
    if (has_unused) {
        unused.row = duplicate(counter->row);
        buffer_add(unused_ranges, (const char *)&unused, sizeof unused);
    }

    allocator_remove(allocator, counter);
}

bool allocator_retire(allocator *allocator, counter *counter) {
    buffer *unused_ranges = &allocator->unused_seeds;
    if (counter->kind == KIND_LAYOUT)
        unused_ranges = &allocator->unused_marks;

    retire_into(allocator, counter, unused_ranges);
    return unused_ranges->length / sizeof(unused_range) >= ROWS_AT_ONCE;
}

void allocator_give_up(allocator *allocator, name type, name scope, buffer *unused_ranges) {
    counter *each;
    counter *after;
    DL_FOREACH_SAFE2 (allocator->seeds.first, each, after, newer) {
        if (each->kind != KIND_SERIAL || each->range_count == 0 || !counter_is_idle(each))
            continue;
        if (!name_equal(each->type, type))
            continue;
        if (scope.key && !text_equal(counter_scope_in(each->key), scope.key))
            continue;

        retire_into(allocator, each, unused_ranges);
    }
}

/* During a stop, what the store failed to take back still counts as left. */
static void count_returned(allocator *allocator, const return_unused *work) {
    return_unused_count *count = &allocator->returned;
    bool succeeded = work->job.status == DB_OK;
    if (succeeded || !allocator->stopping)
        count->left -= (int64_t)work->count;

    if (succeeded) {
        count->returned += (int64_t)work->returned;
        count->passed += (int64_t)(work->count - work->returned);
    }
}

static void return_unused_done(job *job) {
    return_job *self = (void *)job;
    return_unused *work = &self->work;
    if (work->kind != KIND_LAYOUT)
        count_returned(self->allocator, work);

    for (size_t i = 0; i < work->count; i++)
        free(work->unused_ranges[i].row);
    free(work->unused_ranges);
    free(self);
}

/* The job takes the buffer's memory. */
static void start_return(allocator *allocator, pool pool, definition_kind kind,
                         buffer *unused_ranges) {
    if (unused_ranges->length == 0)
        return;

    return_job *made = allocate(sizeof *made);
    made->allocator = allocator;
    made->work = (return_unused){
        .job = {.pool = pool, .run = return_unused_run, .done = return_unused_done},
        .kind = kind,
        .known = allocator->catalog->state,
        .unused_ranges = (unused_range *)(void *)unused_ranges->data,
        .count = unused_ranges->length / sizeof(unused_range),
    };
    *unused_ranges = (buffer){0};

    if (kind != KIND_LAYOUT)
        allocator->returned.left += (int64_t)made->work.count;
    runtime_submit(allocator->runtime, &made->work.job);
}

void allocator_return_unused(allocator *allocator, pool pool) {
    start_return(allocator, pool, KIND_SERIAL, &allocator->unused_seeds);
    start_return(allocator, pool, KIND_LAYOUT, &allocator->unused_marks);
}

return_unused_count allocator_has_returned(const allocator *allocator) {
    return_unused_count count = allocator->returned;
    for (const counter *each = allocator->seeds.first; each; each = each->newer)
        if (counter_remaining(each) > 0)
            count.left++;

    return count;
}
