/* All the ZeroMQ sockets, as the event loop sees them. */
#include "daemon/listeners/zeromq/zeromq.h"

#include "daemon/listeners/zeromq/router.h"

#include <errno.h>
#include <stdlib.h>
#include <zmq.h>

/* From one socket, before the others and the store get their turn. */
enum { REQUESTS_A_TURN = 128 };

typedef struct {
    loop *loop;
    void *context;
    keys *curve; /* or NULL */
    watcher key_watcher;
    router routers[ENDPOINTS_MAX];
    int count;
    unread_replies unread;
} zeromq;

static int number_option(void *socket, int option) {
    int value = 0;
    size_t size = sizeof value;

    int status;
    do {
        status = zmq_getsockopt(socket, option, &value, &size);
    } while (status != 0 && errno == EINTR);

    return value;
}

static bool has_input(void *socket) {
    return number_option(socket, ZMQ_EVENTS) & ZMQ_POLLIN;
}

static void on_requests(watcher *watcher, uint32_t events) {
    router *woken = watcher->context;
    (void)events;

    woken->may_have_input = true;
}

static void on_keys(watcher *watcher, uint32_t events) {
    zeromq *self = watcher->context;
    runtime *runtime = engine_runtime(loop_engine(self->loop));
    (void)events;

    while (has_input(keys_socket(self->curve))) {
        bool admitted = keys_answer(self->curve);
        if (!admitted)
            runtime_event(runtime, LEVEL_WARNING, "key_refused",
                          "a client's key is not in curve_clients_file");
    }
}

static bool open_keys(zeromq *self, const listener_settings *settings, fault *why) {
    runtime *runtime = engine_runtime(loop_engine(self->loop));
    self->curve = keys_open(self->context, runtime, settings->curve_key_file,
                            settings->curve_clients_file, why);
    if (!self->curve)
        return false;

    self->key_watcher = (watcher){on_keys, self};
    on_keys(&self->key_watcher, 0); /* which arms its descriptor */

    int fd = number_option(keys_socket(self->curve), ZMQ_FD);
    return loop_watch(self->loop, fd, EPOLLIN, &self->key_watcher, why);
}

static bool add_router(zeromq *self, const char *endpoint, buffer *label, fault *why) {
    router *added = &self->routers[self->count];
    *added = (router){
        .engine = loop_engine(self->loop),
        .unread = &self->unread,
        .watcher = {on_requests, added},
    };
    self->count++; /* it is closed even if it fails to open */

    if (!router_open(added, self->context, endpoint, self->curve, why))
        return false;

    int fd = number_option(added->socket, ZMQ_FD);
    if (!loop_watch(self->loop, fd, EPOLLIN, &added->watcher, why))
        return false;

    if (label->length > 0)
        buffer_add_text(label, ", ");
    buffer_add_text(label, added->endpoint);

    return true;
}

static bool open_all(loop *loop, const listener_settings *settings, void **opened, buffer *label,
                     fault *why) {
    zeromq *self = allocate(sizeof *self);
    self->loop = loop;
    self->context = must_have(zmq_ctx_new());
    *opened = self;

    if (settings->curve_key_file) {
        if (!open_keys(self, settings, why))
            return false;
    }

    for (int i = 0; i < settings->listen.count; i++)
        if (!add_router(self, settings->listen.items[i], label, why))
            return false;

    return true;
}

/* Using a socket can swallow its descriptor's signal, so each is asked once more. */
static bool flush(void *opened) {
    zeromq *self = opened;
    bool any_input = false;

    for (router *each = self->routers; each < self->routers + self->count; each++) {
        router_flush(each);

        if (each->may_have_input)
            each->may_have_input = has_input(each->socket);
        if (each->may_have_input)
            any_input = true;
    }

    return any_input;
}

static void serve_router(zeromq *self, router *from) {
    int served = 0;
    while (served < REQUESTS_A_TURN) {
        if (!router_serve_one(from))
            break;

        loop_read_clock(self->loop);
        served++;
    }

    from->may_have_input = served > 0; /* a receive that finds nothing re-arms the descriptor */
}

static void serve(void *opened) {
    zeromq *self = opened;
    for (router *each = self->routers; each < self->routers + self->count; each++)
        if (each->may_have_input)
            serve_router(self, each);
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
    keys_close(self->curve);

    int status;
    do {
        status = zmq_ctx_term(self->context);
    } while (status != 0 && errno == EINTR);

    free(self);
}

static bool reread(void *opened, const listener_settings *settings, fault *why) {
    zeromq *self = opened;
    bool has_curve = self->curve != NULL;
    bool wants_curve = settings->curve_clients_file != NULL;

    if (has_curve != wants_curve)
        return fail(why, PKSEED_BAD_REQUEST, "turning CURVE on or off needs a restart");
    if (!has_curve)
        return true;

    return keys_reread(self->curve, settings->curve_clients_file, why);
}

static void settle(void *opened, bool keep) {
    zeromq *self = opened;
    if (self->curve)
        keys_settle(self->curve, keep);
}

const listener_kind zeromq_listener = {
    .open = open_all,
    .flush = flush,
    .serve = serve,
    .unlink = unlink_all,
    .close = close_all,
    .reread = reread,
    .settle = settle,
};
