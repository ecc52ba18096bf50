#include "daemon/listeners/zeromq/router.h"

#include "daemon/listeners/address.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zmq.h>

enum {
    ROUTING_BYTES = 1024,     /* of the client's own frames */
    ENVELOPE_FRAMES = 1 + 16, /* with its routing ID first */
    ENVELOPE_BYTES = 255 + ROUTING_BYTES,
    FRAME_BYTES =
        32 << 20, /* libzmq hangs up on more, so this is well past what we refuse politely */
    REQUESTS_QUEUED = 256,
    REPLIES_QUEUED = 20000,
    LARGE_REPLY = 512,
    UNREAD_BY_PEER = 16 << 20,
    UNREAD_TOTAL = 128 << 20,
    LINGER_MS = 200,
};

typedef struct {
    request request;
    router *from;
    int frames;
    uint16_t sizes[ENVELOPE_FRAMES];
    char envelope[];
} zeromq_request;

static bool read_options(router *self, char *options, const char **group, fault *why) {
    while (options) {
        char *value = strsep(&options, "&");
        const char *name = strsep(&value, "=");
        if (value && text_equal(name, "group") && text_starts(self->endpoint, "ipc://"))
            *group = value;
        else if (!value || !text_equal(name, "rights"))
            return fail(why, PKSEED_BAD_REQUEST,
                        "listen: unknown option '%.40s'; known are rights=, and group= for ipc://",
                        name);
        else if (!rights_parse(value, &self->rights, why))
            return false;
    }
    return true;
}

static int bind_endpoint(router *self, const char *group, fault *why) {
    const char *address = self->endpoint + strlen("ipc://");
    if (text_starts(self->endpoint, "ipc://")) {
        int fd = address_bind_ipc(address, group, &self->lock, why);
        self->has_file = fd >= 0;
        return fd;
    }
    if (!self->curve && self->rights & RIGHT_ADMIN) {
        fault_set(why, PKSEED_BAD_REQUEST, "listen: tcp:// cannot administer without CURVE");
        return -1;
    }

    return address_bind_tcp(
        address,
        self->curve ? NULL : "tcp:// there needs CURVE (curve_key_file, curve_clients_file)", why);
}

static void set_number(void *socket, int option, int value) {
    zmq_setsockopt(socket, option, &value, sizeof value);
}

bool router_open(router *self, void *context, const char *text, const keys *ring, fault *why) {
    const char *group = NULL;
    char *options = self->endpoint = duplicate(text);
    bool tcp = text_starts(text, "tcp://");
    strsep(&options, "?");
    self->lock = -1;
    self->curve = tcp ? ring : NULL;
    self->rights = tcp && !ring ? RIGHT_ISSUE | RIGHT_READ : RIGHTS_ALL;
    if (!tcp && !text_starts(text, "ipc://"))
        return fail(why, PKSEED_BAD_REQUEST,
                    "listen: '%.200s' is not ipc://PATH or tcp://HOST:PORT", text);

    int fd = read_options(self, options, &group, why) ? bind_endpoint(self, group, why) : -1;
    if (fd < 0)
        return false;

    self->socket = must_have(zmq_socket(context, ZMQ_ROUTER));
    self->stirred = true;
    set_number(self->socket, ZMQ_USE_FD, fd);
    set_number(self->socket, ZMQ_LINGER, LINGER_MS);
    set_number(self->socket, ZMQ_RCVHWM, REQUESTS_QUEUED);
    set_number(self->socket, ZMQ_SNDHWM, REPLIES_QUEUED);
    set_number(self->socket, ZMQ_TCP_KEEPALIVE, 1);

    /* A client with a fixed routing ID comes back before its old connection is known to be dead. */
    set_number(self->socket, ZMQ_ROUTER_HANDOVER, 1);
    zmq_setsockopt(self->socket, ZMQ_MAXMSGSIZE, &(int64_t){FRAME_BYTES}, sizeof(int64_t));
    return ((!self->curve || keys_protect(ring, self->socket)) &&
            zmq_bind(self->socket, self->endpoint) == 0) ||
           fail(why, PKSEED_UNAVAILABLE, "cannot listen on %.300s: %s", self->endpoint,
                zmq_strerror(errno));
}

void router_unlink(router *self) {
    if (self->has_file)
        unlink(self->endpoint + strlen("ipc://"));
    self->has_file = false;
}

void router_close(router *self) {
    router_unlink(self);
    router_flush(self);
    buffer_free(&self->outbox);
    buffer_free(&self->reply);
    if (self->socket)
        zmq_close(self->socket);
    if (self->lock >= 0)
        close(self->lock);
    free(self->endpoint);
}

typedef struct {
    unread_replies *unread;
    unsigned peer;
    int64_t size;
} unread_reply;

/* Runs on libzmq's thread. */
static void reply_written(void *data, void *hint) {
    unread_reply *reply = hint;
    reply->unread->total -= reply->size;
    reply->unread->by_peer[reply->peer] -= reply->size;
    free(reply);
    free(data);
}

static void send_large(router *self, unsigned peer, buffer *reply) {
    unread_reply *record = allocate(sizeof *record);
    zmq_msg_t message;
    *record = (unread_reply){self->unread, peer, (int64_t)reply->capacity};
    self->unread->total += record->size;
    self->unread->by_peer[peer] += record->size;
    zmq_msg_init_data(&message, reply->data, reply->length, reply_written, record);
    *reply = (buffer){0};

    while (zmq_msg_send(&message, self->socket, 0) < 0 && errno == EINTR)
        continue;
    zmq_msg_close(&message);
}

