#include "daemon/listeners/zeromq/keys.h"

#include "common/base/lines.h"
#include "common/protocol/protocol.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <zmq.h>

enum { KEY_TEXT = 40, KEY_BYTES = 32, SHOWN_NAME_BYTES = 64 };

/* A ZAP request's frames: version, request id, domain, address, routing id, mechanism, key. */
enum { ZAP_REQUEST_ID = 1, ZAP_KEY = 6, ZAP_FRAMES = 7, ZAP_FRAME_BYTES = 256 };

typedef struct {
    uint8_t frames[ZAP_FRAMES][ZAP_FRAME_BYTES];
    int sizes[ZAP_FRAMES]; /* as sent, which may be more than was kept */
} zap_request;

struct keys {
    void *socket;
    char *secret;
    GHashTable *clients; /* public key -> grant */
    GHashTable *reread;  /* the same, during a reload */
    runtime *runtime;
};

static bool is_key(const char *text) {
    if (strlen(text) != KEY_TEXT)
        return false;

    uint8_t decoded[KEY_BYTES];
    return zmq_z85_decode(decoded, text) != NULL;
}

/* A name may have blanks in it, so the words after its first are limits only if one says so. */
static grant *read_grant(keys *self, const char *key, unsigned rights, const char *words,
                         fault *why) {
    size_t first_word = strcspn(words, " \t");
    const char *rest = words + first_word;
    g_autofree char *before_comment = g_strndup(rest, strcspn(rest, "#"));
    g_strstrip(before_comment);

    const char *limits = "";
    size_t name_size = SHOWN_NAME_BYTES;
    if (strpbrk(before_comment, "*=")) {
        limits = rest;
        name_size = MIN(first_word, SHOWN_NAME_BYTES);
    } else if (*before_comment) {
        runtime_event(self->runtime, LEVEL_WARNING, "key_not_limited",
                      "'%.64s' is read as a name; to limit a key to one type, write type=NAME",
                      words);
    }

    SCOPED_BUFFER who = {0};
    const char *name = *words ? words : key;
    buffer_printf(&who, "key %.*s", (int)name_size, name);

    return grant_new(rights, who.data, limits, why);
}

/* '#' is also a character of keys, so a comment is a '#' line that is not an entry. */
static bool read_client(void *context, char *line, fault *why) {
    keys *self = context;
    char *rest;
    const char *key = strtok_r(line, " \t", &rest);
    if (!key || (key[0] == '#' && !is_key(key)))
        return true;

    char *rights_text = strtok_r(NULL, " \t", &rest);
    if (!is_key(key) || !rights_text)
        return fail(why, PKSEED_BAD_REQUEST,
                    "write PUBLIC-KEY RIGHTS NAME; a key has 40 characters");

    unsigned rights;
    if (!rights_parse(rights_text, &rights, why))
        return false;
    if (g_hash_table_contains(self->reread, key))
        return fail(why, PKSEED_BAD_REQUEST, "this key is listed twice");

    const char *words = text_trim(rest + strspn(rest, " \t"));
    grant *granted = read_grant(self, key, rights, words, why);
    if (!granted)
        return false;

    g_hash_table_insert(self->reread, g_strdup(key), granted);
    return true;
}

static void drop_grant(void *granted) {
    grant_release(granted);
}

bool keys_reread(keys *self, const char *clients_file, fault *why) {
    self->reread = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, drop_grant);
    return lines_visit(clients_file, read_client, self, why);
}

void keys_settle(keys *self, bool keep) {
    if (!keep) {
        g_clear_pointer(&self->reread, g_hash_table_unref);
        return;
    }

    g_clear_pointer(&self->clients, g_hash_table_unref);
    self->clients = g_steal_pointer(&self->reread);
}

