/* One HTTP request and its reply. */
#include "daemon/listeners/http/browsers.h"
#include "daemon/listeners/http/refusals.h"
#include "daemon/listeners/http/server.h"
#include "daemon/listeners/http/tinyid.h"

#include "common/protocol/openapi.h"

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

static const char *content_type(const route *route) {
    if (route->kind == ROUTE_JSON)
        return "application/json";
    if (route->kind == ROUTE_TINYID && !route->simple)
        return "application/json";

    return PLAIN_TEXT;
}

static enum MHD_Result send_answer(client *from) {
    const char *type = content_type(from->route);
    if (from->code == MHD_HTTP_SERVICE_UNAVAILABLE || from->code == MHD_HTTP_TOO_MANY_REQUESTS)
        return send_reply(from, type, "Retry-After", "1");

    return send_reply(from, type, NULL, NULL);
}

static void suspend(client *from) {
    MHD_suspend_connection(from->connection);
    from->suspended = true;

    if (from->spare)
        from->owner->spares_waiting++;
}

static void resume(client *from) {
    MHD_resume_connection(from->connection);
    from->suspended = false;
    from->owner->needs_run = true;

    if (from->spare)
        from->owner->spares_waiting--;
}

static void deliver(request *request, const result *result) {
    client *to = ((http_request *)request)->from;
    to->code = status_http(result->status);

    if (to->route->kind == ROUTE_JSON) {
        result_add_json(result, request->args.tag, &to->reply);
    } else if (to->route->kind == ROUTE_TINYID) {
        tinyid_add_reply(to->route, result, &to->reply);
        to->code = MHD_HTTP_OK; /* Tinyid tells of errors in the body alone */
    } else {
        result_add_text(result, &to->reply);
    }

    to->answered = true;
    to->unread = to->reply.length;
    to->owner->unread += to->unread;

    if (to->suspended)
        resume(to);
}

static void release(request *request) {
    free(request);
}

static bool backed_up(const request *request) {
    return ((const http_request *)request)->from->owner->unread > UNREAD_TOTAL;
}

static request *begin_request(client *from) {
    static const channel via = {deliver, release, backed_up};
    const route *route = from->route;
    bool plain = route->kind == ROUTE_PLAIN;

    http_request *own = must_have(malloc(sizeof *own));
    own->from = from;

    request *request = &own->request;
    engine_begin(loop_engine(from->owner->loop), request, &via);
    request->door = DOOR_HTTP;
    request->dialect = route->dialect;
    request->lenient = plain;
    request->bare = plain;
    request->unpadded = plain && route->name_field;
    request->numeric = route->kind == ROUTE_TINYID;
    request->consecutive = route->segment;

    /* A connection has no number, so its place in memory picks its bucket. */
    request->peer = (unsigned)((uintptr_t)from / sizeof *from % PEER_BUCKETS);

    return request;
}

/* It fails as a request does, so that it is counted and takes the route's form. */
static enum MHD_Result turn_away(client *from, const refusal *reason) {
    fault why;
    fault_set(&why, reason->status, "%s", reason->message);

    request *request = begin_request(from);
    request_fail(request, &why);

    from->code = reason->code;
    if (from->route->kind == ROUTE_TINYID && reason->code == MHD_HTTP_UNAUTHORIZED)
        from->code = MHD_HTTP_OK;

    return send_reply(from, content_type(from->route), reason->header, reason->value);
}

static void submit(client *from, const char *path, grant *granted) {
    loop_read_clock(from->owner->loop);
    request *request = begin_request(from);

    fault why;
    if (!route_decode(from->route, path, from->connection, &from->body, &request->args, &why)) {
        request_fail(request, &why);
        return;
    }

    request->rights = granted->rights;
    request->grant = grant_hold(granted);
    if (granted->scopes) /* or its scope could be passed over */
        request->lenient = false;
    if (!(operations[request->args.op].traits & TRAIT_REPEATABLE))
        request->who = duplicate(granted->name);

    engine_submit(loop_engine(from->owner->loop), request);
}

