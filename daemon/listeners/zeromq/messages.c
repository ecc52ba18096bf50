/* The requests that come in through a ROUTER socket, and their replies. */
#include "daemon/listeners/zeromq/router.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <zmq.h>

enum {
    ROUTING_BYTES = 1024,     /* of the client's own frames */
    ENVELOPE_FRAMES = 1 + 16, /* with its routing ID first */
    ENVELOPE_BYTES = 255 + ROUTING_BYTES,

    LARGE_REPLY = 512,
    UNREAD_BY_PEER = 16 << 20,
    UNREAD_TOTAL = 128 << 20,
};

typedef struct {
    request request;
    router *from;

    /* The frames that go before its reply. */
    int frames;
    uint16_t sizes[ENVELOPE_FRAMES];
    char envelope[];
} zeromq_request;

/* A large reply, while libzmq has it. */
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

/* libzmq takes over the reply's memory, and so tells us when it has been written. */
static void send_large(router *self, unsigned peer, buffer *reply) {
    unread_reply *record = allocate(sizeof *record);
    *record = (unread_reply){self->unread, peer, (int64_t)reply->capacity};
    self->unread->total += record->size;
    self->unread->by_peer[peer] += record->size;

    zmq_msg_t message;
    zmq_msg_init_data(&message, reply->data, reply->length, reply_written, record);
    *reply = (buffer){0};

    int sent;
    do {
        sent = zmq_msg_send(&message, self->socket, 0);
    } while (sent < 0 && errno == EINTR);

    zmq_msg_close(&message);
}

/* Stands before each frame in the outbox. */
typedef struct {
    uint16_t size, flags;
} frame_header;

static void post_frame(router *self, const char *bytes, size_t size, uint16_t flags) {
    frame_header header = {(uint16_t)size, flags};
    char *at = buffer_extend(&self->outbox, sizeof header + size);

    memcpy(at, &header, sizeof header);
    memcpy(at + sizeof header, bytes, size);
}

/* A ROUTER drops a reply that it cannot deliver. Its values are then simply skipped. */
static void send_frame(void *socket, const char *bytes, frame_header header) {
    int sent;
    do {
        sent = zmq_send(socket, bytes, header.size, header.flags);
    } while (sent < 0 && errno == EINTR);
}

void router_flush(router *self) {
    size_t at = 0;
    while (at < self->outbox.length) {
        frame_header header;
        memcpy(&header, self->outbox.data + at, sizeof header);
        at += sizeof header;

        send_frame(self->socket, self->outbox.data + at, header);
        at += header.size;
        self->may_have_input = true;
    }

    buffer_cut(&self->outbox, 0);
}

static void deliver(request *request, const result *result) {
    zeromq_request *own = (zeromq_request *)request;
    router *self = own->from;

    const char *frame = own->envelope;
    for (int i = 0; i < own->frames; i++) {
        post_frame(self, frame, own->sizes[i], ZMQ_SNDMORE);
        frame += own->sizes[i];
    }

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
    int64_t allowed = UNREAD_BY_PEER;
    if (unread->total > UNREAD_TOTAL)
        allowed = 0;

    return unread->by_peer[request->peer] > allowed;
}

static const channel zeromq_channel = {deliver, release, backed_up};

/* Only a socket file tells who is at its other end. */
static bool read_user(const router *self, const zmq_msg_t *body, int64_t *user) {
    const char *address = zmq_msg_gets(body, "Peer-Address"); /* host:uid:gid:pid */
    if (!address || !self->has_file)
        return false;

    const char *colon = strchr(address, ':');
    if (!colon)
        return false;

    const char *uid = colon + 1;
    return text_digits(uid, strcspn(uid, ":"), user);
}

static void identify(const router *self, const zmq_msg_t *body, request *request) {
    if (self->curve) {
        const char *name = request->grant ? request->grant->name : "a withdrawn key";
        request->who = duplicate(name);
        return;
    }

    if (!read_user(self, body, &request->user))
        request->who = duplicate("loopback");
}

static bool receive(void *socket, zmq_msg_t *frame) {
    int size;
    do {
        size = zmq_msg_recv(frame, socket, ZMQ_DONTWAIT);
    } while (size < 0 && errno == EINTR);

    return size >= 0;
}

