#include "daemon/listeners/zeromq/keys.h"

#include "common/base/lines.h"
#include "common/protocol/protocol.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <zmq.h>

enum { KEY_TEXT = 40, KEY_BYTES = 32, ZAP_FRAMES = 7, ZAP_FRAME_BYTES = 256 };

struct keys {
    void *socket;
    char *secret;
    json_t *clients; /* public key -> User-Id */
};

static bool is_key(const char *text) {
    uint8_t decoded[KEY_BYTES];
    return strlen(text) == KEY_TEXT && zmq_z85_decode(decoded, text);
}

/* '#' is also a character of keys, so a comment is a '#' line that is not an entry. */
static bool read_client(void *context, char *line, fault *why) {
    keys *ring = context;
    char *rest;
    const char *key = strtok_r(line, " \t", &rest);
    if (!key || (key[0] == '#' && !is_key(key)))
        return true;

    char *rights_text = strtok_r(NULL, " \t", &rest);
    unsigned rights;
    if (!is_key(key) || !rights_text)
        return fail(why, PKSEED_BAD_REQUEST,
                    "write PUBLIC-KEY RIGHTS NAME; a key has 40 characters");

    if (!rights_parse(rights_text, &rights, why))
        return false;
    if (json_object_get(ring->clients, key))
        return fail(why, PKSEED_BAD_REQUEST, "this key is listed twice");

    const char *name = text_trim(rest + strspn(rest, " \t"));
    SCOPED_BUFFER user_id = {0};
    buffer_printf(&user_id, "%c%.64s", '0' + rights, *name ? name : key);
    json_object_set_new(ring->clients, key, text_json(user_id.data));
    return true;
}

static bool read_files(keys *ring, const char *secret_file, const char *clients_file, fault *why) {
    if (!(ring->secret = lines_read_secret(secret_file, why)))
        return false;
    if (text_equal(strrchr(secret_file, '.'), ".pub"))
        return fail(why, PKSEED_BAD_REQUEST,
                    "curve_key_file needs the secret key, NAME.key, not NAME.pub");
    if (!is_key(ring->secret))
        return fail(why, PKSEED_BAD_REQUEST, "%.300s holds no key; 'pkseed keygen' makes one",
                    secret_file);

    return lines_visit(clients_file, read_client, ring, why);
}

keys *keys_open(void *context, const char *secret_file, const char *clients_file, fault *why) {
    keys *ring = allocate(sizeof *ring);
    ring->clients = json_object();
    ring->socket = must_have(zmq_socket(context, ZMQ_REP));
    zmq_setsockopt(ring->socket, ZMQ_LINGER, &(int){0}, sizeof(int));
    if (zmq_bind(ring->socket, "inproc://zeromq.zap.01") != 0)
        fault_set(why, PKSEED_UNAVAILABLE, "cannot start checking keys");
    else if (read_files(ring, secret_file, clients_file, why))
        return ring;

    keys_close(ring);
    return NULL;
}

void keys_close(keys *ring) {
    if (!ring)
        return;
    zmq_close(ring->socket);
    json_decref(ring->clients);
    free(ring->secret);
    free(ring);
}

bool keys_protect(const keys *ring, void *listener) {
    return zmq_setsockopt(listener, ZMQ_CURVE_SERVER, &(int){1}, sizeof(int)) == 0 &&
           zmq_setsockopt(listener, ZMQ_CURVE_SECRETKEY, ring->secret, KEY_TEXT + 1) == 0 &&
           zmq_setsockopt(listener, ZMQ_ZAP_DOMAIN, "pkseed", strlen("pkseed")) == 0;
}

void *keys_socket(const keys *ring) {
    return ring->socket;
}

static void send_text(void *socket, const char *text, int flags) {
    zmq_send(socket, text, strlen(text), flags);
}

bool keys_answer(keys *ring) {
    /* Version, request id, domain, address, routing id, mechanism, key. */
    uint8_t frames[ZAP_FRAMES][ZAP_FRAME_BYTES];
    int sizes[ZAP_FRAMES] = {0}, more = 1;

    for (int i = 0; more; i = MIN(i + 1, ZAP_FRAMES - 1)) {
        sizes[i] = zmq_recv(ring->socket, frames[i], ZAP_FRAME_BYTES, ZMQ_DONTWAIT);
        if (sizes[i] < 0)
            return true;
        zmq_getsockopt(ring->socket, ZMQ_RCVMORE, &more, &(size_t){sizeof more});
    }

    char key[KEY_TEXT + 1] = "";
    if (sizes[ZAP_FRAMES - 1] == KEY_BYTES)
        zmq_z85_encode(key, frames[ZAP_FRAMES - 1], KEY_BYTES);
    const char *user_id = get_text(ring->clients, key, NULL);
    send_text(ring->socket, "1.0", ZMQ_SNDMORE);
    zmq_send(ring->socket, frames[1], (size_t)MIN(sizes[1], ZAP_FRAME_BYTES), ZMQ_SNDMORE);
    send_text(ring->socket, user_id ? "200" : "400", ZMQ_SNDMORE);
    send_text(ring->socket, user_id ? "OK" : "unknown key", ZMQ_SNDMORE);
    send_text(ring->socket, user_id ? user_id : "", ZMQ_SNDMORE);

    send_text(ring->socket, "", 0);
    return user_id != NULL;
}

unsigned keys_rights(const char *user_id) {
    return user_id && *user_id ? (unsigned)(*user_id - '0') & RIGHTS_ALL : 0;
}

const char *keys_name(const char *user_id) {
    return user_id && *user_id ? user_id + 1 : "";
}
