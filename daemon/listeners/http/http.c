/* HTTP's connections. We accept them ourselves: at its own limit, libmicrohttpd stops listening. */
#include "daemon/listeners/http/http.h"

#include "daemon/listeners/address.h"
#include "daemon/listeners/http/browsers.h"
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
    LINGER_MS = 5000,
    CHECK_MS = 250,
    ACCEPTS_A_TURN = 64,
};

static client *add_client(http *self, struct MHD_Connection *connection) {
    client *added = allocate(sizeof *added);
    added->owner = self;
    added->connection = connection;
    added->since_ms = self->runtime->now_ms;
    added->spare = self->client_count >= self->connections->most;

    if (self->certificate)
        added->certificate = certificate_present(self->certificate, connection);

    if (added->spare) {
        DL_APPEND(self->spares, added);
        self->spare_count++;
    } else {
        DL_APPEND(self->clients, added);
        self->client_count++;
    }

    limit_note_peak(self->connections, self->client_count, self->runtime->now_ms);
    return added;
}

static int socket_of(const client *each) {
    return MHD_get_connection_info(each->connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
}

static void remove_client(http *self, client *TAKEN gone) {
    if (gone->is_sending && !gone->cut_off)
        lingering_add(&self->lingering, self->loop, socket_of(gone), self->runtime->now_ms);

    if (gone->spare) {
        DL_DELETE(self->spares, gone);
        self->spare_count--;
    } else {
        DL_DELETE(self->clients, gone);
        self->client_count--;
    }

    certificate_release(gone->certificate);
    buffer_free(&gone->body);
    buffer_free(&gone->reply);
    free(gone);
}

static void on_connection(void *context, struct MHD_Connection *connection, void **state,
                          enum MHD_ConnectionNotificationCode code) {
    if (code == MHD_CONNECTION_NOTIFY_STARTED)
        *state = add_client(context, connection);
    else
        remove_client(context, *state);
}

/* A NUL would end the path early, and so name another counter. It becomes a control character,
 * which is refused. */
static size_t on_escapes(void *context, struct MHD_Connection *connection, char *text) {
    (void)context;
    (void)connection;

    size_t size = MHD_http_unescape(text);
    for (size_t i = 0; i < size; i++)
        if (text[i] == '\0')
            text[i] = '\1';

    return size;
}

static bool is_full(const http *self) {
    return self->client_count >= self->connections->most && self->spare_count >= SPARE_CONNECTIONS;
}

static void set_accepting(http *self, bool accepting) {
    if (accepting == self->accepting)
        return;

    fault ignored;
    uint32_t events = accepting ? EPOLLIN : 0;
    if (loop_watch(self->loop, self->socket, events, &self->arrivals, &ignored))
        self->accepting = accepting;
}

static void on_arrivals(watcher *watcher, uint32_t events) {
    http *self = watcher->context;
    (void)events;

    for (int i = 0; i < ACCEPTS_A_TURN && !is_full(self); i++) {
        struct sockaddr_storage peer;
        socklen_t size = sizeof peer;
        int fd =
            accept4(self->socket, (struct sockaddr *)&peer, &size, SOCK_NONBLOCK | SOCK_CLOEXEC);
        if (fd < 0) {
            /* Any other error would wake us at once again, so `serve` tries after a pause. */
            set_accepting(self, errno == EAGAIN || errno == ECONNABORTED);
            return;
        }

        if (address_leaves_room(fd)) /* it closes the descriptor if it fails */
            MHD_add_connection(self->daemon, fd, (struct sockaddr *)&peer, size);
        else
            close(fd);

        self->needs_run = true;
    }

    set_accepting(self, !is_full(self));
}

static void on_traffic(watcher *watcher, uint32_t events) {
    http *self = watcher->context;
    (void)events;

    self->needs_run = true;
}

static http *http_new(loop *loop, const listener_settings *settings) {
    http *self = allocate(sizeof *self);
    self->loop = loop;
    self->runtime = engine_runtime(loop_engine(loop));
    self->arrivals = (watcher){on_arrivals, self};
    self->traffic = (watcher){on_traffic, self};
    self->accepting = true;
    self->idle_ms = settings->http_idle_seconds * 1000;
    self->hosts = browser_read_hosts(&settings->http_hosts);

    self->connections =
        limits_add(&self->runtime->limits, "http_connections", settings->http_connections);

    return self;
}

static int bind_port(const loop *loop, const listener_settings *settings, fault *why) {
    if (tokens_required(loop_tokens(loop)) || settings->http_open)
        return address_bind_tcp(settings->http, NULL, why);

    const char *exposed =
        "HTTP there needs tokens_file or http_token_file, or http_open = yes to do without";
    return address_bind_tcp(settings->http, exposed, why);
}

static struct MHD_Daemon *start_library(http *self) {
    static const struct MHD_OptionItem no_options[] = {{MHD_OPTION_END, 0, NULL}};

    unsigned flags =
        MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME | MHD_USE_TURBO | MHD_USE_NO_LISTEN_SOCKET;
    const struct MHD_OptionItem *tls_options = no_options;
    if (self->certificate) {
        flags |= MHD_USE_TLS;
        tls_options = certificate_options;
    }

    /* Above what we let in, so that the library never reaches it. */
    unsigned most_connections = (unsigned)self->connections->most + 2 * SPARE_CONNECTIONS;

    // clang-format off
    return MHD_start_daemon(flags, 0, NULL, NULL, exchange_advance, self,
                            MHD_OPTION_CONNECTION_LIMIT, most_connections,
                            MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)CONNECTION_BYTES,
                            MHD_OPTION_NOTIFY_COMPLETED, exchange_end, self,
                            MHD_OPTION_NOTIFY_CONNECTION, on_connection, self,
                            MHD_OPTION_UNESCAPE_CALLBACK, on_escapes, NULL,
                            MHD_OPTION_ARRAY, tls_options,
                            MHD_OPTION_END);
    // clang-format on
}

