/* Commands that the engine answers, at once or later. */
#include "daemon/listeners/redis/session.h"

#include <stdlib.h>
#include <utlist.h>

static void add_values(const result *result, buffer *out) {
    int64_t count = (int64_t)json_array_size(json_object_get(result->body, "ids"));
    for (size_t i = 0; i < result->run_count; i++)
        count += result->runs[i].count;

    char value[PKSEED_VALUE_SIZE];
    resp_add_number(out, '*', count);
    for (const run *each = result->runs; each < result->runs + result->run_count; each++)
        for (int64_t i = 0; i < each->count; i++)
            resp_add_bytes(out, value, shape_print(result->shape, each->first + i, value));
    for (int64_t i = 0; result->run_count == 0 && i < count; i++)
        resp_add_text(out, result_value(result, i, value));
}

/* The keys of one EXISTS are asked about one by one, and have one reply. */
static void count_key(session *to, const result *result, buffer *out) {
    to->keys_found += to->keys_found >= 0 && get_text(result->body, "last", NULL);
    if (result->status && to->keys_found >= 0) {
        resp_add_error(out, pkseed_status_name(result->status), "%s", result->message);
        to->keys_found = -1;
    }
    if (--to->keys_left == 0 && to->keys_found >= 0)
        resp_add_number(out, ':', to->keys_found);
}

static void write_result(session *to, reply_form form, const result *result, buffer *out) {
    if (form == AS_EXISTS)
        count_key(to, result, out);
    else if (result->status)
        resp_add_error(out, pkseed_status_name(result->status), "%s", result->message);
    else if (form == AS_INTEGER)
        resp_add_number(out, ':',
                        result->runs[result->run_count - 1].first +
                            (result->runs[result->run_count - 1].count - 1));
    else if (form == AS_VALUES)
        add_values(result, out);
    else if (form == AS_STARTED)
        resp_add_number(out, ':', get_flag(result->body, "started"));
    else if (form == AS_SET && get_flag(result->body, "started"))
        buffer_add_text(out, "+OK\r\n");
    else if (get_text(result->body, "last", NULL))
        resp_add_text(out, get_text(result->body, "last", NULL));
    else
        resp_add_null(out, to->version);
}

static void deliver(request *request, const result *result) {
    redis_request *own = (redis_request *)request;
    session *to = own->from;
    if (!to)
        return;

    write_result(to, own->form, result, own->slot ? &own->slot->text : session_reply(to));
    DL_DELETE(to->waiting, own);
    own->from = NULL;
    if (own->slot) {
        own->slot->done = true;
        session_stir(to);
    }
}

static void release(request *request) {
    redis_request *own = (redis_request *)request;
    if (own->port->spare)
        free(own);
    else
        own->port->spare = own;
}

request *redis_begin(session *from, operation_id op, reply_form form) {
    static const channel via = {deliver, release, NULL};
    redis *port = from->port;
    redis_request *own = port->spare ? port->spare : must_have(malloc(sizeof *own));
    port->spare = NULL;
    own->port = port;
    own->from = from;
    own->slot = NULL;
    own->form = form;
    DL_APPEND(from->waiting, own);

    request *request = &own->request;
    engine_begin(port->engine, request, &via);
    arguments_begin(&request->args, op);
    request->rights = from->grant->rights & RIGHT_ISSUE;
    request->grant = grant_hold(from->grant);
    request->peer = (unsigned)(from->id % PEER_BUCKETS);
    request->door = DOOR_REDIS;
    request->bare = true;
    return request;
}

void redis_submit(request *request, const fault *refusal) {
    redis_request *own = (redis_request *)request;
    session *from = own->from;

    if (refusal)
        request_fail(request, refusal);
    else
        engine_submit(own->port->engine, request);

    /* It is still the last of those that wait, unless it has been answered. */
    if (!from->waiting || from->waiting->prev->slot)
        return;

    slot *place = from->waiting->prev->slot = allocate(sizeof *place);
    DL_APPEND(from->slots, place);
    from->slot_count++;
}
