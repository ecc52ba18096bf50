/* The server's half of CurveZMQ (rfc.zeromq.org/spec/26), for one connection. It lays the commands
 * out, and libsodium does all the cryptography. */
#pragma once

#include "daemon/listeners/zeromq/keys.h"

enum {
    COOKIE_BYTES = 96,

    WELCOME_BYTES = 168,
    READY_OVERHEAD = 30,
    MESSAGE_OVERHEAD = 33,
};

typedef struct {
    uint8_t client_key[KEY_BYTES]; /* its permanent one, once INITIATE has proved it */

    uint8_t client_transient[KEY_BYTES], own_transient_secret[KEY_BYTES];
    uint8_t cookie[COOKIE_BYTES];
    uint8_t shared[crypto_box_BEFORENMBYTES];
    uint64_t nonce_sent, nonce_received;
} curve;

/* Each of these is false if the client's command is malformed, forged or replayed. */

bool curve_answer_hello(curve *self, const keys *own, const uint8_t *hello, size_t size,
                        uint8_t welcome[WELCOME_BYTES]);

/* These two decrypt in place. A message's flags and then its content are left at its end. */
bool curve_take_initiate(curve *self, const keys *own, uint8_t *initiate, size_t size);
bool curve_open_message(curve *self, uint8_t *message, size_t size, uint8_t *flags);

/* `out` has room for `size` bytes and the command's overhead. */
void curve_seal_ready(curve *self, const char *metadata, size_t size, uint8_t *out);
void curve_seal_message(curve *self, uint8_t flags, const char *content, size_t size, uint8_t *out);