static bool open_http(loop *loop, const listener_settings *settings, void **opened, buffer *label,
                      fault *why) {
    if (!settings->http)
        return true;

    http *self = http_new(loop, settings);
    *opened = self;

    self->socket = bind_port(loop, settings, why);
    if (self->socket < 0)
        return false;
    self->on_loopback = address_is_loopback(self->socket);

    if (settings->http_cert_file) {
        self->certificate =
            certificate_read(settings->http_cert_file, settings->http_key_file, why);
        if (!self->certificate)
            return false;
    }

    self->daemon = start_library(self);
    if (!self->daemon)
        return fail(why, PKSEED_UNAVAILABLE, "cannot start HTTP on %.200s", settings->http);

    const char *scheme = self->certificate ? "https" : "http";
    buffer_printf(label, " and %s://%s", scheme, settings->http);

    int traffic = MHD_get_daemon_info(self->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd;
    if (!loop_watch(loop, traffic, EPOLLIN, &self->traffic, why))
        return false;

    return loop_watch(loop, self->socket, EPOLLIN, &self->arrivals, why);
}

static bool flush(void *opened) {
    http *self = opened;

    MHD_UNSIGNED_LONG_LONG wait_ms;
    enum MHD_Result has_deadline = MHD_get_timeout(self->daemon, &wait_ms);
    if (has_deadline == MHD_YES && wait_ms == 0)
        self->needs_run = true;

    return self->needs_run;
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
static int64_t silence_ms(const client *each) {
    struct tcp_info about = {0};
    getsockopt(socket_of(each), IPPROTO_TCP, TCP_INFO, &about, &(socklen_t){sizeof about});

    int64_t since_answer_ms = each->owner->runtime->now_ms - each->since_ms;
    return MAX(about.tcpi_last_data_recv, since_answer_ms);
}

static void cut_off_silent_spares(const http *self) {
    client *each;
    DL_FOREACH (self->spares, each) {
        if (each->suspended || each->answered || each->cut_off)
            continue;

        if (silence_ms(each) > SPARE_SILENCE_MS)
            cut_off(each);
    }
}

static void serve(void *opened) {
    http *self = opened;
    bool runs = self->needs_run;
    bool check_due = self->runtime->now_ms - self->checked_ms >= CHECK_MS;

    self->needs_run = false;
    if (runs)
        MHD_run(self->daemon);

    if (check_due) {
        self->checked_ms = self->runtime->now_ms;
        limit_note_peak(self->connections, self->client_count, self->checked_ms);
        cut_off_slow(self, self->clients);
        cut_off_slow(self, self->spares);
        lingering_end(&self->lingering, self->checked_ms - LINGER_MS);
    }

    if (!self->accepting && (runs || check_due)) {
        set_accepting(self, !is_full(self));
        if (is_full(self))
            cut_off_silent_spares(self);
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
    if (self->description)
        MHD_destroy_response(self->description);

    lingering_end(&self->lingering, INT64_MAX);
    certificate_release(self->certificate);
    g_strfreev(self->hosts);
    free(self);
}

static bool reread(void *opened, const listener_settings *settings, fault *why) {
    http *self = opened;
    bool has_tls = self->certificate != NULL;
    bool wants_tls = settings->http_cert_file != NULL;

    if (has_tls != wants_tls)
        return fail(why, PKSEED_BAD_REQUEST, "turning HTTPS on or off needs a restart");
    if (!has_tls)
        return true;

    self->reread = certificate_read(settings->http_cert_file, settings->http_key_file, why);
    return self->reread != NULL;
}

static void settle(void *opened, bool keep) {
    http *self = opened;

    if (keep) {
        certificate_release(self->certificate);
        self->certificate = self->reread;
    } else {
        certificate_release(self->reread);
    }

    self->reread = NULL;
}

const listener_kind http_listener = {
    .open = open_http,
    .flush = flush,
    .serve = serve,
    .close = close_http,
    .reread = reread,
    .settle = settle,
};
