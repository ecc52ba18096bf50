/* Requests that wait for the store to say what their series' own records are. One trip serves all
 * that have come since the last. */
#pragma once

#include "daemon/engine/membership.h"

typedef struct {
    membership *member;
    size_t most_cached;

    request_queue waiting;
    GHashTable *wanted; /* the keys of series */
    bool under_way;
    int64_t retry_ms;
    int64_t forget_ms;
} series_lookups;

void series_lookups_init(series_lookups *lookups, membership *member, size_t most_cached);
void series_lookups_free(series_lookups *lookups);

/* The request is run again after the next trip. */
bool series_lookups_wait(series_lookups *lookups, const char *key,
                         request *TAKEN_ON_SUCCESS request, fault *why);

void series_lookups_advance(series_lookups *lookups);
