/* HTTP's connections. We accept them ourselves: at its own limit, libmicrohttpd stops listening. */
#include "daemon/listeners/http/http.h"

#include "daemon/listeners/address.h"
#include "daemon/listeners/http/server.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <utlist.h>

enum {
    /* Half of it is for reading, and the rest holds a copy of the cookies, a record for each
     * header, and the reply's own headers. */
    CONNECTION_BYTES = 32 * 1024,

    SPARE_SILENCE_MS = 500,
    ACCEPTS_A_TURN = 64,
};

static void on_connection(void *context, struct MHD_Connection *connection, void **state,
                          enum MHD_ConnectionNotificationCode code) {
    http *self = context;
    client *from = *state;
    if (code == MHD_CONNECTION_NOTIFY_STARTED) {
        *state = from = allocate(sizeof *from);
        *from = (client){.owner = self,
                         .connection = connection,
                         .since_ms = self->runtime->now_ms,
                         .spare = self->client_count >= self->connections->most};
        if (self->certificate)
            from->certificate = certificate_present(self->certificate, connection);
    }

    int change = code == MHD_CONNECTION_NOTIFY_STARTED ? 1 : -1;
    client **list = from->spare ? &self->spares : &self->clients;
    self->spare_count += from->spare ? change : 0;
    self->client_count += from->spare ? 0 : change;
    if (code == MHD_CONNECTION_NOTIFY_STARTED) {
        DL_APPEND(*list, from);
        limit_note_peak(self->connections, self->client_count, self->runtime->now_ms);
        return;
    }

    DL_DELETE(*list, from);
    certificate_release(from->certificate);
    buffer_free(&from->body);
    buffer_free(&from->reply);
    free(from);
}

/* A NUL would end the path early, and so name another counter. This one is refused instead. */
static size_t on_escapes(void *context, struct MHD_Connection *connection, char *text) {
    (void)context;
    (void)connection;
    size_t size = MHD_http_unescape(text);
    for (char *at = text; (at = memchr(at, '\0', size - (size_t)(at - text)));)
        *at = '\1';
    return size;
}

static bool is_full(const http *self) {
    return self->client_count >= self->connections->most && self->spare_count >= SPARE_CONNECTIONS;
}

static void set_accepting(http *self, bool accepting) {
    fault ignored;
    if (accepting != self->accepting &&
        loop_watch(self->loop, self->socket, accepting ? EPOLLIN : 0, &self->door, &ignored))
        self->accepting = accepting;
}

static void on_door(watcher *watcher, uint32_t events) {
    http *self = watcher->context;
    (void)events;
    for (int i = 0; i < ACCEPTS_A_TURN && !is_full(self); i++) {
        struct sockaddr_storage peer;
        socklen_t size = sizeof peer;
        int fd =
            accept4(self->socket, (struct sockaddr *)&peer, &size, SOCK_NONBLOCK | SOCK_CLOEXEC);
        if (fd < 0) {
            set_accepting(self,
                          errno == EAGAIN || errno == ECONNABORTED); /* else try again shortly */
            return;
        }

        if (address_leaves_room(fd)) /* it closes the descriptor if it fails */
            MHD_add_connection(self->daemon, fd, (struct sockaddr *)&peer, size);
        else
            close(fd);
        self->stirred = true;
    }
    set_accepting(self, !is_full(self));
}

static void on_traffic(watcher *watcher, uint32_t events) {
    (void)events;
    ((http *)watcher->context)->stirred = true;
}

