#include "daemon/listeners/zeromq/zmtp.h"

#include <endian.h>
#include <string.h>

/* A greeting is a signature and a major version. From version 3 on, the rest follows. */
enum { VERSION_BYTES = 11, MECHANISM_BYTES = 20, ZMTP_2 = 1, ZMTP_3 = 3, ZMTP_2_ROUTER = 6 };

typedef struct {
    uint8_t minor_version;
    char mechanism[MECHANISM_BYTES];
    uint8_t as_server, filler[31];
} greeting;

enum { FLAG_MORE = 1, FLAG_LONG = 2, FLAG_COMMAND = 4, CURVE_FLAG_COMMAND = 2 };
enum { SHORT_HEADER = 2, LONG_HEADER = 9, HANDSHAKE_FRAME_BYTES = 8192 };

/* In a command, each name and value has its length before it. */
#define READY "\5READY"
#define METADATA "\13Socket-Type\0\0\0\6ROUTER\10Identity\0\0\0\0"
#define REFUSAL "\5ERROR\003400"
#define PING "\4PING"
#define PONG "\4PONG"
#define SIZE_OF(literal) (sizeof(literal) - 1)

enum { PING_HEAD = SIZE_OF(PING) + 2, PING_CONTEXT_BYTES = 16 };

typedef struct {
    uint8_t flags;
    uint8_t *body;
    size_t size;
} wire_frame;

void zmtp_begin(zmtp *self, const keys *keys) {
    static const uint8_t version[VERSION_BYTES] = {0xff, [8] = 1, 0x7f, ZMTP_3};

    *self = (zmtp){.keys = keys};
    buffer_add(&self->output, (const char *)version, sizeof version);
}

void zmtp_end(zmtp *self) {
    sodium_memzero(&self->curve, sizeof self->curve);
    buffer_free(&self->output);
}

/* Returns the frame's body, for the caller to fill. */
static uint8_t *add_frame(zmtp *self, uint8_t flags, size_t size) {
    size_t header = size > UINT8_MAX ? LONG_HEADER : SHORT_HEADER;
    uint8_t *frame = (uint8_t *)buffer_extend(&self->output, header + size);

    if (header == SHORT_HEADER) {
        frame[0] = flags;
        frame[1] = (uint8_t)size;
    } else {
        uint64_t long_size = htobe64(size);
        frame[0] = flags | FLAG_LONG;
        memcpy(frame + 1, &long_size, sizeof long_size);
    }

    return frame + header;
}

static void write_clear(zmtp *self, uint8_t flags, const char *bytes, size_t size) {
    uint8_t *body = add_frame(self, flags, size);
    memcpy(body, bytes, size);
}

/* After the handshake. Under CURVE, the flags travel encrypted too. */
static void write_frame(zmtp *self, uint8_t flags, const char *bytes, size_t size) {
    if (!self->keys) {
        write_clear(self, flags, bytes, size);
        return;
    }

    if (flags == FLAG_COMMAND)
        flags = CURVE_FLAG_COMMAND;

    uint8_t *body = add_frame(self, 0, MESSAGE_OVERHEAD + size);
    curve_seal_message(&self->curve, flags, bytes, size, body);
}

void zmtp_write(zmtp *self, zmtp_frame frame) {
    write_frame(self, frame.more ? FLAG_MORE : 0, frame.bytes, frame.size);
}

static greeting own_greeting(const zmtp *self) {
    if (self->keys)
        return (greeting){.minor_version = 1, .mechanism = "CURVE", .as_server = 1};

    return (greeting){.minor_version = 1, .mechanism = "NULL"};
}

/* ZMTP 1.0 is refused: it has no signature, so a browser's HTTP request can pass for it. */
static zmtp_outcome read_version(zmtp *self, const uint8_t *input, size_t size, size_t *used) {
    if (size > 0 && input[0] != 0xff)
        return ZMTP_BROKEN;
    if (size < VERSION_BYTES)
        return ZMTP_PARTIAL;

    *used = VERSION_BYTES;
    bool is_signed = input[VERSION_BYTES - 2] & 1;
    uint8_t version = input[VERSION_BYTES - 1];
    if (!is_signed || version < ZMTP_2)
        return ZMTP_BROKEN;

    if (version >= ZMTP_3) {
        greeting own = own_greeting(self);
        buffer_add(&self->output, (const char *)&own, sizeof own);
        self->stage = AWAITS_GREETING;
        return ZMTP_HANDLED;
    }

    if (self->keys) /* ZMTP 2.0 has no CURVE */
        return ZMTP_BROKEN;

    buffer_add(&self->output, &(char){ZMTP_2_ROUTER}, 1);
    write_clear(self, 0, "", 0); /* our identity */
    self->stage = AWAITS_SOCKET_TYPE;

    return ZMTP_HANDLED;
}

static zmtp_outcome read_greeting(zmtp *self, const uint8_t *input, size_t size, size_t *used) {
    if (size < sizeof(greeting))
        return ZMTP_PARTIAL;

    *used = sizeof(greeting);
    greeting own = own_greeting(self);
    if (memcmp(input + offsetof(greeting, mechanism), own.mechanism, MECHANISM_BYTES) != 0)
        return ZMTP_BROKEN;

    if (self->keys) {
        self->stage = AWAITS_HELLO;
        return ZMTP_HANDLED;
    }

    write_clear(self, FLAG_COMMAND, READY METADATA, SIZE_OF(READY METADATA));
    self->stage = AWAITS_READY;

    return ZMTP_HANDLED;
}

static zmtp_outcome skip_socket_type(zmtp *self, size_t size, size_t *used) {
    if (size == 0)
        return ZMTP_PARTIAL;

    *used = 1;
    self->stage = AWAITS_IDENTITY;

    return ZMTP_HANDLED;
}

