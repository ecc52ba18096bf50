/* Commands that the engine answers, at once or later. */
#include "daemon/listeners/redis/session.h"

#include <stdlib.h>
#include <utlist.h>

static void add_runs(const result *result, buffer *out) {
    for (const run *each = result->runs; each < result->runs + result->run_count; each++) {
        for (int64_t i = 0; i < each->count; i++) {
            char value[PKSEED_VALUE_SIZE];
            size_t length = shape_print(result->shape, each->first + i, value);
            resp_add_bytes(out, value, length);
        }
    }
}

/* A result has its values as runs, or else already printed in its body. */
static void add_values(const result *result, buffer *out) {
    int64_t count = (int64_t)json_array_size(json_object_get(result->body, "ids"));
    for (size_t i = 0; i < result->run_count; i++)
        count += result->runs[i].count;
    resp_add_number(out, '*', count);

    if (result->run_count > 0) {
        add_runs(result, out);
        return;
    }

    for (int64_t i = 0; i < count; i++) {
        char room[PKSEED_VALUE_SIZE];
        const char *value = result_value(result, i, room);
        resp_add_text(out, value);
    }
}

static void add_refusal(const result *result, buffer *out) {
    resp_add_error(out, pkseed_status_name(result->status), "%s", result->message);
}

static void add_last_issued(const result *result, buffer *out) {
    const run *last = &result->runs[result->run_count - 1];
    resp_add_number(out, ':', last->first + (last->count - 1));
}

static void add_each_issued(const result *result, buffer *out) {
    for (const run *each = result->runs; each < result->runs + result->run_count; each++)
        for (int64_t i = 0; i < each->count; i++)
            resp_add_number(out, ':', each->first + i);
}

static void add_last_or_null(const result *result, int version, buffer *out) {
    const char *last = get_text(result->body, "last", NULL);

    if (last)
        resp_add_text(out, last);
    else
        resp_add_null(out, version);
}

/* An EXISTS is answered by its first refusal, or else by its last key. */
static void count_key(session *to, const result *result, buffer *out) {
    if (to->exists.failed)
        return;

    if (result->status) {
        add_refusal(result, out);
        to->exists.failed = true;
        return;
    }

    if (get_text(result->body, "last", NULL))
        to->exists.found++;

    to->exists.left--;
    if (to->exists.left == 0)
        resp_add_number(out, ':', to->exists.found);
}

/* Consecutive numbers may still come as several runs. */
static void add_block(const result *result, buffer *out) {
    int64_t count = 0;
    for (size_t i = 0; i < result->run_count; i++)
        count += result->runs[i].count;

    resp_add_number(out, '*', 2);
    resp_add_number(out, ':', result->runs[0].first);
    resp_add_number(out, ':', count);
}

/* A SET to the value that the counter has fails too. Or two clients that GET, add 1 and SET would
 * both take that number. */
static void add_set_outcome(const result *result, buffer *out) {
    if (get_flag(result->body, "started") || get_flag(result->body, "raised"))
        buffer_add_text(out, "+OK\r\n");
    else
        resp_add_error(out, "CONFLICT",
                       "the counter has reached that value, and nothing lowers a counter. Use "
                       "SETNX, or leave the initial value out");
}

void redis_refuse_timeout(buffer *out) {
    resp_add_error(
        out, "FORBIDDEN",
        "a counter never expires, since its numbers would repeat. Put a date in the key, "
        "as in order:20250131, and no minute or second; or leave the timeout out");
}

static void add_expiry_outcome(const result *result, buffer *out) {
    if (get_text(result->body, "last", NULL))
        redis_refuse_timeout(out);
    else
        resp_add_number(out, ':', 0);
}

static void keep_number(session *to, const result *result) {
    if (!result->status)
        text_number(get_text(result->body, "last", ""), &to->script.number);
}

static void write_result(session *to, reply_form form, const result *result, buffer *out) {
    if (form == AS_EXISTS)
        count_key(to, result, out);
    else if (form == AS_SCRIPT_NUMBER)
        keep_number(to, result);
    else if (result->status)
        add_refusal(result, out);
    else if (form == AS_SCRIPT_STEP)
        to->script.step_succeeded = true;
    else if (form == AS_INTEGER)
        add_last_issued(result, out);
    else if (form == AS_EACH_INTEGER)
        add_each_issued(result, out);
    else if (form == AS_VALUES)
        add_values(result, out);
    else if (form == AS_BLOCK)
        add_block(result, out);
    else if (form == AS_STARTED)
        resp_add_number(out, ':', get_flag(result->body, "started"));
    else if (form == AS_SET)
        add_set_outcome(result, out);
    else if (form == AS_EXPIRY)
        add_expiry_outcome(result, out);
    else if (form == AS_SET_IF_NEW && get_flag(result->body, "started"))
        buffer_add_text(out, "+OK\r\n");
    else
        add_last_or_null(result, to->version, out);
}

static void deliver(request *request, const result *result) {
    redis_request *own = (redis_request *)request;
    session *to = own->from;
    if (!to)
        return;

    if (own->slot) {
        write_result(to, own->form, result, &own->slot->text);
        own->slot->done = true;
        session_schedule(to);
    } else {
        write_result(to, own->form, result, session_reply(to));
        to->in_hand.copies_run = (size_t)request->copies_served;
    }

    DL_DELETE(to->waiting, own);
    own->from = NULL;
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

    redis_request *own = port->spare;
    port->spare = NULL;
    if (!own)
        own = must_have(malloc(sizeof *own));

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

void redis_submit(request *request) {
    redis_request *own = (redis_request *)request;
    session *from = own->from;

    engine_submit(own->port->engine, request);

    /* If it has been answered it is gone, and all that still wait have their slots. */
    if (!from->waiting)
        return;

    redis_request *last = from->waiting->prev;
    if (last->slot)
        return;

    last->slot = session_add_slot(from);
    last->request.copies = 0; /* they are run by themselves meanwhile */
}
