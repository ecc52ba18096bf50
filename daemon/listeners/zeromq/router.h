/* One ROUTER socket: its options and rights, and the requests and replies that pass through it. */
#pragma once

#include "daemon/listeners/loop.h"
#include "daemon/listeners/zeromq/keys.h"

/* Bytes of large replies that libzmq has not yet written, in all and for each bucket of clients. */
typedef struct {
    _Atomic int64_t total, by_peer[PEER_BUCKETS];
} unread_replies;

typedef struct {
    engine *engine;
    watcher watcher;
    void *socket;
    char *endpoint; /* without its options */
    unsigned rights;
    const keys *curve; /* or NULL */
    bool has_file;
    int lock;
    bool may_have_input; /* its descriptor signals edges only, so it is asked again after any use */
    unread_replies *unread;
    buffer reply;  /* being made */
    buffer outbox; /* small replies go out a round at a time, so libzmq writes many in one call */
} router;

/* router.c: the socket. */

/* `text` is ENDPOINT[?rights=RIGHTS][&group=GROUP]. Close the router even if this fails. */
bool router_open(router *self, void *context, const char *text, const keys *curve, fault *why);
void router_unlink(router *self);
void router_close(router *self);

/* messages.c: its requests and replies. */

/* Handles one waiting request; false if there was none. */
bool router_serve_one(router *self);
void router_flush(router *self);