typedef struct {
    uint16_t size, flags;
} frame_header;

static void post_frame(router *self, const char *bytes, size_t size, uint16_t flags) {
    frame_header header = {(uint16_t)size, flags};
    char *at = buffer_extend(&self->outbox, sizeof header + size);
    memcpy(mempcpy(at, &header, sizeof header), bytes, size);
}

/* A ROUTER drops a reply that it cannot deliver. Its values are then simply skipped. */
void router_flush(router *self) {
    frame_header header;
    for (size_t at = 0; at < self->outbox.length; at += sizeof header + header.size) {
        memcpy(&header, self->outbox.data + at, sizeof header);
        while (zmq_send(self->socket, self->outbox.data + at + sizeof header, header.size,
                        header.flags) < 0 &&
               errno == EINTR)
            continue;
        self->stirred = true;
    }
    buffer_cut(&self->outbox, 0);
}

static void deliver(request *request, const result *result) {
    zeromq_request *own = (zeromq_request *)request;
    router *self = own->from;
    const char *frame = own->envelope;
    for (int i = 0; i < own->frames; frame += own->sizes[i++])
        post_frame(self, frame, own->sizes[i], ZMQ_SNDMORE);

    buffer_cut(&self->reply, 0);
    result_add_json(result, request->args.tag, &self->reply);
    if (self->reply.length < LARGE_REPLY) {
        post_frame(self, self->reply.data, self->reply.length, 0);
    } else {
        router_flush(self);
        send_large(self, request->peer, &self->reply);
    }
}

static void release(request *request) {
    free(request);
}

/* When all together have too much unread, those who have some wait and the others go on. */
static bool backed_up(const request *request) {
    const unread_replies *unread = ((const zeromq_request *)request)->from->unread;
    return unread->by_peer[request->peer] > (unread->total > UNREAD_TOTAL ? 0 : UNREAD_BY_PEER);
}

static const channel zeromq_channel = {deliver, release, backed_up};

static void identify(const router *self, const zmq_msg_t *body, request *request) {
    const char *address = zmq_msg_gets(body, "Peer-Address"); /* host:uid:gid:pid */
    const char *uid = address && self->has_file ? strchr(address, ':') : NULL;
    buffer who = {0};

    if (self->curve)
        buffer_add_text(&who, request->grant ? request->grant->name : "a withdrawn key");
    else if (!uid || !text_digits(uid + 1, strcspn(uid + 1, ":"), &request->user))
        buffer_add_text(&who, "loopback");
    request->who = who.data;
}

static bool receive(void *socket, zmq_msg_t *frame) {
    int size;
    do
        size = zmq_msg_recv(frame, socket, ZMQ_DONTWAIT);
    while (size < 0 && errno == EINTR);
    return size >= 0;
}

/* The envelope is every frame through the first empty one, or just the sender's id if a DEALER sent
 * none. Leaves the last frame in `frame`. NULL if the envelope is too large to answer. */
static zeromq_request *read_envelope(router *self, zmq_msg_t *frame, bool *one_body) {
    char bytes[ENVELOPE_BYTES];
    uint16_t sizes[ENVELOPE_FRAMES] = {0};
    size_t used = 0;
    int frames = 0, extra = 0;
    bool closed = false, fits = true;

    do {
        size_t size = zmq_msg_size(frame);
        extra += closed;
        fits =
            fits &&
            (closed || (frames < ENVELOPE_FRAMES &&
                        size <= (frames ? (size_t)ROUTING_BYTES + sizes[0] : sizeof bytes) - used));
        if (!closed && fits) {
            memcpy(bytes + used, zmq_msg_data(frame), size);
            sizes[frames++] = (uint16_t)size;
            used += size;
        }
        closed = closed || size == 0;
    } while (receive(self->socket, frame) && zmq_msg_more(frame));

    if (!fits && (closed || frames == 0))
        return NULL;

    *one_body = closed ? extra == 0 : frames == 1 && fits;
    zeromq_request *own = must_have(malloc(sizeof *own + used));
    engine_begin(self->engine, &own->request, &zeromq_channel);
    own->from = self;
    own->frames = closed ? frames : 1;
    memcpy(own->sizes, sizes, sizeof sizes);
    memcpy(own->envelope, bytes, used);

    for (size_t i = 0; i < sizes[0]; i++)
        own->request.peer = (own->request.peer * 257 + (uint8_t)bytes[i]) % PEER_BUCKETS;
    return own;
}

static void handle(router *self, request *TAKEN request, zmq_msg_t *body) {
    fault why;
    if (!arguments_decode(&request->args, zmq_msg_data(body), zmq_msg_size(body), NULL, &why)) {
        request_fail(request, &why);
        return;
    }

    request->rights = self->rights;
    if (self->curve) {
        request->grant = grant_hold(keys_find(self->curve, zmq_msg_gets(body, "User-Id")));
        request->rights &= request->grant ? request->grant->rights : 0;
    }
    if (!(operations[request->args.op].traits & TRAIT_REPEATABLE))
        identify(self, body, request);
    engine_submit(self->engine, request);
}

bool router_serve_one(router *self) {
    zmq_msg_t frame;
    bool one_body = false;
    zmq_msg_init(&frame);
    bool any = receive(self->socket, &frame);
    zeromq_request *own = any ? read_envelope(self, &frame, &one_body) : NULL;

    if (own && one_body)
        handle(self, &own->request, &frame);
    else if (own)
        request_fail(&own->request, &(fault){PKSEED_BAD_REQUEST, "a request is one frame"});

    zmq_msg_close(&frame);
    return any;
}
