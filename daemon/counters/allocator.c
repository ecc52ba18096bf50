/* The table of counters. */
#include "daemon/counters/allocator_state.h"

#include <stddef.h>
#include <stdlib.h>
#include <utlist.h>

allocator *allocator_new(const allocator_options *options, const allocator_hooks *hooks,
                         const catalog *catalog, waiting_room *room) {
    allocator *made = allocate(sizeof *made);
    made->options = *options;
    made->hooks = *hooks;
    made->catalog = catalog;
    made->room = room;
    made->runtime = room->runtime;
    made->seeds.keys = g_hash_table_new(g_str_hash, g_str_equal);
    made->marks.keys = g_hash_table_new(g_str_hash, g_str_equal);
    return made;
}

static counter_table *table_of(allocator *allocator, definition_kind kind) {
    if (kind == KIND_LAYOUT)
        return &allocator->marks;

    return &allocator->seeds;
}

counter *allocator_first(const allocator *allocator, definition_kind kind) {
    if (kind == KIND_LAYOUT)
        return allocator->marks.first;

    return allocator->seeds.first;
}

size_t allocator_count(const allocator *allocator) {
    return g_hash_table_size(allocator->seeds.keys);
}

counter *allocator_find(const allocator *allocator, definition_kind kind, const char *row) {
    char key[NAME_SIZE];
    store_key(allocator->catalog->ignores_case, row, key);

    GHashTable *keys = kind == KIND_LAYOUT ? allocator->marks.keys : allocator->seeds.keys;
    char *found = g_hash_table_lookup(keys, key);
    if (!found)
        return NULL;

    return (counter *)(void *)(found - offsetof(counter, key));
}

static counter *add(allocator *allocator, definition_kind kind, name type, const char *row,
                    fault *why) {
    counter_table *table = table_of(allocator, kind);
    if (g_hash_table_size(table->keys) >= allocator->options.max_cached) {
        fault_set(why, PKSEED_BUSY, "%jd counters are in memory, which is max_cached",
                  allocator->options.max_cached);
        return NULL;
    }

    char key[NAME_SIZE];
    store_key(allocator->catalog->ignores_case, row, key);
    counter *added = counter_new(kind, key, row, type);
    added->traffic.last_ms = allocator->runtime->now_ms;

    g_hash_table_add(table->keys, added->key);
    DL_APPEND2(table->first, added, older, newer);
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
        for (counter *each = allocator->seeds.first; each; each = each->newer)
            counter_drop(each);
        for (counter *each = allocator->marks.first; each; each = each->newer)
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
    counter *next = allocator->seeds.first;
    if (allocator->walking)
        next = allocator->walker;

    allocator->walking = next != NULL;
    if (!next) {
        allocator->fullest = allocator->fullest_so_far;
        allocator->fullest_so_far.share = 0;
        return NULL;
    }

    allocator->walker = next->newer;
    keep_if_fuller(&allocator->fullest_so_far, next);
    return next;
}

void allocator_remove(allocator *allocator, counter *counter) {
    if (allocator->walker == counter)
        allocator->walker = counter->newer;

    lines_leave(counter);

    counter_table *table = table_of(allocator, counter->kind);
    g_hash_table_remove(table->keys, counter->key);
    DL_DELETE2(table->first, counter, older, newer);
    counter_free(counter);
}

static void free_table(counter_table *table) {
    g_hash_table_unref(table->keys);

    counter *each = table->first;
    while (each) {
        counter *next = each->newer;
        counter_free(each);
        each = next;
    }
}

void allocator_free(allocator *allocator) {
    free_table(&allocator->seeds);
    free_table(&allocator->marks);
    free(allocator);
}
