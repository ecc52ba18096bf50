#include "daemon/listeners/http.h"

#include "common/clock.h"
#include "common/lines.h"
#include "daemon/listeners/address.h"
#include "daemon/listeners/routes.h"
#include "daemon/operations/alerts.h"
#include "daemon/operations/status.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <utlist.h>

#define PLAIN_TEXT "text/plain; charset=utf-8"

enum { HEADER_BYTES = 8192, TOKEN_SHORTEST = 16, LARGE_REPLY = 4096, UNREAD_TOTAL = 128 << 20 };

/* One connection, and the request that it is on. */
typedef struct client client;
struct client {
    client *prev, *next;
    http *owner;
    struct MHD_Connection *connection;
    int64_t since_ms; /* when it connected or was last answered */
    bool suspended, answered;
    const route *way;
    unsigned code;
    buffer body, reply;
    size_t unread;
};

typedef struct {
    request asked;
    client *from;
} http_request;

struct http {
    engine *core;
    struct MHD_Daemon *daemon;
    char *token;
    int64_t idle_ms, checked_ms;
    client *clients;
    size_t unread;
    bool resumed;
};

static enum MHD_Result send_reply(client *from, const char *type, const char *header,
                                  const char *value) {
    struct MHD_Response *response = must_have(MHD_create_response_from_buffer(
        from->reply.length, from->reply.data, MHD_RESPMEM_PERSISTENT));
    MHD_add_response_header(response, "Content-Type", type);
    MHD_add_response_header(response, "Cache-Control", "no-store");
    if (from->code != MHD_HTTP_OK) /* a message may quote the request */
        MHD_add_response_header(response, "X-Content-Type-Options", "nosniff");
    if (header)
        MHD_add_response_header(response, header, value);
    enum MHD_Result queued = MHD_queue_response(from->connection, from->code, response);
    MHD_destroy_response(response);
    return queued;
}

static enum MHD_Result send_text(client *from, unsigned code, const char *text) {
    from->code = code;
    buffer_add_text(&from->reply, text);
    return send_reply(from, PLAIN_TEXT, NULL, NULL);
}

static enum MHD_Result send_answer(client *from) {
    bool retry =
        from->code == MHD_HTTP_SERVICE_UNAVAILABLE || from->code == MHD_HTTP_TOO_MANY_REQUESTS;
    return send_reply(from, from->way->kind == ROUTE_JSON ? "application/json" : PLAIN_TEXT,
                      retry ? "Retry-After" : NULL, "1");
}

static void deliver(request *r, pkseed_status status, buffer *reply) {
    client *to = ((http_request *)r)->from;
    buffer_add(&to->reply, reply->data, reply->length);
    to->owner->unread += to->unread = reply->length;
    to->code = status_http(status);
    to->answered = true;
    if (to->suspended) {
        MHD_resume_connection(to->connection);
        to->owner->resumed = true;
    }
    to->suspended = false;
}

static void release(request *r) {
    free(r);
}

static bool backed_up(const request *r) {
    return ((const http_request *)r)->from->owner->unread > UNREAD_TOTAL;
}

static const channel http_channel = {deliver, release, backed_up};

static request *new_request(client *from) {
    http_request *own = must_have(malloc(sizeof *own));
    *own = (http_request){{.via = &http_channel,
                           .rights = RIGHT_ISSUE,
                           .peer = (unsigned)((uintptr_t)from / sizeof *from % PEER_BUCKETS),
                           .plain = from->way->kind != ROUTE_JSON,
                           .unpadded = from->way->name_field && from->way->kind == ROUTE_PLAIN},
                          from};
    return &own->asked;
}

/* A refusal that HTTP has a closer status for than the protocol's error does. */
static enum MHD_Result turn_away(client *from, pkseed_status status, unsigned code,
                                 const char *message, const char *header, const char *value) {
    request_reject(from->owner->core, new_request(from), status, message);
    from->code = code;
    return send_reply(from, from->way->kind == ROUTE_JSON ? "application/json" : PLAIN_TEXT, header,
                      value);
}

