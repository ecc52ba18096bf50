/* The Redis port's socket, and its turn in the loop. */
#include "daemon/listeners/redis/redis.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>
#include <utlist.h>

#include "daemon/listeners/address.h"
#include "daemon/listeners/redis/session.h"

enum { ACCEPTS_A_TURN = 64, CHECK_MS = 250, AUTHENTICATE_MS = 10000 };

static void set_accepting(redis *self, bool accepting) {
    if (accepting == self->accepting)
        return;

    fault ignored;
    uint32_t events = accepting ? EPOLLIN : 0;
    if (loop_watch(self->loop, self->socket, events, &self->arrivals, &ignored))
        self->accepting = accepting;
}

static void take_connection(redis *self, int fd) {
    static const char full[] = "-ERR max number of clients reached\r\n";

    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    setsockopt(fd, SOL_SOCKET, SO_KEEPALIVE, &(int){1}, sizeof(int));
    setsockopt(fd, IPPROTO_TCP, TCP_KEEPIDLE, &(int){300}, sizeof(int));

    if (self->session_count < self->connections->most && address_leaves_room(fd)) {
        connection_open(self, fd);
    } else {
        send(fd, full, strlen(full), MSG_DONTWAIT);
        close(fd);
    }

    limit_note_peak(self->connections, self->session_count, self->runtime->now_ms);
}

static void on_arrivals(watcher *watcher, uint32_t events) {
    redis *self = watcher->context;
    (void)events;

    for (int i = 0; i < ACCEPTS_A_TURN; i++) {
        int fd = accept4(self->socket, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
        if (fd < 0) {
            /* Any other error would wake us at once again, so `serve` tries after a pause. */
            set_accepting(self, errno == EAGAIN || errno == ECONNABORTED);
            return;
        }

        take_connection(self, fd);
    }
}

static int bind_port(redis *self, const listener_settings *settings, fault *why) {
    if (strchr(settings->redis, '/')) {
        int fd = address_bind_ipc(settings->redis, settings->redis_group, &self->lock, why);
        if (fd >= 0)
            self->path = duplicate(settings->redis);
        return fd;
    }

    if (tokens_required(loop_tokens(self->loop)) || settings->http_open)
        return address_bind_tcp(settings->redis, NULL, why);

    const char *exposed = "the Redis port there needs tokens_file or http_token_file, or http_open "
                          "= yes to do without";
    return address_bind_tcp(settings->redis, exposed, why);
}

static bool open_redis(loop *loop, const listener_settings *settings, void **opened, buffer *label,
                       fault *why) {
    if (!settings->redis)
        return true;

    redis *self = allocate(sizeof *self);
    self->loop = loop;
    self->engine = loop_engine(loop);
    self->runtime = engine_runtime(self->engine);
    self->lock = -1;
    self->arrivals = (watcher){on_arrivals, self};
    self->accepting = true;
    self->connections =
        limits_add(&self->runtime->limits, "redis_connections", settings->redis_connections);
    expiry_open(self);
    *opened = self;

    self->socket = bind_port(self, settings, why);
    if (self->socket < 0)
        return false;

    buffer_printf(label, " and redis://%s", settings->redis);
    return loop_watch(loop, self->socket, EPOLLIN, &self->arrivals, why);
}

/* One whose token has been withdrawn may stay, to give another. */
static void cut_off_unauthenticated(redis *self) {
    session *each;
    DL_FOREACH (self->sessions, each) {
        if (each->grant || each->token.length > 0)
            continue;

        if (self->runtime->now_ms - each->opened_ms > AUTHENTICATE_MS) {
            each->broken = true;
            session_schedule(each);
        }
    }
}

static void serve(void *opened) {
    redis *self = opened;

    if (self->runtime->now_ms - self->checked_ms >= CHECK_MS) {
        self->checked_ms = self->runtime->now_ms;
        cut_off_unauthenticated(self);
        limit_note_peak(self->connections, self->session_count, self->checked_ms);
        set_accepting(self, true);
    }

    /* Those that are scheduled from here on wait for the next turn. */
    session *each = self->scheduled;
    self->scheduled = NULL;

    while (each) {
        session *next = each->next_scheduled;
        each->is_scheduled = false;
        connection_serve(each);
        each = next;
    }
}

static bool has_work(void *opened) {
    const redis *self = opened;
    return self->scheduled != NULL;
}

static void unlink_socket(void *opened) {
    redis *self = opened;
    if (self->path)
        unlink(self->path);

    free(self->path);
    self->path = NULL;
}

static void close_redis(void *opened) {
    redis *self = opened;
    if (self->socket >= 0)
        serve(self); /* sends the last replies */
    while (self->sessions)
        connection_close(self->sessions);

    unlink_socket(self);
    if (self->socket >= 0)
        close(self->socket);
    if (self->lock >= 0)
        close(self->lock);

    expiry_close(self);
    free(self->spare);
    free(self);
}

const listener_kind redis_listener = {
    .open = open_redis,
    .flush = has_work,
    .serve = serve,
    .unlink = unlink_socket,
    .close = close_redis,
};
