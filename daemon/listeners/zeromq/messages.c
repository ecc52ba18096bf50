/* The requests that come in over ZeroMQ, and their replies. */
#include "daemon/listeners/zeromq/server.h"

#include <stdlib.h>
#include <string.h>

/* A larger reply leaves at once. Smaller ones wait for the turn's end, to share a system call. */
enum { LARGE_REPLY = 64 * 1024 };

typedef struct {
    request request;
    peer *from;

    /* The frames that go before its reply. */
    int frames;
    uint16_t sizes[ENVELOPE_FRAMES];
    char envelope[];
} zeromq_request;

/* If its connection has gone, a reply's values are simply skipped. */
static void deliver(request *request, const result *result) {
    const zeromq_request *own = (zeromq_request *)request;
    peer *to = own->from;
    if (to->socket < 0)
        return;

    const char *frame = own->envelope;
    for (int i = 0; i < own->frames; i++) {
        zmtp_write(&to->wire, (zmtp_frame){frame, own->sizes[i], .more = true});
        frame += own->sizes[i];
    }

    buffer *reply = &to->owner->reply;
    buffer_cut(reply, 0);
    result_add_json(result, request->args.tag, reply);
    zmtp_write(&to->wire, (zmtp_frame){reply->data, reply->length, .more = false});

    if (reply->length > LARGE_REPLY) {
        buffer_free(reply);
        peer_send(to);
    }

    peer_schedule(to);
}

static void release(request *request) {
    peer_release(((zeromq_request *)request)->from);
    free(request);
}

static bool backed_up(const request *request) {
    return peer_is_backed_up(((const zeromq_request *)request)->from);
}

static const channel zeromq_channel = {deliver, release, backed_up};

static void add_to_envelope(envelope *head, zmtp_frame frame) {
    if (head->closed) {
        head->has_extra = true;
        return;
    }

    head->closed = frame.size == 0;
    if (head->frames == ENVELOPE_FRAMES || frame.size > ENVELOPE_BYTES - head->bytes.length) {
        head->overflowed = true;
        return;
    }

    buffer_add(&head->bytes, frame.bytes, frame.size);
    head->sizes[head->frames] = (uint16_t)frame.size;
    head->frames++;
}

static void clear_envelope(envelope *head) {
    *head = (envelope){.bytes = head->bytes};
    buffer_cut(&head->bytes, 0);
}

/* One that was never closed is no envelope, and does not go back. */
static bool can_be_answered(const envelope *head) {
    return !head->closed || !head->overflowed;
}

static bool has_one_body(const envelope *head) {
    if (head->closed)
        return !head->has_extra;

    return head->frames == 0 && !head->overflowed;
}

static request *begin_request(peer *from) {
    const envelope *head = &from->envelope;
    zeromq_request *own = must_have(malloc(sizeof *own + head->bytes.length));
    own->from = peer_hold(from);
    own->frames = head->closed ? head->frames : 0;
    memcpy(own->sizes, head->sizes, sizeof own->sizes);
    memcpy(own->envelope, buffer_text(&head->bytes), head->bytes.length);

    engine_begin(from->owner->engine, &own->request, &zeromq_channel);
    own->request.peer = from->bucket;

    return &own->request;
}

/* The key is looked up each time, since a reload may have changed or withdrawn it. */
static void set_rights(const peer *from, request *request) {
    const endpoint *through = from->through;
    if (!through->keys) {
        request->rights = through->rights;
        return;
    }

    grant *granted = keys_find(through->keys, from->wire.curve.client_key);
    request->grant = grant_hold(granted);
    request->rights = granted ? through->rights & granted->rights : 0;
}

static void identify(const peer *from, request *request) {
    if (request->grant)
        request->who = duplicate(request->grant->name);
    else if (from->through->keys)
        request->who = duplicate("a withdrawn key");
    else if (from->user == NO_USER)
        request->who = duplicate("loopback");
    else
        request->user = from->user;
}

static void handle(peer *from, zmtp_frame body) {
    request *request = begin_request(from);
    if (!has_one_body(&from->envelope)) {
        request_fail(request, &(fault){PKSEED_BAD_REQUEST, "a request is one frame"});
        return;
    }

    fault why;
    if (!arguments_decode(&request->args, body.bytes, body.size, NULL, &why)) {
        request_fail(request, &why);
        return;
    }

    set_rights(from, request);
    if (!(operations[request->args.op].traits & TRAIT_REPEATABLE))
        identify(from, request);

    engine_submit(from->owner->engine, request);
}

void messages_take_frame(peer *from, zmtp_frame frame) {
    if (frame.more) {
        add_to_envelope(&from->envelope, frame);
        return;
    }

    from->has_asked = true;
    if (can_be_answered(&from->envelope))
        handle(from, frame);

    clear_envelope(&from->envelope);
    loop_read_clock(from->owner->loop);
}
