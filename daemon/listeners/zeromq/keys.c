#include "daemon/listeners/zeromq/keys.h"

#include "common/base/lines.h"
#include "common/protocol/protocol.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <zmq.h>

enum { KEY_TEXT = 40, KEY_BYTES = 32, ZAP_FRAMES = 7, ZAP_FRAME_BYTES = 256 };

struct keys {
    void *socket;
    char *secret;
    GHashTable *clients, *reread; /* public key -> grant */
    runtime *runtime;
};

static bool is_key(const char *text) {
    uint8_t decoded[KEY_BYTES];
    return strlen(text) == KEY_TEXT && zmq_z85_decode(decoded, text);
}

/* A name may have blanks in it, so the words after its first are limits only if one says so. */
static grant *read_grant(keys *ring, const char *key, unsigned rights, char *words, fault *why) {
    char *rest = words + strcspn(words, " \t");
    g_autofree char *before_comment = g_strndup(rest, strcspn(rest, "#"));
    bool limited = strpbrk(before_comment, "*=");
    if (!limited && *g_strstrip(before_comment))
        runtime_event(ring->runtime, LEVEL_WARNING, "key_not_limited",
                      "'%.64s' is read as a name; to limit a key to one type, write type=NAME",
                      words);

    SCOPED_BUFFER who = {0};
    buffer_printf(&who, "key %.*s", (int)MIN(limited ? rest - words : 64, 64),
                  *words ? words : key);
    return grant_new(rights, who.data, limited ? rest : "", why);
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
    if (g_hash_table_contains(ring->reread, key))
        return fail(why, PKSEED_BAD_REQUEST, "this key is listed twice");

    grant *granted = read_grant(ring, key, rights, text_trim(rest + strspn(rest, " \t")), why);
    return granted && g_hash_table_insert(ring->reread, g_strdup(key), granted);
}

static void drop_grant(void *granted) {
    grant_release(granted);
}

bool keys_reread(keys *ring, const char *clients_file, fault *why) {
    ring->reread = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, drop_grant);
    return lines_visit(clients_file, read_client, ring, why);
}

void keys_settle(keys *ring, bool keep) {
    g_clear_pointer(keep ? &ring->clients : &ring->reread, g_hash_table_unref);
    if (keep)
        ring->clients = g_steal_pointer(&ring->reread);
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

    bool good = keys_reread(ring, clients_file, why);
    keys_settle(ring, good);
    return good;
}

keys *keys_open(void *context, runtime *runtime, const char *secret_file, const char *clients_file,
                fault *why) {
    keys *ring = allocate(sizeof *ring);
    ring->runtime = runtime;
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
    g_clear_pointer(&ring->clients, g_hash_table_unref);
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
    const char *user_id = keys_find(ring, key) ? key : NULL;
    send_text(ring->socket, "1.0", ZMQ_SNDMORE);
    zmq_send(ring->socket, frames[1], (size_t)MIN(sizes[1], ZAP_FRAME_BYTES), ZMQ_SNDMORE);
    send_text(ring->socket, user_id ? "200" : "400", ZMQ_SNDMORE);
    send_text(ring->socket, user_id ? "OK" : "unknown key", ZMQ_SNDMORE);
    send_text(ring->socket, user_id ? user_id : "", ZMQ_SNDMORE);

    send_text(ring->socket, "", 0);
    return user_id != NULL;
}

grant *keys_find(const keys *ring, const char *user_id) {
    return user_id ? g_hash_table_lookup(ring->clients, user_id) : NULL;
}