static bool read_files(keys *self, const char *secret_file, const char *clients_file, fault *why) {
    self->secret = lines_read_secret(secret_file, why);
    if (!self->secret)
        return false;

    if (text_equal(strrchr(secret_file, '.'), ".pub"))
        return fail(why, PKSEED_BAD_REQUEST,
                    "curve_key_file needs the secret key, NAME.key, not NAME.pub");
    if (!is_key(self->secret))
        return fail(why, PKSEED_BAD_REQUEST, "%.300s holds no key; 'pkseed keygen' makes one",
                    secret_file);

    bool good = keys_reread(self, clients_file, why);
    keys_settle(self, good);

    return good;
}

keys *keys_open(void *context, runtime *runtime, const char *secret_file, const char *clients_file,
                fault *why) {
    keys *self = allocate(sizeof *self);
    self->runtime = runtime;
    self->socket = must_have(zmq_socket(context, ZMQ_REP));
    zmq_setsockopt(self->socket, ZMQ_LINGER, &(int){0}, sizeof(int));

    if (zmq_bind(self->socket, "inproc://zeromq.zap.01") != 0) {
        fault_set(why, PKSEED_UNAVAILABLE, "cannot start checking keys");
        keys_close(self);
        return NULL;
    }

    if (!read_files(self, secret_file, clients_file, why)) {
        keys_close(self);
        return NULL;
    }

    return self;
}

void keys_close(keys *self) {
    if (!self)
        return;

    zmq_close(self->socket);
    g_clear_pointer(&self->clients, g_hash_table_unref);
    free(self->secret);
    free(self);
}

bool keys_protect(const keys *self, void *listener) {
    if (zmq_setsockopt(listener, ZMQ_CURVE_SERVER, &(int){1}, sizeof(int)) != 0)
        return false;
    if (zmq_setsockopt(listener, ZMQ_CURVE_SECRETKEY, self->secret, KEY_TEXT + 1) != 0)
        return false;
    if (zmq_setsockopt(listener, ZMQ_ZAP_DOMAIN, "pkseed", strlen("pkseed")) != 0)
        return false;

    return true;
}

void *keys_socket(const keys *self) {
    return self->socket;
}

static void send_text(void *socket, const char *text, int flags) {
    zmq_send(socket, text, strlen(text), flags);
}

/* Frames past those that we know of are read over the last. */
static bool receive_request(void *socket, zap_request *request) {
    int more = 1;
    for (int i = 0; more; i++) {
        int at = MIN(i, ZAP_FRAMES - 1);
        request->sizes[at] = zmq_recv(socket, request->frames[at], ZAP_FRAME_BYTES, ZMQ_DONTWAIT);
        if (request->sizes[at] < 0)
            return false;

        zmq_getsockopt(socket, ZMQ_RCVMORE, &more, &(size_t){sizeof more});
    }

    return true;
}

static void send_reply(void *socket, const zap_request *request, const char *status,
                       const char *message, const char *user_id) {
    size_t id_size = (size_t)MIN(request->sizes[ZAP_REQUEST_ID], ZAP_FRAME_BYTES);

    send_text(socket, "1.0", ZMQ_SNDMORE);
    zmq_send(socket, request->frames[ZAP_REQUEST_ID], id_size, ZMQ_SNDMORE);
    send_text(socket, status, ZMQ_SNDMORE);
    send_text(socket, message, ZMQ_SNDMORE);
    send_text(socket, user_id, ZMQ_SNDMORE);
    send_text(socket, "", 0); /* no metadata */
}

bool keys_answer(keys *self) {
    zap_request request = {0};
    if (!receive_request(self->socket, &request))
        return true;

    char key[KEY_TEXT + 1] = "";
    if (request.sizes[ZAP_KEY] == KEY_BYTES)
        zmq_z85_encode(key, request.frames[ZAP_KEY], KEY_BYTES);

    if (!keys_find(self, key)) {
        send_reply(self->socket, &request, "400", "unknown key", "");
        return false;
    }

    send_reply(self->socket, &request, "200", "OK", key);
    return true;
}

grant *keys_find(const keys *self, const char *user_id) {
    if (!user_id)
        return NULL;

    return g_hash_table_lookup(self->clients, user_id);
}
