/* Requests that wait for the store to say which names their spellings have. One trip serves all
 * that have come since the last. */
#pragma once

#include "daemon/counters/name_cache.h"
#include "daemon/requests/request.h"

typedef struct {
    name_cache *cache;
    waiting_room *room;
    size_t most_cached;

    request_queue waiting;
    GHashTable *wanted[NAME_KINDS]; /* spellings; the value is set for one that is to be recorded */
    bool wants_more;                /* than when a request last began to wait */
    bool under_way;
    int64_t retry_ms;
    int64_t forget_ms;
} name_lookups;

void name_lookups_init(name_lookups *lookups, name_cache *cache, waiting_room *room,
                       size_t most_cached);
void name_lookups_free(name_lookups *lookups);

/* With `record`, a new spelling of a name that the store has is also added to it. */
void name_lookups_want(name_lookups *lookups, name_kind kind, const char *spelling, bool record);

/* The request is run again after the next trip. */
bool name_lookups_wait(name_lookups *lookups, request *TAKEN_ON_SUCCESS request, fault *why);

void name_lookups_advance(name_lookups *lookups);
