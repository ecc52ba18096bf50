/* All the ZeroMQ sockets, as the event loop sees them. */
#include "daemon/listeners/zeromq/zeromq.h"

#include "daemon/listeners/zeromq/router.h"

#include <errno.h>
#include <stdlib.h>
#include <zmq.h>

enum { TURN = 128 }; /* requests from one socket before the others, and the store, get theirs */

typedef struct {
    loop *loop;
    void *context;
    keys *ring;
    watcher key_watcher;
    router routers[ENDPOINTS_MAX];
    int count;
    unread_replies unread;
} zeromq;

static int number_option(void *socket, int option) {
    int value = 0;
    while (zmq_getsockopt(socket, option, &value, &(size_t){sizeof value}) != 0 && errno == EINTR)
        continue;
    return value;
}

static bool has_input(void *socket) {
    return number_option(socket, ZMQ_EVENTS) & ZMQ_POLLIN;
}

static void on_requests(watcher *watcher, uint32_t events) {
    (void)events;
    ((router *)watcher->context)->stirred = true;
}

static void on_keys(watcher *watcher, uint32_t events) {
    zeromq *self = watcher->context;
    (void)events;
    while (has_input(keys_socket(self->ring)))
        if (!keys_answer(self->ring))
            runtime_event(engine_runtime(loop_engine(self->loop)), LEVEL_WARNING, "key_refused",
                          "a client's key is not in curve_clients_file");
}

static bool open_keys(zeromq *self, const listener_settings *settings, fault *why) {
    self->key_watcher = (watcher){on_keys, self};
    self->ring = keys_open(self->context, engine_runtime(loop_engine(self->loop)),
                           settings->curve_key_file, settings->curve_clients_file, why);
    if (!self->ring)
        return false;

    on_keys(&self->key_watcher, 0); /* which arms its descriptor */
    return loop_watch(self->loop, number_option(keys_socket(self->ring), ZMQ_FD), EPOLLIN,
                      &self->key_watcher, why);
}

static bool open_all(loop *loop, const listener_settings *settings, void **opened, buffer *label,
                     fault *why) {
    zeromq *self = *opened = allocate(sizeof *self);
    self->loop = loop;
    self->context = must_have(zmq_ctx_new());
    if (settings->curve_key_file && !open_keys(self, settings, why))
        return false;

    while (self->count < settings->listen.count) {
        router *next = &self->routers[self->count];
        *next = (router){
            .engine = loop_engine(loop), .unread = &self->unread, .watcher = {on_requests, next}};
        if (!router_open(next, self->context, settings->listen.items[self->count++], self->ring,
                         why) ||
            !loop_watch(loop, number_option(next->socket, ZMQ_FD), EPOLLIN, &next->watcher, why))
            return false;
        buffer_printf(label, "%s%s", label->length ? ", " : "", next->endpoint);
    }
    return true;
}

/* Using a socket can swallow its descriptor's signal, so each is asked once more. */
static bool flush(void *opened) {
    zeromq *self = opened;
    bool any = false;
    for (router *each = self->routers; each < self->routers + self->count; each++) {
        router_flush(each);
        each->stirred = each->stirred && has_input(each->socket);
        any = any || each->stirred;
    }
    return any;
}

static void serve(void *opened) {
    zeromq *self = opened;
    for (router *each = self->routers; each < self->routers + self->count; each++) {
        int served = 0;
        while (each->stirred && served < TURN && router_serve_one(each)) {
            loop_read_clock(self->loop);
            served++;
        }
        each->stirred = served > 0; /* a receive that finds nothing re-arms the descriptor */
    }
}

static void unlink_all(void *opened) {
    zeromq *self = opened;
    for (int i = 0; i < self->count; i++)
        router_unlink(&self->routers[i]);
}

static void close_all(void *opened) {
    zeromq *self = opened;
    for (int i = 0; i < self->count; i++)
        router_close(&self->routers[i]);
    keys_close(self->ring);

    while (zmq_ctx_term(self->context) != 0 && errno == EINTR)
        continue;
    free(self);
}

static bool reread(void *opened, const listener_settings *settings, fault *why) {
    zeromq *self = opened;
    if (!self->ring != !settings->curve_clients_file)
        return fail(why, PKSEED_BAD_REQUEST, "turning CURVE on or off needs a restart");
    return !self->ring || keys_reread(self->ring, settings->curve_clients_file, why);
}

static void settle(void *opened, bool keep) {
    zeromq *self = opened;
    if (self->ring)
        keys_settle(self->ring, keep);
}

const listener_kind zeromq_listener = {open_all,  flush,  serve, unlink_all,
                                       close_all, reread, settle};