static enum MHD_Result issue(client *from, const char *path, grant *granted) {
    if (from->spare && from->owner->spares_waiting >= SPARE_CONNECTIONS / 2)
        return turn_away(from, &too_many_connections);

    submit(from, path, granted);
    if (from->answered)
        return send_answer(from);

    /* The reply can come only from this same thread, later, so suspending now is early enough. */
    suspend(from);
    return MHD_YES;
}

static const char *bearer_token(struct MHD_Connection *connection) {
    const char *header = MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "Authorization");
    if (!header || strncasecmp(header, "Bearer ", strlen("Bearer ")) != 0)
        return NULL;

    return header + strlen("Bearer ");
}

static grant *find_grant(const client *from) {
    const tokens *all = loop_tokens(from->owner->loop);
    if (!tokens_required(all))
        return tokens_find(all, NULL, 0);

    const char *token = bearer_token(from->connection);
    if (token)
        return tokens_find(all, token, strlen(token));
    if (from->route->kind != ROUTE_TINYID)
        return NULL;

    /* Tinyid's clients send theirs as a parameter. */
    g_autofree char *parameter = route_parameter(from->connection, &from->body, "token");
    if (!parameter)
        return NULL;

    return tokens_find(all, parameter, strlen(parameter));
}

static bool takes_method(const route *route, const char *method) {
    if (route->kind == ROUTE_JSON)
        return text_equal(method, "POST");
    if (text_equal(method, "GET") || text_equal(method, "HEAD"))
        return true;

    return route->dialect && text_equal(method, "POST");
}

static enum MHD_Result refuse_method(client *from) {
    refusal reason = {
        .status = PKSEED_BAD_REQUEST,
        .code = MHD_HTTP_METHOD_NOT_ALLOWED,
        .message = "this path takes GET",
        .header = "Allow",
        .value = "GET, HEAD",
    };

    if (from->route->kind == ROUTE_JSON) {
        reason.message = "this path takes POST";
        reason.value = "POST";
    } else if (from->route->dialect) {
        reason.value = "GET, HEAD, POST";
    }

    return turn_away(from, &reason);
}

static enum MHD_Result send_metrics(client *from, const grant *granted) {
    if (grant_is_limited(granted))
        return turn_away(from, &metrics_forbidden);

    engine_add_metrics(loop_engine(from->owner->loop), &from->reply);
    from->code = MHD_HTTP_OK;

    return send_reply(from, "text/plain; version=0.0.4; charset=utf-8", NULL, NULL);
}

/* It is large and never changes, so every connection is sent the same copy. */
static enum MHD_Result send_description(client *from) {
    http *server = from->owner;
    if (!server->description) {
        json_auto_t *description = openapi_describe();
        char *text = must_have(json_dumps(description, JSON_COMPACT));
        server->description =
            must_have(MHD_create_response_from_buffer(strlen(text), text, MHD_RESPMEM_MUST_FREE));

        MHD_add_response_header(server->description, "Content-Type", "application/json");
        MHD_add_response_header(server->description, "Cache-Control", "no-store");
        MHD_add_response_header(server->description, "Connection", "close");
    }

    return MHD_queue_response(from->connection, MHD_HTTP_OK, server->description);
}

static enum MHD_Result send_health(client *from) {
    if (from->route->kind == ROUTE_ALIVE)
        return send_text(from, MHD_HTTP_OK, "alive\n");
    if (engine_not_ready(loop_engine(from->owner->loop)))
        return send_text(from, MHD_HTTP_SERVICE_UNAVAILABLE, "not ready\n");

    return send_text(from, MHD_HTTP_OK, "ready\n");
}

/* A token is its own proof, since a browser never adds one by itself. NULL if all is well. */
static const refusal *browser_refusal(const client *from) {
    const http *server = from->owner;
    if (tokens_required(loop_tokens(server->loop)))
        return NULL;

    if (browser_is_unbidden(from->connection))
        return &unbidden_request;
    if (server->on_loopback && !browser_host_is_known(from->connection, server->hosts))
        return &unknown_host;

    return NULL;
}