static enum MHD_Result issue(client *from, const char *path) {
    engine *core = from->owner->core;
    request *r = new_request(from);
    fault why;
    engine_set_time(core, wall_ms(), steady_us());
    json_t *args = route_request(from->way, path, from->connection, &from->body, &why);
    if (!args) {
        request_reject(core, r, why.status, why.message);
    } else if (request_accept(core, r, args)) {
        if (r->op == OP_CODE_CLAIM)
            r->who = duplicate("http");
        request_run(core, r);
    }
    if (from->answered)
        return send_answer(from);
    /* The reply can come only from this same thread, later, so suspending now is early enough. */
    from->suspended = true;
    MHD_suspend_connection(from->connection);
    return MHD_YES;
}

/* Takes the same time wherever the two differ. */
static bool has_token(const client *from) {
    const char *token = from->owner->token;
    if (!token || from->way->kind == ROUTE_ALIVE || from->way->kind == ROUTE_READY)
        return true;
    const char *given =
        MHD_lookup_connection_value(from->connection, MHD_HEADER_KIND, "Authorization");
    if (!given || strncasecmp(given, "Bearer ", 7) != 0 || strlen(given + 7) != strlen(token))
        return false;
    int difference = 0;
    for (size_t i = 0; token[i]; i++)
        difference |= token[i] ^ given[7 + i];
    return difference == 0;
}

static enum MHD_Result answer(client *from, const char *path, const char *method) {
    route_kind kind = from->way->kind;
    const char *allowed = kind == ROUTE_JSON ? "POST" : "GET, HEAD";
    bool head = text_equal(method, "HEAD");
    if (!has_token(from))
        return turn_away(from, PKSEED_FORBIDDEN, MHD_HTTP_UNAUTHORIZED,
                         "the bearer token is missing or wrong", "WWW-Authenticate", "Bearer");
    if (kind == ROUTE_NONE)
        return turn_away(from, PKSEED_NOT_FOUND, MHD_HTTP_NOT_FOUND, "no such path", NULL, NULL);
    if (kind == ROUTE_JSON ? !text_equal(method, "POST") : !head && !text_equal(method, "GET"))
        return turn_away(from, PKSEED_BAD_REQUEST, MHD_HTTP_METHOD_NOT_ALLOWED,
                         kind == ROUTE_JSON ? "this path takes POST" : "this path takes GET",
                         "Allow", allowed);
    if (kind == ROUTE_METRICS) {
        status_metrics(from->owner->core, &from->reply);
        from->code = MHD_HTTP_OK;
        return send_reply(from, "text/plain; version=0.0.4; charset=utf-8", NULL, NULL);
    }
    if (kind == ROUTE_READY && alerts_not_ready(from->owner->core))
        return send_text(from, MHD_HTTP_SERVICE_UNAVAILABLE, "not ready\n");
    if (kind == ROUTE_READY || kind == ROUTE_ALIVE)
        return send_text(from, MHD_HTTP_OK, kind == ROUTE_READY ? "ready\n" : "alive\n");
    return head ? send_text(from, MHD_HTTP_OK, "") : issue(from, path);
}

static enum MHD_Result begin(client *from, const char *path) {
    const char *length =
        MHD_lookup_connection_value(from->connection, MHD_HEADER_KIND, "Content-Length");
    int64_t size;
    from->way = route_find(path);
    if (length && text_number(length, &size) && size > REQUEST_BYTES)
        return turn_away(from, PKSEED_BAD_REQUEST, 413, "the request is too large", NULL, NULL);
    return MHD_YES;
}

static enum MHD_Result on_request(void *context, struct MHD_Connection *connection,
                                  const char *path, const char *method, const char *version,
                                  const char *upload, size_t *upload_size, void **state) {
    (void)context;
    (void)version;
    if (!*state) {
        *state =
            MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
        return begin(*state, path);
    }
    client *from = *state;
    if (*upload_size == 0)
        return from->answered ? send_answer(from) : answer(from, path, method);
    if (from->body.length + *upload_size > REQUEST_BYTES)
        return MHD_NO;
    buffer_add(&from->body, upload, *upload_size);
    *upload_size = 0;
    return MHD_YES;
}

