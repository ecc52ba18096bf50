#include "daemon/listeners/zeromq.h"

#include "common/clock.h"
#include "daemon/listeners/router.h"

#include <errno.h>
#include <stdlib.h>
#include <zmq.h>

enum { TURN = 128 }; /* requests from one socket before the others, and the store, get theirs */

struct zeromq {
    engine *core;
    void *context;
    keys *ring;
    router routers[LISTENERS_MAX];
    int count;
    buffer label;
    unread_replies unread;
};

zeromq *zeromq_open(engine *core, const settings *all, fault *why) {
    zeromq *self = allocate(sizeof *self);
    self->core = core;
    self->context = must_have(zmq_ctx_new());
    bool opened =
        !all->curve_key_file ||
        (self->ring = keys_open(self->context, all->curve_key_file, all->curve_clients_file, why));
    while (opened && self->count < all->listen.count) {
        router *next = &self->routers[self->count];
        next->unread = &self->unread;
        opened =
            router_open(next, self->context, all->listen.items[self->count++], self->ring, why);
        buffer_printf(&self->label, "%s%s", self->label.length ? ", " : "", next->endpoint);
    }
    if (opened)
        return self;
    zeromq_close(self);
    return NULL;
}

const char *zeromq_label(const zeromq *self) {
    return buffer_text(&self->label);
}

static int number_option(void *socket, int option) {
    int value = 0;
    while (zmq_getsockopt(socket, option, &value, &(size_t){sizeof value}) != 0 && errno == EINTR)
        continue;
    return value;
}

static bool has_input(void *socket) {
    return number_option(socket, ZMQ_EVENTS) & ZMQ_POLLIN;
}

nfds_t zeromq_watch(zeromq *self, struct pollfd *watched) {
    nfds_t count = 0;
    for (int i = 0; i < self->count; i++)
        watched[count++] =
            (struct pollfd){number_option(self->routers[i].socket, ZMQ_FD), POLLIN, 0};
    if (self->ring)
        watched[count++] =
            (struct pollfd){number_option(keys_socket(self->ring), ZMQ_FD), POLLIN, 0};
    return count;
}

bool zeromq_flush(zeromq *self) {
    bool any = false;
    for (router *each = self->routers; each < self->routers + self->count; each++) {
        router_flush(each);
        each->stirred = each->stirred && has_input(each->socket);
        any = any || each->stirred;
    }
    return any;
}

void zeromq_serve(zeromq *self, const struct pollfd *watched) {
    for (int i = 0; i < self->count; i++) {
        router *each = &self->routers[i];
        if (!each->stirred && !watched[i].revents)
            continue;
        int served = 0;
        while (served < TURN && router_serve_one(each, self->core)) {
            engine_set_time(self->core, wall_ms(), steady_us());
            served++;
        }
        each->stirred = served > 0; /* a receive that finds nothing re-arms the descriptor */
    }
    while (self->ring && has_input(keys_socket(self->ring)))
        if (!keys_answer(self->ring))
            engine_event(self->core, LEVEL_WARNING, "key_refused",
                         "a client's key is not in curve_clients_file");
}

void zeromq_unlink(zeromq *self) {
    for (int i = 0; self && i < self->count; i++)
        router_unlink(&self->routers[i]);
}

void zeromq_close(zeromq *self) {
    if (!self)
        return;
    for (int i = 0; i < self->count; i++)
        router_close(&self->routers[i]);
    keys_close(self->ring);
    while (zmq_ctx_term(self->context) != 0 && errno == EINTR)
        continue;
    buffer_free(&self->label);
    free(self);
}