static enum MHD_Result answer(client *from, const char *path, const char *method) {
    route_kind kind = from->route->kind;
    if (kind == ROUTE_ALIVE || kind == ROUTE_READY) { /* these need no token */
        if (!takes_method(from->route, method))
            return refuse_method(from);

        return send_health(from);
    }

    const refusal *reason = browser_refusal(from);
    if (reason)
        return turn_away(from, reason);

    grant *granted = find_grant(from);
    if (!granted)
        return turn_away(from, &wrong_token);
    if (kind == ROUTE_NONE)
        return turn_away(from, &no_such_path);
    if (!takes_method(from->route, method))
        return refuse_method(from);

    if (kind == ROUTE_DESCRIPTION)
        return send_description(from);
    if (kind == ROUTE_METRICS)
        return send_metrics(from, granted);
    if (text_equal(method, "HEAD")) /* it must not use up a value */
        return send_text(from, MHD_HTTP_OK, "");

    return issue(from, path, granted);
}

/* Within these limits the connection's memory always has room for the reply's headers. */
static bool headers_fit(struct MHD_Connection *connection) {
    const union MHD_ConnectionInfo *about =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_REQUEST_HEADER_SIZE);
    if (about->header_size > HEADER_BYTES)
        return false;

    int count = MHD_get_connection_values(
        connection, MHD_HEADER_KIND | MHD_COOKIE_KIND | MHD_GET_ARGUMENT_KIND, NULL, NULL);
    return count <= HEADER_VALUES;
}

static bool announces_large_body(struct MHD_Connection *connection) {
    const char *length = MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "Content-Length");
    if (!length)
        return false;

    int64_t size;
    if (!text_number(length, &size))
        return false;

    return size > REQUEST_BYTES;
}

static enum MHD_Result take_headers(client *from, const char *path) {
    from->route = route_find(path);
    from->is_sending = true;

    if (!headers_fit(from->connection))
        return turn_away(from, &headers_too_large);
    if (announces_large_body(from->connection))
        return turn_away(from, &body_too_large);

    return MHD_YES;
}

/* The library takes no reply in the middle of a body, so one that is too large is read to its end,
 * and only counted. */
static enum MHD_Result take_body(client *from, const char *upload, size_t *upload_size) {
    from->body_size += *upload_size;
    if (from->body_size <= REQUEST_BYTES)
        buffer_add(&from->body, upload, *upload_size);

    *upload_size = 0;
    return MHD_YES;
}

/* A request may name its whole URL, as to a proxy, and libmicrohttpd passes that on. */
static const char *path_in(const char *target) {
    if (*target == '/')
        return target;

    const char *scheme_end = strstr(target, "://");
    if (!scheme_end)
        return target;

    return strchrnul(scheme_end + strlen("://"), '/');
}

/* The library calls this with the headers, with each piece of the body, at the body's end, and once
 * more if the connection was suspended. */
enum MHD_Result exchange_advance(void *context, struct MHD_Connection *connection,
                                 const char *target, const char *method, const char *version,
                                 const char *upload, size_t *upload_size, void **state) {
    const char *path = path_in(target);
    (void)context;
    (void)version;

    if (!*state) {
        const union MHD_ConnectionInfo *about =
            MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT);
        *state = about->socket_context;
        return take_headers(*state, path);
    }

    client *from = *state;
    if (*upload_size > 0)
        return take_body(from, upload, upload_size);

    from->is_sending = false;
    if (from->body_size > REQUEST_BYTES)
        return turn_away(from, &body_too_large);
    if (from->answered)
        return send_answer(from);

    return answer(from, path, method);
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
    from->body_size = 0;
    from->since_ms = self->runtime->now_ms;

    buffer_free(&from->body);
    if (from->reply.capacity > LARGE_REPLY)
        buffer_free(&from->reply);
    buffer_cut(&from->reply, 0);
}
