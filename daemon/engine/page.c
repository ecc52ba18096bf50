#include "daemon/engine/page.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

page page_begin(const list_arguments *args) {
    return (page){.filter = args->filter ? args->filter : "",
                  .reverse = args->reverse,
                  .offset = (size_t)args->offset,
                  .limit = (size_t)args->limit};
}

static int compare(const void *left, const void *right, void *context) {
    const page *listing = context;
    const page_entry *a = left;
    const page_entry *b = right;

    int sign = (a->rank > b->rank) - (a->rank < b->rank);
    if (sign == 0)
        sign = strcasecmp(a->name, b->name);
    if (listing->reverse)
        return -sign;

    return sign;
}

static void keep_best(page *listing) {
    size_t wanted = listing->offset + listing->limit;
    if (listing->count > 0)
        qsort_r(listing->entries, listing->count, sizeof(page_entry), compare, listing);
    listing->full = listing->count >= wanted;
    listing->count = MIN(listing->count, wanted);
}

void page_offer(page *listing, page_entry entry) {
    size_t wanted = listing->offset + listing->limit;
    if (*listing->filter && !strcasestr(entry.name, listing->filter))
        return;

    listing->total++;
    if (listing->full && compare(&entry, &listing->entries[wanted - 1], listing) >= 0)
        return;

    if (listing->count == listing->capacity) {
        listing->capacity = listing->capacity * 2 + 64;
        listing->entries =
            must_have(reallocarray(listing->entries, listing->capacity, sizeof(page_entry)));
    }

    listing->entries[listing->count] = entry;
    listing->count++;
    if (listing->count == 2 * wanted)
        keep_best(listing);
}

json_t *page_finish(page *listing, json_t *(*render)(const void *context, const void *item),
                    const void *context) {
    keep_best(listing);

    json_t *rows = json_array();
    for (size_t i = listing->offset; i < listing->count; i++)
        json_array_append_new(rows, render(context, listing->entries[i].item));
    free(listing->entries);

    bool more = listing->total > listing->offset + listing->limit;
    return json_pack("{so sI sb}", "rows", rows, "total", (json_int_t)listing->total, "more", more);
}
