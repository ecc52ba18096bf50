/* One HTTP request and its reply. */
#include "daemon/listeners/http/server.h"
#include "daemon/listeners/http/tinyid.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define PLAIN_TEXT "text/plain; charset=utf-8"

enum { HEADER_BYTES = 8192, HEADER_VALUES = 100, LARGE_REPLY = 4096, UNREAD_TOTAL = 128 << 20 };

typedef struct {
    request request;
    client *from;
} http_request;

static enum MHD_Result send_reply(client *from, const char *type, const char *header,
                                  const char *value) {
    struct MHD_Response *response = must_have(MHD_create_response_from_buffer(
        from->reply.length, from->reply.data, MHD_RESPMEM_PERSISTENT));
    MHD_add_response_header(response, "Content-Type", type);
    MHD_add_response_header(response, "Cache-Control", "no-store");
    if (from->code != MHD_HTTP_OK) /* a message may quote the request */
        MHD_add_response_header(response, "X-Content-Type-Options", "nosniff");
    if (from->spare || engine_is_leaving(loop_engine(from->owner->loop)))
        MHD_add_response_header(response, "Connection", "close");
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

static const char *type_of(const client *from) {
    return from->route->kind == ROUTE_JSON ||
                   (from->route->kind == ROUTE_TINYID && !from->route->simple)
               ? "application/json"
               : PLAIN_TEXT;
}

static enum MHD_Result send_answer(client *from) {
    bool retry =
        from->code == MHD_HTTP_SERVICE_UNAVAILABLE || from->code == MHD_HTTP_TOO_MANY_REQUESTS;
    return send_reply(from, type_of(from), retry ? "Retry-After" : NULL, "1");
}

static void deliver(request *request, const result *result) {
    client *to = ((http_request *)request)->from;
    if (to->route->kind == ROUTE_JSON)
        result_add_json(result, request->args.tag, &to->reply);
    else if (to->route->kind == ROUTE_TINYID)
        tinyid_add_reply(to->route, result, &to->reply);
    else
        result_add_text(result, &to->reply);
    to->owner->unread += to->unread = to->reply.length;
    to->code = to->route->kind == ROUTE_TINYID ? MHD_HTTP_OK : status_http(result->status);
    to->answered = true;

    if (to->suspended) {
        MHD_resume_connection(to->connection);
        to->owner->spares_waiting -= to->spare;
        to->owner->stirred = true;
    }
    to->suspended = false;
}

static void release(request *request) {
    free(request);
}

static bool backed_up(const request *request) {
    return ((const http_request *)request)->from->owner->unread > UNREAD_TOTAL;
}

static request *begin_request(client *from) {
    static const channel via = {deliver, release, backed_up};
    http_request *own = must_have(malloc(sizeof *own));
    engine_begin(loop_engine(from->owner->loop), &own->request, &via);

    own->from = from;
    own->request.door = DOOR_HTTP;
    own->request.dialect = from->route->dialect;
    own->request.lenient = own->request.bare = from->route->kind == ROUTE_PLAIN;
    own->request.numeric = from->route->kind == ROUTE_TINYID;
    own->request.consecutive = from->route->segment;
    own->request.peer = (unsigned)((uintptr_t)from / sizeof *from % PEER_BUCKETS);
    own->request.unpadded = from->route->name_field && from->route->kind == ROUTE_PLAIN;
    return &own->request;
}

/* A refusal that HTTP has a closer status for than the protocol's error does. */
static enum MHD_Result turn_away(client *from, pkseed_status status, unsigned code,
                                 const char *message, const char *header, const char *value) {
    fault why;
    fault_set(&why, status, "%s", message);
    request_fail(begin_request(from), &why);

    from->code =
        from->route->kind == ROUTE_TINYID && code == MHD_HTTP_UNAUTHORIZED ? MHD_HTTP_OK : code;
    return send_reply(from, type_of(from), header, value);
}

static enum MHD_Result issue(client *from, const char *path, grant *granted) {
    http *owner = from->owner;
    if (from->spare && owner->spares_waiting >= SPARE_CONNECTIONS / 2)
        return turn_away(from, PKSEED_BUSY, MHD_HTTP_TOO_MANY_REQUESTS,
                         "there are more connections than http_connections", "Retry-After", "1");

    fault why;
    loop_read_clock(owner->loop);
    request *request = begin_request(from);
    if (!route_decode(from->route, path, from->connection, &from->body, &request->args, &why)) {
        request_fail(request, &why);
    } else {
        request->rights = granted->rights;
        request->grant = grant_hold(granted);
        request->lenient &= !granted->scopes; /* or its scope could be passed over */
        if (!(operations[request->args.op].traits & TRAIT_REPEATABLE))
            request->who = duplicate(granted->name);
        engine_submit(loop_engine(owner->loop), request);
    }
    if (from->answered)
        return send_answer(from);

    /* The reply can come only from this same thread, later, so suspending now is early enough. */
    from->suspended = true;
    owner->spares_waiting += from->spare;
    MHD_suspend_connection(from->connection);
    return MHD_YES;
}

/* Tinyid's clients send theirs as a parameter. */
static grant *find_grant(const client *from) {
    const tokens *all = loop_tokens(from->owner->loop);
    const char *given =
        tokens_guard(all)
            ? MHD_lookup_connection_value(from->connection, MHD_HEADER_KIND, "Authorization")
            : NULL;
    g_autofree char *parameter = from->route->kind == ROUTE_TINYID
                                     ? route_parameter(from->connection, &from->body, "token")
                                     : NULL;
    const char *token = given && strncasecmp(given, "Bearer ", 7) == 0 ? given + 7 : parameter;
    return tokens_find(all, token, token ? strlen(token) : 0);
}

static enum MHD_Result answer(client *from, const char *path, const char *method) {
    const engine *engine = loop_engine(from->owner->loop);
    route_kind kind = from->route->kind;
    bool head = text_equal(method, "HEAD");
    grant *granted = find_grant(from);
    if (!granted && kind != ROUTE_ALIVE && kind != ROUTE_READY)
        return turn_away(from, PKSEED_FORBIDDEN, MHD_HTTP_UNAUTHORIZED,
                         "the bearer token is missing or wrong", "WWW-Authenticate", "Bearer");
    if (kind == ROUTE_NONE)
        return turn_away(from, PKSEED_NOT_FOUND, MHD_HTTP_NOT_FOUND, "no such path", NULL, NULL);
    bool post = text_equal(method, "POST");
    if (kind == ROUTE_JSON ? !post
                           : !head && !text_equal(method, "GET") && !(post && from->route->dialect))
        return turn_away(from, PKSEED_BAD_REQUEST, MHD_HTTP_METHOD_NOT_ALLOWED,
                         kind == ROUTE_JSON ? "this path takes POST" : "this path takes GET",
                         "Allow",
                         kind == ROUTE_JSON     ? "POST"
                         : from->route->dialect ? "GET, HEAD, POST"
                                                : "GET, HEAD");

    if (kind == ROUTE_METRICS && grant_is_limited(granted))
        return turn_away(from, PKSEED_FORBIDDEN, MHD_HTTP_FORBIDDEN,
                         "the metrics cover every type, and this client is limited to some", NULL,
                         NULL);
    if (kind == ROUTE_METRICS) {
        engine_add_metrics(engine, &from->reply);
        from->code = MHD_HTTP_OK;
        return send_reply(from, "text/plain; version=0.0.4; charset=utf-8", NULL, NULL);
    }
    if (kind == ROUTE_READY && engine_not_ready(engine))
        return send_text(from, MHD_HTTP_SERVICE_UNAVAILABLE, "not ready\n");
    if (kind == ROUTE_READY || kind == ROUTE_ALIVE)
        return send_text(from, MHD_HTTP_OK, kind == ROUTE_READY ? "ready\n" : "alive\n");
    return head ? send_text(from, MHD_HTTP_OK, "") : issue(from, path, granted);
}

/* Within these limits the connection's memory always has room for the reply's headers. */
static enum MHD_Result begin(client *from, const char *path) {
    struct MHD_Connection *connection = from->connection;
    from->route = route_find(path);
    if (MHD_get_connection_info(connection, MHD_CONNECTION_INFO_REQUEST_HEADER_SIZE)->header_size >
            HEADER_BYTES ||
        MHD_get_connection_values(connection,
                                  MHD_HEADER_KIND | MHD_COOKIE_KIND | MHD_GET_ARGUMENT_KIND, NULL,
                                  NULL) > HEADER_VALUES)
        return turn_away(from, PKSEED_BAD_REQUEST, MHD_HTTP_REQUEST_HEADER_FIELDS_TOO_LARGE,
                         "over 8 KB of headers, or over 100 headers, cookies and parameters", NULL,
                         NULL);

    const char *length = MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "Content-Length");
    int64_t size;
    if (length && text_number(length, &size) && size > REQUEST_BYTES)
        return turn_away(from, PKSEED_BAD_REQUEST, 413, "the request is too large", NULL, NULL);
    return MHD_YES;
}

/* A request may name its whole URL, as to a proxy, and libmicrohttpd passes that on. */
static const char *path_in(const char *target) {
    const char *host = *target == '/' ? NULL : strstr(target, "://");
    return host ? strchrnul(host + strlen("://"), '/') : target;
}

enum MHD_Result exchange_advance(void *context, struct MHD_Connection *connection,
                                 const char *target, const char *method, const char *version,
                                 const char *upload, size_t *upload_size, void **state) {
    const char *path = path_in(target);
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

void exchange_end(void *context, struct MHD_Connection *connection, void **state,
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
    from->since_ms = self->runtime->now_ms;

    buffer_free(&from->body);
    if (from->reply.capacity > LARGE_REPLY)
        buffer_free(&from->reply);
    buffer_cut(&from->reply, 0);
}
