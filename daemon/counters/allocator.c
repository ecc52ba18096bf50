/* The table of counters. */
#include "daemon/counters/allocator_state.h"

#include <stdlib.h>
#include <string.h>
#include <utlist.h>

/* Shorter chains than uthash's own: with many types, each link misses the processor's cache. */
#undef HASH_BKT_CAPACITY_THRESH
#define HASH_BKT_CAPACITY_THRESH 7U

allocator *allocator_new(const allocator_options *options, const allocator_hooks *hooks,
                         const catalog *catalog, waiting_room *room) {
    allocator *made = allocate(sizeof *made);
    made->options = *options;
    made->hooks = *hooks;
    made->catalog = catalog;
    made->room = room;
    made->runtime = room->runtime;
    return made;
}

static counter **table_of(allocator *allocator, definition_kind kind) {
    if (kind == KIND_LAYOUT)
        return &allocator->marks;

    return &allocator->seeds;
}

counter *allocator_first(const allocator *allocator, definition_kind kind) {
    if (kind == KIND_LAYOUT)
        return allocator->marks;

    return allocator->seeds;
}

size_t allocator_count(const allocator *allocator) {
    return HASH_COUNT(allocator->seeds);
}

counter *allocator_find(const allocator *allocator, definition_kind kind, const char *row) {
    char key[NAME_SIZE];
    store_key(allocator->catalog->ignores_case, row, key);

    counter *table = allocator_first(allocator, kind);
    counter *found;
    HASH_FIND_STR(table, key, found);
    return found;
}

static counter *add(allocator *allocator, definition_kind kind, name type, const char *row,
                    fault *why) {
    counter **table = table_of(allocator, kind);
    if (HASH_COUNT(*table) >= allocator->options.max_cached) {
        fault_set(why, PKSEED_BUSY, "%jd counters are in memory, which is max_cached",
                  allocator->options.max_cached);
        return NULL;
    }

    char key[NAME_SIZE];
    store_key(allocator->catalog->ignores_case, row, key);
    counter *added = counter_new(kind, key, row, type);
    added->traffic.last_ms = allocator->runtime->now_ms;
    HASH_ADD_KEYPTR(hh, *table, added->key, strlen(added->key), added);
    return added;
}

counter *allocator_counter(allocator *allocator, name type, name scope, counter_name rest,
                           fault *why) {
    char row[NAME_SIZE];
    rest.type = type.text;
    rest.scope = scope.text;
    if (!counter_row(&rest, row, why))
        return NULL;

    counter *found = allocator_find(allocator, rest.kind, row);
    if (!found)
        return add(allocator, rest.kind, type, row, why);
    if (found->kind == rest.kind && name_equal(found->type, type))
        return found;

    fault_set(why, PKSEED_CONFLICT, "the row '%.200s' is in use for the type '%.200s'", found->row,
              found->type.text);
    return NULL;
}

bool allocator_wait(allocator *allocator, counter *counter, request *request, fault *why) {
    if (!request_park(request, &counter->waiters, why))
        return false;

    counter->exact = request->exact_request != NULL;
    counter->unrecorded |= request->names.are_new;
    lines_join(allocator, counter);
    return true;
}

bool allocator_exact_request(allocator *allocator, counter *counter, request *request, fault *why) {
    if (!counter->exact)
        counter_drop(counter);

    counter->keyed |= request->exact_request->entry.key || request->exact_request->registers;
    counter->must_be_read |= request->exact_request->must_be_read;
    return allocator_wait(allocator, counter, request, why);
}

void allocator_refill(allocator *allocator, counter *counter) {
    if (counter->reserving || counter->line)
        return;
    if (allocator->runtime->now_ms < counter->retry_ms)
        return;
    if (allocator->stopping || allocator->catalog->state.importing)
        return;

    if (counter_has_room(counter))
        lines_join(allocator, counter);
}

void allocator_drop_below(allocator *allocator, const char *id, int64_t value) {
    if (text_equal(id, EVERY_COUNTER)) {
        for (counter *each = allocator->seeds; each; each = each->hh.next)
            counter_drop(each);
        for (counter *each = allocator->marks; each; each = each->hh.next)
            counter_drop(each);

        return;
    }

    counter_spec spec = rows_spec_of_id(id);
    counter *found = allocator_find(allocator, spec.kind, spec.row);
    if (!found)
        return;

    if (found->range_count == 0 || found->ranges[0].below < value)
        counter_drop(found);
}

static void keep_if_fuller(fullest_counter *fullest, const counter *counter) {
    double share = (double)counter->reserved / (double)counter->ceiling;
    if (counter->kind == KIND_LAYOUT || share <= fullest->share)
        return;

    fullest->share = share;
    text_copy(fullest->row, sizeof fullest->row, counter->row);
}

void allocator_note_share(allocator *allocator, const counter *counter) {
    keep_if_fuller(&allocator->fullest, counter);
    keep_if_fuller(&allocator->fullest_so_far, counter);
}

const fullest_counter *allocator_fullest(const allocator *allocator) {
    return &allocator->fullest;
}

counter *allocator_walk(allocator *allocator) {
    counter *next = allocator->seeds;
    if (allocator->walking)
        next = allocator->walker;

    allocator->walking = next != NULL;
    if (!next) {
        allocator->fullest = allocator->fullest_so_far;
        allocator->fullest_so_far.share = 0;
        return NULL;
    }

    allocator->walker = next->hh.next;
    keep_if_fuller(&allocator->fullest_so_far, next);
    return next;
}

void allocator_remove(allocator *allocator, counter *counter) {
    if (allocator->walker == counter)
        allocator->walker = counter->hh.next;

    lines_leave(counter);
    HASH_DEL(*table_of(allocator, counter->kind), counter);
    counter_free(counter);
}

static void free_table(counter **table) {
    counter *each = *table;
    HASH_CLEAR(hh, *table);

    while (each) {
        counter *next = each->hh.next;
        counter_free(each);
        each = next;
    }
}

void allocator_free(allocator *allocator) {
    free_table(&allocator->seeds);
    free_table(&allocator->marks);
    free(allocator);
}
