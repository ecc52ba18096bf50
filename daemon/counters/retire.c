/* Forgetting counters, and handing back what they have not used. */
#include "daemon/counters/allocator_state.h"

#include <stdlib.h>

typedef struct {
    hand_back giving;
    allocator *allocator;
} errand;

static void retire_into(allocator *allocator, counter *TAKEN counter, buffer *tails) {
    tail unused = {NULL, counter->reserved, counter->version, 0};
    if (counter_tail(counter, &unused.back_to)) {
        unused.row = duplicate(counter->row);
        buffer_add(tails, (const char *)&unused, sizeof unused);
    }
    allocator_remove(allocator, counter);
}

bool allocator_retire(allocator *allocator, counter *counter) {
    buffer *tails = &allocator->tails[counter->kind == KIND_LAYOUT];
    retire_into(allocator, counter, tails);
    return tails->length / sizeof(tail) >= ROWS_AT_ONCE;
}

void allocator_give_up(allocator *allocator, name type, name scope, buffer *tails) {
    counter *each, *after;
    HASH_ITER (hh, allocator->seeds, each, after) {
        if (each->kind != KIND_SERIAL || each->range_count == 0 || !counter_is_idle(each))
            continue;
        if (!name_equal(each->type, type) ||
            (scope.key && !text_equal(counter_scope_in(each->key), scope.key)))
            continue;

        retire_into(allocator, each, tails);
    }
}

static void hand_back_done(job *job) {
    errand *errand = (void *)job;
    hand_back *giving = &errand->giving;
    hand_back_count *count = &errand->allocator->handed_back;
    if (giving->kind != KIND_LAYOUT && (job->status == DB_OK || !errand->allocator->stopping))
        count->left -= (int64_t)giving->count;
    if (giving->kind != KIND_LAYOUT && job->status == DB_OK) {
        count->returned += (int64_t)giving->returned;
        count->passed += (int64_t)(giving->count - giving->returned);
    }

    for (size_t i = 0; i < giving->count; i++)
        free(giving->tails[i].row);
    free(giving->tails);
    free(errand);
}

void allocator_hand_back(allocator *allocator, lane lane) {
    for (size_t marks = 0; marks < COUNT_OF(allocator->tails); marks++) {
        buffer *tails = &allocator->tails[marks];
        if (tails->length == 0)
            continue;

        errand *made = allocate(sizeof *made);
        *made = (errand){{.job = {.lane = lane, .run = hand_back_run, .done = hand_back_done},
                          .kind = marks ? KIND_LAYOUT : KIND_SERIAL,
                          .tails = (tail *)(void *)tails->data,
                          .count = tails->length / sizeof(tail)},
                         allocator};
        *tails = (buffer){0};
        allocator->handed_back.left += marks ? 0 : (int64_t)made->giving.count;
        runtime_submit(allocator->runtime, &made->giving.job);
    }
}

hand_back_count allocator_handed_back(const allocator *allocator) {
    hand_back_count count = allocator->handed_back;
    for (const counter *each = allocator->seeds; each; each = each->hh.next)
        count.left += counter_remaining(each) > 0;
    return count;
}