static void on_completed(void *context, struct MHD_Connection *connection, void **state,
                         enum MHD_RequestTerminationCode code) {
    http *self = context;
    client *from = *state;
    (void)connection;
    (void)code;
    if (!from)
        return;
    self->unread -= from->unread;
    from->unread = 0;
    from->answered = false;
    from->since_ms = self->core->now_ms;
    buffer_free(&from->body);
    if (from->reply.capacity > LARGE_REPLY)
        buffer_free(&from->reply);
    buffer_cut(&from->reply, 0);
}

static void on_connection(void *context, struct MHD_Connection *connection, void **state,
                          enum MHD_ConnectionNotificationCode code) {
    http *self = context;
    client *from = *state;
    if (code == MHD_CONNECTION_NOTIFY_STARTED) {
        *state = from = allocate(sizeof *from);
        *from = (client){.owner = self, .connection = connection, .since_ms = self->core->now_ms};
        DL_APPEND(self->clients, from);
        return;
    }
    DL_DELETE(self->clients, from);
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

http *http_open(engine *core, const settings *all, fault *why) {
    http *self = allocate(sizeof *self);
    self->core = core;
    self->idle_ms = all->http_idle_seconds * 1000;
    const char *exposed = "HTTP there needs http_token_file, or http_open = yes to do without";
    int fd = -1;
    if (all->http_token_file && (self->token = lines_read_secret(all->http_token_file, why)) &&
        strlen(self->token) < TOKEN_SHORTEST)
        fault_set(why, PKSEED_BAD_REQUEST, "the token must have %d characters or more",
                  TOKEN_SHORTEST);
    else if (self->token || !all->http_token_file)
        fd = address_bind_tcp(all->http, self->token || all->http_open ? NULL : exposed, why);
    if (fd >= 0) {
        self->daemon = MHD_start_daemon(
            MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME | MHD_USE_TURBO, 0, NULL, NULL, on_request,
            self, MHD_OPTION_LISTEN_SOCKET, fd, MHD_OPTION_CONNECTION_LIMIT,
            (unsigned)all->http_connections, MHD_OPTION_CONNECTION_MEMORY_LIMIT,
            (size_t)HEADER_BYTES, MHD_OPTION_NOTIFY_COMPLETED, on_completed, self,
            MHD_OPTION_NOTIFY_CONNECTION, on_connection, self, MHD_OPTION_UNESCAPE_CALLBACK,
            on_escapes, NULL, MHD_OPTION_END);
        if (self->daemon)
            return self;
        fault_set(why, PKSEED_UNAVAILABLE, "cannot start HTTP on %.200s", all->http);
    }
    http_close(self);
    return NULL;
}

int http_fd(const http *self) {
    return MHD_get_daemon_info(self->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd;
}

static bool has_work(http *self) {
    MHD_UNSIGNED_LONG_LONG ms;
    return self->resumed || (MHD_get_timeout(self->daemon, &ms) == MHD_YES && ms == 0);
}

int http_timeout(http *self, int timeout_ms) {
    return has_work(self) ? 0 : timeout_ms;
}

/* One limit covers idling, a slow request and a slow read: the library's own starts afresh with
 * every byte. */
static void cut_off_slow(http *self) {
    client *each;
    self->checked_ms = self->core->now_ms;
    DL_FOREACH (self->clients, each) {
        if (each->suspended)
            each->since_ms = self->checked_ms;
        else if (self->checked_ms - each->since_ms > self->idle_ms)
            shutdown(MHD_get_connection_info(each->connection, MHD_CONNECTION_INFO_CONNECTION_FD)
                         ->connect_fd,
                     SHUT_RDWR);
    }
}

void http_serve(http *self, bool readable) {
    if (readable || has_work(self)) {
        self->resumed = false;
        MHD_run(self->daemon);
    }
    if (self->core->now_ms - self->checked_ms >= 500)
        cut_off_slow(self);
}

void http_close(http *self) {
    if (!self)
        return;
    if (self->daemon) {
        MHD_run(self->daemon); /* sends the last replies, and takes resumed connections back */
        MHD_stop_daemon(self->daemon);
    }
    free(self->token);
    free(self);
}
