/* One page of a listing held in memory. Only the rows that could be on it are kept and sorted, so
 * listing every counter costs one pass. */
#pragma once

#include "common/protocol/arguments.h"

typedef struct {
    const char *name;
    double rank; /* sorts before the name */
    const void *item;
} page_entry;

typedef struct {
    const char *filter;
    bool reverse;
    size_t offset;
    size_t limit;
    size_t count;
    size_t capacity;
    size_t total;
    page_entry *entries;
    bool full; /* entries[offset + limit - 1] is the last that can still be on the page */
} page;

page page_begin(const list_arguments *args);
void page_offer(page *listing, page_entry entry);

/* {rows, total, more}. */
json_t *page_finish(page *listing, json_t *(*render)(const void *context, const void *item),
                    const void *context);
