/* Forgetting counters, and handing back what they have not used. */
#include "daemon/counters/allocator_state.h"

#include <stdlib.h>

typedef struct {
    return_unused giving;
    allocator *allocator;
} errand;

static void retire_into(allocator *allocator, counter *TAKEN counter, buffer *unused_ranges) {
    unused_range unused = {NULL, counter->reserved, counter->version, 0};
    if (counter_unused_range(counter, &unused.back_to)) {
        unused.row = duplicate(counter->row);
        buffer_add(unused_ranges, (const char *)&unused, sizeof unused);
    }
    allocator_remove(allocator, counter);
}

bool allocator_retire(allocator *allocator, counter *counter) {
    buffer *unused_ranges = &allocator->unused_ranges[counter->kind == KIND_LAYOUT];
    retire_into(allocator, counter, unused_ranges);
    return unused_ranges->length / sizeof(unused_range) >= ROWS_AT_ONCE;
}

void allocator_give_up(allocator *allocator, name type, name scope, buffer *unused_ranges) {
    counter *each, *after;
    HASH_ITER (hh, allocator->seeds, each, after) {
        if (each->kind != KIND_SERIAL || each->range_count == 0 || !counter_is_idle(each))
            continue;
        if (!name_equal(each->type, type) ||
            (scope.key && !text_equal(counter_scope_in(each->key), scope.key)))
            continue;

        retire_into(allocator, each, unused_ranges);
    }
}

static void return_unused_done(job *job) {
    errand *errand = (void *)job;
    return_unused *giving = &errand->giving;
    return_unused_count *count = &errand->allocator->returned;
    if (giving->kind != KIND_LAYOUT && (job->status == DB_OK || !errand->allocator->stopping))
        count->left -= (int64_t)giving->count;
    if (giving->kind != KIND_LAYOUT && job->status == DB_OK) {
        count->returned += (int64_t)giving->returned;
        count->passed += (int64_t)(giving->count - giving->returned);
    }

    for (size_t i = 0; i < giving->count; i++)
        free(giving->unused_ranges[i].row);
    free(giving->unused_ranges);
    free(errand);
}

void allocator_return_unused(allocator *allocator, pool pool) {
    for (size_t marks = 0; marks < COUNT_OF(allocator->unused_ranges); marks++) {
        buffer *unused_ranges = &allocator->unused_ranges[marks];
        if (unused_ranges->length == 0)
            continue;

        errand *made = allocate(sizeof *made);
        *made =
            (errand){{.job = {.pool = pool, .run = return_unused_run, .done = return_unused_done},
                      .kind = marks ? KIND_LAYOUT : KIND_SERIAL,
                      .unused_ranges = (unused_range *)(void *)unused_ranges->data,
                      .count = unused_ranges->length / sizeof(unused_range)},
                     allocator};
        *unused_ranges = (buffer){0};
        allocator->returned.left += marks ? 0 : (int64_t)made->giving.count;
        runtime_submit(allocator->runtime, &made->giving.job);
    }
}

return_unused_count allocator_has_returned(const allocator *allocator) {
    return_unused_count count = allocator->returned;
    for (const counter *each = allocator->seeds; each; each = each->hh.next)
        count.left += counter_remaining(each) > 0;
    return count;
}
