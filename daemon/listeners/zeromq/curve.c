#include "daemon/listeners/zeromq/curve.h"

#include <endian.h>
#include <string.h>

enum { MAC_BYTES = crypto_box_MACBYTES, SHORT_NONCE = 8, LONG_NONCE = 16 };

/* The commands as they are on the wire. Each name has its length before it. */

typedef struct {
    uint8_t name_and_version[8], padding[72];
    uint8_t transient_key[KEY_BYTES];
    uint8_t nonce[SHORT_NONCE], mac[MAC_BYTES], zeros[64];
} hello_command;

typedef struct {
    uint8_t name[8], nonce[LONG_NONCE], mac[MAC_BYTES];
    struct {
        uint8_t transient_key[KEY_BYTES], cookie[COOKIE_BYTES];
    } boxed;
} welcome_command;

/* The client's permanent key vouches for its transient one, towards this server alone. */
typedef struct {
    uint8_t nonce[LONG_NONCE], mac[MAC_BYTES];
    struct {
        uint8_t transient_key[KEY_BYTES], server_key[KEY_BYTES];
    } boxed;
} vouch;

typedef struct {
    uint8_t name[9], cookie[COOKIE_BYTES], nonce[SHORT_NONCE], mac[MAC_BYTES];
    uint8_t client_key[KEY_BYTES]; /* boxed from here on, with metadata to follow */
    vouch vouch;
} initiate_command;

_Static_assert(sizeof(welcome_command) == WELCOME_BYTES, "WELCOME has no padding");

static const uint8_t hello_name[] = {5, 'H', 'E', 'L', 'L', 'O', 1, 0};
static const uint8_t welcome_name[] = {7, 'W', 'E', 'L', 'C', 'O', 'M', 'E'};
static const uint8_t initiate_name[] = {8, 'I', 'N', 'I', 'T', 'I', 'A', 'T', 'E'};
static const uint8_t ready_name[] = {5, 'R', 'E', 'A', 'D', 'Y'};
static const uint8_t message_name[] = {7, 'M', 'E', 'S', 'S', 'A', 'G', 'E'};

typedef struct {
    uint8_t bytes[crypto_box_NONCEBYTES];
} nonce;

/* The prefix keeps the nonces of each command and direction apart. */
static nonce make_nonce(const char *prefix, const uint8_t *rest, size_t rest_size) {
    nonce made;
    size_t prefix_size = sizeof made.bytes - rest_size;
    memcpy(made.bytes, prefix, prefix_size);
    memcpy(made.bytes + prefix_size, rest, rest_size);

    return made;
}

/* `box` is a short nonce, a MAC, and then `size` bytes to be encrypted. */
static void seal_box(curve *self, const char *prefix, uint8_t *box, size_t size) {
    self->nonce_sent++;
    uint64_t number = htobe64(self->nonce_sent);
    memcpy(box, &number, SHORT_NONCE);

    uint8_t *mac = box + SHORT_NONCE;
    uint8_t *content = mac + MAC_BYTES;
    nonce whole = make_nonce(prefix, box, SHORT_NONCE);
    crypto_box_detached_afternm(content, mac, content, size, whole.bytes, self->shared);
}

/* Nonces must rise, so that nothing can be replayed. */
static bool open_box(curve *self, const char *prefix, uint8_t *box, const uint8_t *end) {
    uint64_t number;
    memcpy(&number, box, SHORT_NONCE);
    number = be64toh(number);
    if (number <= self->nonce_received)
        return false;
    self->nonce_received = number;

    const uint8_t *mac = box + SHORT_NONCE;
    uint8_t *content = box + SHORT_NONCE + MAC_BYTES;
    nonce whole = make_nonce(prefix, box, SHORT_NONCE);
    int status = crypto_box_open_detached_afternm(content, content, mac, (size_t)(end - content),
                                                  whole.bytes, self->shared);
    return status == 0;
}

static bool knows_server_key(const hello_command *hello, const keys *own) {
    uint8_t zeros[sizeof hello->zeros];
    nonce whole = make_nonce("CurveZMQHELLO---", hello->nonce, SHORT_NONCE);

    int status = crypto_box_open_detached(zeros, hello->zeros, hello->mac, sizeof zeros,
                                          whole.bytes, hello->transient_key, own->secret);
    return status == 0;
}