static bool open_http(loop *loop, const listener_settings *settings, void **opened, buffer *label,
                      fault *why) {
    if (!settings->http)
        return true;

    http *self = *opened = allocate(sizeof *self);
    *self = (http){loop,
                   engine_runtime(loop_engine(loop)),
                   .socket = -1,
                   .door = {on_door, self},
                   .traffic = {on_traffic, self},
                   .accepting = true,
                   .idle_ms = settings->http_idle_seconds * 1000};
    self->connections =
        limits_add(&self->runtime->limits, "http_connections", settings->http_connections);

    const char *exposed =
        "HTTP there needs tokens_file or http_token_file, or http_open = yes to do without";
    self->socket = address_bind_tcp(
        settings->http, tokens_guard(loop_tokens(loop)) || settings->http_open ? NULL : exposed,
        why);
    if (self->socket < 0 || (settings->http_cert_file &&
                             !(self->certificate = certificate_read(settings->http_cert_file,
                                                                    settings->http_key_file, why))))
        return false;

    static const struct MHD_OptionItem no_options[] = {{MHD_OPTION_END, 0, NULL}};
    self->daemon = MHD_start_daemon(
        (self->certificate ? MHD_USE_TLS : 0) | MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME |
            MHD_USE_TURBO | MHD_USE_NO_LISTEN_SOCKET,
        0, NULL, NULL, exchange_advance, self, MHD_OPTION_CONNECTION_LIMIT,
        (unsigned)settings->http_connections + 2 * SPARE_CONNECTIONS,
        MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)CONNECTION_BYTES, MHD_OPTION_NOTIFY_COMPLETED,
        exchange_end, self, MHD_OPTION_NOTIFY_CONNECTION, on_connection, self,
        MHD_OPTION_UNESCAPE_CALLBACK, on_escapes, NULL, MHD_OPTION_ARRAY,
        self->certificate ? certificate_options : no_options, MHD_OPTION_END);
    if (!self->daemon)
        return fail(why, PKSEED_UNAVAILABLE, "cannot start HTTP on %.200s", settings->http);

    buffer_printf(label, " and http%s://%s", self->certificate ? "s" : "", settings->http);
    int traffic = MHD_get_daemon_info(self->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd;
    return loop_watch(loop, traffic, EPOLLIN, &self->traffic, why) &&
           loop_watch(loop, self->socket, EPOLLIN, &self->door, why);
}

static bool has_work(void *opened) {
    http *self = opened;
    MHD_UNSIGNED_LONG_LONG ms;
    self->stirred |= MHD_get_timeout(self->daemon, &ms) == MHD_YES && ms == 0;
    return self->stirred;
}

static int socket_of(const client *each) {
    return MHD_get_connection_info(each->connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
}

static void cut_off(client *each) {
    each->cut_off = true;
    shutdown(socket_of(each), SHUT_RDWR);
}

/* One limit covers idling, a slow request and a slow read: the library's own starts afresh with
 * every byte. */
static void cut_off_slow(const http *self, client *list) {
    client *each;
    DL_FOREACH (list, each) {
        if (each->suspended)
            each->since_ms = self->checked_ms;
        else if (self->checked_ms - each->since_ms > self->idle_ms)
            cut_off(each);
    }
}

/* The kernel's count of silence includes the time that a connection spent in the backlog. */
static void make_room(const http *self) {
    client *each;
    DL_FOREACH (self->spares, each) {
        struct tcp_info about = {0};
        if (each->suspended || each->answered || each->cut_off)
            continue;

        getsockopt(socket_of(each), IPPROTO_TCP, TCP_INFO, &about, &(socklen_t){sizeof about});
        if (about.tcpi_last_data_recv > SPARE_SILENCE_MS ||
            self->runtime->now_ms - each->since_ms > SPARE_SILENCE_MS)
            cut_off(each);
    }
}

static void serve(void *opened) {
    http *self = opened;
    bool stirred = self->stirred, due = self->runtime->now_ms - self->checked_ms >= 250;
    self->stirred = false;
    if (stirred)
        MHD_run(self->daemon);

    if (due) {
        self->checked_ms = self->runtime->now_ms;
        limit_note_peak(self->connections, self->client_count, self->checked_ms);
        cut_off_slow(self, self->clients);
        cut_off_slow(self, self->spares);
    }
    if (!self->accepting && (stirred || due)) {
        set_accepting(self, !is_full(self));
        if (is_full(self))
            make_room(self);
    }
}

static void close_http(void *opened) {
    http *self = opened;
    if (self->daemon) {
        MHD_run(self->daemon); /* sends the last replies, and takes resumed connections back */
        MHD_stop_daemon(self->daemon);
    }

    if (self->socket >= 0)
        close(self->socket);

    certificate_release(self->certificate);
    free(self);
}

static bool reread(void *opened, const listener_settings *settings, fault *why) {
    http *self = opened;
    if (!self->certificate != !settings->http_cert_file)
        return fail(why, PKSEED_BAD_REQUEST, "turning HTTPS on or off needs a restart");

    return !self->certificate || (self->reread = certificate_read(settings->http_cert_file,
                                                                  settings->http_key_file, why));
}

static void settle(void *opened, bool keep) {
    http *self = opened;
    certificate_release(keep ? self->certificate : self->reread);
    if (keep)
        self->certificate = self->reread;
    self->reread = NULL;
}

const listener_kind http_listener = {open_http, has_work, serve, NULL, close_http, reread, settle};
