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
    fault ignored;
    if (accepting != self->accepting &&
        loop_watch(self->loop, self->socket, accepting ? EPOLLIN : 0, &self->door, &ignored))
        self->accepting = accepting;
}

static void on_door(watcher *watcher, uint32_t events) {
    static const char full[] = "-ERR max number of clients reached\r\n";
    redis *self = watcher->context;
    (void)events;

    for (int i = 0; i < ACCEPTS_A_TURN; i++) {
        int fd = accept4(self->socket, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
        if (fd < 0) {
            set_accepting(self,
                          errno == EAGAIN || errno == ECONNABORTED); /* else try again shortly */
            return;
        }

        setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
        setsockopt(fd, SOL_SOCKET, SO_KEEPALIVE, &(int){1}, sizeof(int));
        setsockopt(fd, IPPROTO_TCP, TCP_KEEPIDLE, &(int){300}, sizeof(int));
        if (self->session_count < self->connections->most && address_leaves_room(fd)) {
            session_open(self, fd);
        } else {
            send(fd, full, strlen(full), MSG_DONTWAIT);
            close(fd);
        }
        limit_note_peak(self->connections, self->session_count, self->runtime->now_ms);
    }
}

static bool open_redis(loop *loop, const listener_settings *settings, void **opened, buffer *label,
                       fault *why) {
    if (!settings->redis)
        return true;

    redis *self = *opened = allocate(sizeof *self);
    self->loop = loop;
    self->engine = loop_engine(loop);
    self->runtime = engine_runtime(self->engine);
    self->lock = -1;
    self->door = (watcher){on_door, self};
    self->accepting = true;
    self->connections =
        limits_add(&self->runtime->limits, "redis_connections", settings->redis_connections);

    bool is_file = strchr(settings->redis, '/');
    const char *exposed = "the Redis port there needs tokens_file or http_token_file, or http_open "
                          "= yes to do without";
    self->socket =
        is_file ? address_bind_ipc(settings->redis, settings->redis_group, &self->lock, why)
                : address_bind_tcp(
                      settings->redis,
                      tokens_guard(loop_tokens(loop)) || settings->http_open ? NULL : exposed, why);
    if (self->socket < 0)
        return false;

    self->path = is_file ? duplicate(settings->redis) : NULL;
    buffer_printf(label, " and redis://%s", settings->redis);
    return loop_watch(loop, self->socket, EPOLLIN, &self->door, why);
}

static void check_sessions(redis *self) {
    session *each, *after;
    self->checked_ms = self->runtime->now_ms;
    DL_FOREACH_SAFE (self->sessions, each, after) {
        if (!each->grant && !each->token.length &&
            self->checked_ms - each->opened_ms > AUTHENTICATE_MS) {
            each->broken = true;
            session_stir(each);
        }
    }

    limit_note_peak(self->connections, self->session_count, self->checked_ms);
    set_accepting(self, true);
}

static void serve(void *opened) {
    redis *self = opened;
    if (self->runtime->now_ms - self->checked_ms >= CHECK_MS)
        check_sessions(self);

    session *each = self->stirred;
    self->stirred = NULL;
    for (session *next; each; each = next) {
        next = each->next_stirred;
        each->is_stirred = false;
        session_serve(each);
    }
}

static bool has_work(void *opened) {
    return ((redis *)opened)->stirred != NULL;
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
        session_close(self->sessions);

    unlink_socket(self);
    if (self->socket >= 0)
        close(self->socket);
    if (self->lock >= 0)
        close(self->lock);
    free(self->spare);
    free(self);
}

const listener_kind redis_listener = {open_redis,           has_work, serve, unlink_socket,
                                      .close = close_redis, NULL,     NULL};