/* A message's frames before its last. The envelope is those through the first empty one, or just
 * the sender's ID if a DEALER sent none. */
typedef struct {
    int frames;
    uint16_t sizes[ENVELOPE_FRAMES];
    size_t used;
    bool closed;     /* by an empty frame */
    bool overflowed; /* a frame found no room */
    bool has_extra;  /* frames came after it was closed */
    char bytes[ENVELOPE_BYTES];
} envelope;

static bool has_room(const envelope *head, size_t size) {
    if (head->frames == ENVELOPE_FRAMES)
        return false;
    if (head->frames == 0)
        return size <= ENVELOPE_BYTES;

    size_t clients_own = head->used - head->sizes[0];
    return size <= ROUTING_BYTES - clients_own;
}

static void add_frame(envelope *head, zmq_msg_t *frame) {
    if (head->closed) {
        head->has_extra = true;
        return;
    }

    size_t size = zmq_msg_size(frame);
    head->closed = size == 0;
    if (head->overflowed || !has_room(head, size)) {
        head->overflowed = true;
        return;
    }

    memcpy(head->bytes + head->used, zmq_msg_data(frame), size);
    head->used += size;
    head->sizes[head->frames] = (uint16_t)size;
    head->frames++;
}

/* `frame` has a message's first frame, and is left with its last. */
static void read_envelope(void *socket, zmq_msg_t *frame, envelope *head) {
    memset(head, 0, offsetof(envelope, bytes)); /* the bytes are many, and need no clearing */

    do {
        add_frame(head, frame);
        if (!receive(socket, frame))
            return;
    } while (zmq_msg_more(frame));
}

/* One that was never closed needs only the sender's ID. */
static bool can_be_answered(const envelope *head) {
    if (head->closed)
        return !head->overflowed;

    return head->frames > 0;
}

static bool has_one_body(const envelope *head) {
    if (head->closed)
        return !head->has_extra;

    return head->frames == 1 && !head->overflowed;
}

static unsigned peer_bucket(const envelope *head) {
    unsigned bucket = 0;
    for (size_t i = 0; i < head->sizes[0]; i++)
        bucket = (bucket * 257 + (uint8_t)head->bytes[i]) % PEER_BUCKETS;

    return bucket;
}

static request *begin_request(router *self, const envelope *head) {
    zeromq_request *own = must_have(malloc(sizeof *own + head->used));
    own->from = self;
    own->frames = head->closed ? head->frames : 1;
    memcpy(own->sizes, head->sizes, sizeof own->sizes);
    memcpy(own->envelope, head->bytes, head->used);

    engine_begin(self->engine, &own->request, &zeromq_channel);
    own->request.peer = peer_bucket(head);

    return &own->request;
}

static void set_rights(const router *self, const zmq_msg_t *body, request *request) {
    if (!self->curve) {
        request->rights = self->rights;
        return;
    }

    grant *granted = keys_find(self->curve, zmq_msg_gets(body, "User-Id"));
    request->grant = grant_hold(granted);
    request->rights = granted ? self->rights & granted->rights : 0;
}

static void handle(router *self, const envelope *head, zmq_msg_t *body) {
    request *request = begin_request(self, head);
    if (!has_one_body(head)) {
        request_fail(request, &(fault){PKSEED_BAD_REQUEST, "a request is one frame"});
        return;
    }

    fault why;
    if (!arguments_decode(&request->args, zmq_msg_data(body), zmq_msg_size(body), NULL, &why)) {
        request_fail(request, &why);
        return;
    }

    set_rights(self, body, request);
    if (!(operations[request->args.op].traits & TRAIT_REPEATABLE))
        identify(self, body, request);

    engine_submit(self->engine, request);
}

bool router_serve_one(router *self) {
    zmq_msg_t frame;
    zmq_msg_init(&frame);

    bool received = receive(self->socket, &frame);
    if (received) {
        envelope head;
        read_envelope(self->socket, &frame, &head);
        if (can_be_answered(&head))
            handle(self, &head, &frame);
    }

    zmq_msg_close(&frame);
    return received;
}
