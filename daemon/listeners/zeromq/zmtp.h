/* ZeroMQ's wire protocol, as a ROUTER speaks it on one connection: ZMTP 3.1 and 2.0
 * (rfc.zeromq.org/spec/37 and 15). It does no I/O.
 *
 * A ROUTER socket of libzmq cannot serve here. It accepts connections and gathers a message's
 * frames without limit, and it addresses a reply by an ID that any client may claim. */
#pragma once

#include "daemon/listeners/zeromq/curve.h"

/* Far above what a request may have, so that a client is told of its mistake. */
enum { MESSAGE_BYTES = 8 << 20, MESSAGE_FRAMES = 1000 };

/* What the client is to send next. */
typedef enum {
    AWAITS_VERSION,
    AWAITS_GREETING,
    AWAITS_SOCKET_TYPE, /* these two in ZMTP 2.0 */
    AWAITS_IDENTITY,
    AWAITS_READY, /* without CURVE */
    AWAITS_HELLO, /* these two with it */
    AWAITS_INITIATE,
    AWAITS_MESSAGES,
} zmtp_stage;

typedef struct {
    zmtp_stage stage;
    const keys *keys; /* NULL without CURVE */
    curve curve;
    size_t message_bytes, message_frames; /* so far */
    buffer output;                        /* for the client */
} zmtp;

typedef struct {
    const char *bytes;
    size_t size;
    bool more; /* frames of its message follow */
} zmtp_frame;

typedef enum {
    ZMTP_PARTIAL, /* more bytes are needed */
    ZMTP_HANDLED, /* it was the protocol's own business */
    ZMTP_FRAME,

    /* After these, the connection must be closed. */
    ZMTP_BROKEN,
    ZMTP_TOO_LARGE,
    ZMTP_UNKNOWN_KEY,
} zmtp_outcome;

void zmtp_begin(zmtp *self, const keys *keys);
void zmtp_end(zmtp *self);

/* Reads the next part of `input`, which it may change, and sets how many bytes that has `used`.
 * A frame points into `input`. */
zmtp_outcome zmtp_read(zmtp *self, char *input, size_t size, size_t *used, zmtp_frame *frame);

void zmtp_write(zmtp *self, zmtp_frame frame);
