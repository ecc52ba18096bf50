/* All the ZeroMQ sockets, as the event loop sees them. */
#include "daemon/listeners/zeromq/zeromq.h"

#include "common/base/clock.h"
#include "daemon/listeners/address.h"
#include "daemon/listeners/zeromq/server.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>
#include <utlist.h>

enum { ACCEPTS_A_TURN = 16, CHECK_MS = 250, HANDSHAKE_MS = 30000, LINGER_MS = 200 };

static void set_accepting(endpoint *self, bool accepting) {
    if (accepting == self->accepting)
        return;

    fault ignored;
    uint32_t events = accepting ? EPOLLIN : 0;
    if (loop_watch(self->owner->loop, self->socket, events, &self->arrivals, &ignored))
        self->accepting = accepting;
}

static void on_arrivals(watcher *watcher, uint32_t events) {
    endpoint *self = watcher->context;
    (void)events;

    for (int i = 0; i < ACCEPTS_A_TURN; i++) {
        int fd = accept4(self->socket, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
        if (fd < 0) {
            /* Any other error would wake us at once again, so `serve` tries after a pause. */
            set_accepting(self, errno == EAGAIN || errno == ECONNABORTED);
            return;
        }

        arrival_take(self, fd);
    }
}

static bool add_endpoint(zeromq *self, const char *text, buffer *label, fault *why) {
    endpoint *added = &self->endpoints[self->count];
    *added = (endpoint){.owner = self, .arrivals = {on_arrivals, added}, .accepting = true};
    self->count++; /* it is closed even if it fails to open */

    if (!endpoint_open(added, text, self->keys, why))
        return false;
    if (!loop_watch(self->loop, added->socket, EPOLLIN, &added->arrivals, why))
        return false;

    if (label->length > 0)
        buffer_add_text(label, ", ");
    buffer_add_text(label, added->address);

    return true;
}

/* A quarter of the descriptors is left for the other listeners. */
static int64_t most_connections(const listener_settings *settings) {
    int64_t descriptors = (sysconf(_SC_OPEN_MAX) - KEPT_DESCRIPTORS) / 4 * 3;
    return CLAMP(descriptors, 1, settings->zeromq_connections);
}

static bool open_all(loop *loop, const listener_settings *settings, void **opened, buffer *label,
                     fault *why) {
    zeromq *self = allocate(sizeof *self);
    self->loop = loop;
    self->engine = loop_engine(loop);
    self->runtime = engine_runtime(self->engine);
    self->connections =
        limits_add(&self->runtime->limits, "zeromq_connections", most_connections(settings));
    *opened = self;

    if (settings->curve_key_file) {
        self->keys = keys_open(settings->curve_key_file, settings->curve_clients_file, why);
        if (!self->keys)
            return false;
    }

    for (int i = 0; i < settings->listen.count; i++)
        if (!add_endpoint(self, settings->listen.items[i], label, why))
            return false;

    return true;
}

static bool flush(void *opened) {
    peers_flush(opened);
    return false;
}

static void cut_off_slow_handshakes(zeromq *self) {
    peer *each;
    peer *after;
    DL_FOREACH_SAFE (self->peers, each, after) {
        bool is_late = self->runtime->now_ms - each->opened_ms > HANDSHAKE_MS;
        if (is_late && each->wire.stage != AWAITS_MESSAGES)
            peer_close(each);
    }
}

static void serve(void *opened) {
    zeromq *self = opened;
    if (self->runtime->now_ms - self->checked_ms < CHECK_MS)
        return;

    self->checked_ms = self->runtime->now_ms;
    cut_off_slow_handshakes(self);
    limit_note_peak(self->connections, self->peer_count, self->checked_ms);

    for (int i = 0; i < self->count; i++)
        set_accepting(&self->endpoints[i], true);
}

static void unlink_all(void *opened) {
    zeromq *self = opened;
    for (int i = 0; i < self->count; i++)
        endpoint_unlink(&self->endpoints[i]);
}

static void send_last_replies(peer *to, int64_t until_ms) {
    while (to->unread > 0 && steady_ms() < until_ms) {
        poll(&(struct pollfd){.fd = to->socket, .events = POLLOUT}, 1, LINGER_MS / 10);
        peer_send(to);
    }
}

static void close_all(void *opened) {
    zeromq *self = opened;
    int64_t until_ms = steady_ms() + LINGER_MS;

    peers_flush(self);
    while (self->peers) {
        send_last_replies(self->peers, until_ms);
        peer_close(self->peers);
    }
    peers_flush(self); /* which frees them */

    for (int i = 0; i < self->count; i++)
        endpoint_close(&self->endpoints[i]);

    keys_close(self->keys);
    buffer_free(&self->reply);
    free(self);
}

static bool reread(void *opened, const listener_settings *settings, fault *why) {
    zeromq *self = opened;
    bool has_curve = self->keys != NULL;
    bool wants_curve = settings->curve_clients_file != NULL;

    if (has_curve != wants_curve)
        return fail(why, PKSEED_BAD_REQUEST, "turning CURVE on or off needs a restart");
    if (!has_curve)
        return true;

    return keys_reread(self->keys, settings->curve_clients_file, why);
}

static void settle(void *opened, bool keep) {
    zeromq *self = opened;
    if (self->keys)
        keys_settle(self->keys, keep);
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