/* The connection keeps its own state, so its cookie is random and holds none. */
static bool write_welcome(curve *self, const keys *own, welcome_command *welcome) {
    crypto_box_keypair(welcome->boxed.transient_key, self->own_transient_secret);
    randombytes_buf(self->cookie, COOKIE_BYTES);

    memcpy(welcome->name, welcome_name, sizeof welcome_name);
    memcpy(welcome->boxed.cookie, self->cookie, COOKIE_BYTES);
    randombytes_buf(welcome->nonce, LONG_NONCE);

    uint8_t *boxed = (uint8_t *)&welcome->boxed;
    nonce whole = make_nonce("WELCOME-", welcome->nonce, LONG_NONCE);
    int status = crypto_box_detached(boxed, welcome->mac, boxed, sizeof welcome->boxed, whole.bytes,
                                     self->client_transient, own->secret);
    return status == 0;
}

bool curve_answer_hello(curve *self, const keys *own, const uint8_t *hello, size_t size,
                        uint8_t welcome[WELCOME_BYTES]) {
    const hello_command *command = (const hello_command *)hello;
    if (size != sizeof *command || memcmp(hello, hello_name, sizeof hello_name) != 0)
        return false;
    if (!knows_server_key(command, own))
        return false;

    memcpy(self->client_transient, command->transient_key, KEY_BYTES);
    return write_welcome(self, own, (welcome_command *)welcome);
}

static bool is_vouched_for(const curve *self, const keys *own, const initiate_command *initiate) {
    const vouch *sealed = &initiate->vouch;
    vouch opened;
    nonce whole = make_nonce("VOUCH---", sealed->nonce, LONG_NONCE);

    int status = crypto_box_open_detached((uint8_t *)&opened.boxed, (const uint8_t *)&sealed->boxed,
                                          sealed->mac, sizeof opened.boxed, whole.bytes,
                                          initiate->client_key, self->own_transient_secret);
    if (status != 0)
        return false;
    if (crypto_verify_32(opened.boxed.transient_key, self->client_transient) != 0)
        return false;

    return crypto_verify_32(opened.boxed.server_key, own->public) == 0;
}

bool curve_take_initiate(curve *self, const keys *own, uint8_t *initiate, size_t size) {
    const initiate_command *command = (const initiate_command *)initiate;
    if (size < sizeof *command || memcmp(initiate, initiate_name, sizeof initiate_name) != 0)
        return false;
    if (sodium_memcmp(command->cookie, self->cookie, COOKIE_BYTES) != 0)
        return false;

    int status =
        crypto_box_beforenm(self->shared, self->client_transient, self->own_transient_secret);
    if (status != 0)
        return false;

    uint8_t *box = initiate + offsetof(initiate_command, nonce);
    if (!open_box(self, "CurveZMQINITIATE", box, initiate + size))
        return false;
    if (!is_vouched_for(self, own, command))
        return false;

    memcpy(self->client_key, command->client_key, KEY_BYTES);
    sodium_memzero(self->own_transient_secret, KEY_BYTES);

    return true;
}

bool curve_open_message(curve *self, uint8_t *message, size_t size, uint8_t *flags) {
    if (size < MESSAGE_OVERHEAD || memcmp(message, message_name, sizeof message_name) != 0)
        return false;
    if (!open_box(self, "CurveZMQMESSAGEC", message + sizeof message_name, message + size))
        return false;

    *flags = message[MESSAGE_OVERHEAD - 1];
    return true;
}

void curve_seal_ready(curve *self, const char *metadata, size_t size, uint8_t *out) {
    memcpy(out, ready_name, sizeof ready_name);
    memcpy(out + READY_OVERHEAD, metadata, size);

    seal_box(self, "CurveZMQREADY---", out + sizeof ready_name, size);
}

void curve_seal_message(curve *self, uint8_t flags, const char *content, size_t size,
                        uint8_t *out) {
    memcpy(out, message_name, sizeof message_name);
    out[MESSAGE_OVERHEAD - 1] = flags;
    memcpy(out + MESSAGE_OVERHEAD, content, size);

    seal_box(self, "CurveZMQMESSAGES", out + sizeof message_name, 1 + size);
}