static bool starts_with(wire_frame frame, const char *name) {
    return frame.size >= strlen(name) && memcmp(frame.body, name, strlen(name)) == 0;
}

/* The client's metadata goes unread: nothing that it says of itself is trusted or needed. */
static zmtp_outcome take_ready(zmtp *self, wire_frame frame) {
    if (!starts_with(frame, READY))
        return ZMTP_BROKEN;

    self->stage = AWAITS_MESSAGES;
    return ZMTP_HANDLED;
}

static zmtp_outcome take_hello(zmtp *self, wire_frame frame) {
    uint8_t welcome[WELCOME_BYTES];
    if (!curve_answer_hello(&self->curve, self->keys, frame.body, frame.size, welcome))
        return ZMTP_BROKEN;

    write_clear(self, FLAG_COMMAND, (const char *)welcome, sizeof welcome);
    self->stage = AWAITS_INITIATE;

    return ZMTP_HANDLED;
}

static zmtp_outcome take_initiate(zmtp *self, wire_frame frame) {
    if (!curve_take_initiate(&self->curve, self->keys, frame.body, frame.size))
        return ZMTP_BROKEN;

    if (!keys_find(self->keys, self->curve.client_key)) {
        write_clear(self, FLAG_COMMAND, REFUSAL, SIZE_OF(REFUSAL));
        return ZMTP_UNKNOWN_KEY;
    }

    uint8_t *ready = add_frame(self, FLAG_COMMAND, READY_OVERHEAD + SIZE_OF(METADATA));
    curve_seal_ready(&self->curve, METADATA, SIZE_OF(METADATA), ready);
    self->stage = AWAITS_MESSAGES;

    return ZMTP_HANDLED;
}

static bool decrypt(zmtp *self, wire_frame *frame) {
    uint8_t flags;
    if (!curve_open_message(&self->curve, frame->body, frame->size, &flags))
        return false;

    frame->body += MESSAGE_OVERHEAD;
    frame->size -= MESSAGE_OVERHEAD;

    frame->flags = flags & FLAG_MORE;
    if (flags & CURVE_FLAG_COMMAND)
        frame->flags = FLAG_COMMAND;

    return true;
}

/* Of the commands, only a heartbeat asks anything of a ROUTER: to have its context back. */
static void take_command(zmtp *self, wire_frame frame) {
    if (!starts_with(frame, PING) || frame.size < PING_HEAD)
        return;

    char pong[SIZE_OF(PONG) + PING_CONTEXT_BYTES] = PONG;
    size_t context_size = MIN(frame.size - PING_HEAD, PING_CONTEXT_BYTES);
    memcpy(pong + SIZE_OF(PONG), frame.body + PING_HEAD, context_size);

    write_frame(self, FLAG_COMMAND, pong, SIZE_OF(PONG) + context_size);
}

static zmtp_outcome take_traffic(zmtp *self, wire_frame frame, zmtp_frame *content) {
    if (self->keys) {
        if (!decrypt(self, &frame))
            return ZMTP_BROKEN;
    }

    if (frame.flags & FLAG_COMMAND) {
        take_command(self, frame);
        return ZMTP_HANDLED;
    }

    *content = (zmtp_frame){(const char *)frame.body, frame.size, frame.flags & FLAG_MORE};
    if (content->more) {
        self->message_bytes += frame.size;
        self->message_frames++;
    } else {
        self->message_bytes = 0;
        self->message_frames = 0;
    }

    return self->message_frames < MESSAGE_FRAMES ? ZMTP_FRAME : ZMTP_TOO_LARGE;
}

static size_t largest_frame(const zmtp *self) {
    if (self->stage != AWAITS_MESSAGES)
        return HANDSHAKE_FRAME_BYTES;

    return MESSAGE_BYTES - self->message_bytes;
}

static uint64_t size_in(const uint8_t *header) {
    if (!(header[0] & FLAG_LONG))
        return header[1];

    uint64_t size;
    memcpy(&size, header + 1, sizeof size);

    return be64toh(size);
}

static zmtp_outcome read_frame(zmtp *self, uint8_t *input, size_t size, size_t *used,
                               zmtp_frame *content) {
    if (size == 0)
        return ZMTP_PARTIAL;

    size_t header = input[0] & FLAG_LONG ? LONG_HEADER : SHORT_HEADER;
    if (size < header)
        return ZMTP_PARTIAL;

    uint64_t body_size = size_in(input);
    if (body_size > largest_frame(self))
        return ZMTP_TOO_LARGE;
    if (size - header < body_size)
        return ZMTP_PARTIAL;

    wire_frame frame = {input[0], input + header, (size_t)body_size};
    *used = header + frame.size;

    switch (self->stage) {
    case AWAITS_IDENTITY:
        self->stage = AWAITS_MESSAGES;
        return ZMTP_HANDLED;
    case AWAITS_READY:
        return take_ready(self, frame);
    case AWAITS_HELLO:
        return take_hello(self, frame);
    case AWAITS_INITIATE:
        return take_initiate(self, frame);
    default:
        return take_traffic(self, frame, content);
    }
}

zmtp_outcome zmtp_read(zmtp *self, char *input, size_t size, size_t *used, zmtp_frame *frame) {
    uint8_t *bytes = (uint8_t *)input;
    *used = 0;

    switch (self->stage) {
    case AWAITS_VERSION:
        return read_version(self, bytes, size, used);
    case AWAITS_GREETING:
        return read_greeting(self, bytes, size, used);
    case AWAITS_SOCKET_TYPE:
        return skip_socket_type(self, size, used);
    default:
        return read_frame(self, bytes, size, used, frame);
    }
}
