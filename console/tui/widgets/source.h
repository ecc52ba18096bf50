/* A request that is asked on a thread of its own, so that the console never waits for the daemon.
 */
#pragma once

#include "common/client/client.h"

typedef struct source_thread source_thread;

/* Starts zeroed. */
typedef struct {
    source_thread *thread;
    bool is_costly; /* so it is asked again only after a change or a failure, and may take long */
    bool asking;
    json_t *asked;            /* the request under way, or the last one */
    json_t *reply, *answered; /* the last good reply, and the request that it answers */
    int64_t asked_ms, reply_ms, due_ms;
    fault problem; /* of the last attempt */
} source;

/* Returns a descriptor that is readable when any source has news. */
int sources_prepare(const pkseed_client *client);

/* Takes the request and sends it once, unless one is under way. */
bool source_send(source *self, json_t *request);

/* True once for each attempt that has ended. */
bool source_collect(source *self);

/* Takes the request, and keeps its reply fresh. Call it on every draw. */
void source_follow(source *self, json_t *request);

/* Has every source ask again soon, since something has changed. */
void sources_hurry(void);

/* Whether the last attempt failed, or this one is overdue. */
bool source_is_stale(const source *self);
