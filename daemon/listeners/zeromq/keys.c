#include "daemon/listeners/zeromq/keys.h"

#include "common/base/lines.h"
#include "daemon/listeners/holders.h"

#include <stdlib.h>
#include <string.h>
#include <zmq.h>

#define BAD(...) fail(why, PKSEED_BAD_REQUEST, __VA_ARGS__)

enum { KEY_TEXT = 40 };

static bool decode_key(const char *text, uint8_t key[KEY_BYTES]) {
    if (strlen(text) != KEY_TEXT)
        return false;

    return zmq_z85_decode(key, text) != NULL;
}

/* A key's first bytes are as good as random. */
static guint hash_key(const void *key) {
    guint hash;
    memcpy(&hash, key, sizeof hash);

    return hash;
}

static gboolean is_same_key(const void *one, const void *other) {
    return memcmp(one, other, KEY_BYTES) == 0;
}

/* '#' is also a character of keys, so a comment is a '#' line that is not an entry. */
static bool read_client(void *context, char *line, fault *why) {
    keys *self = context;
    char *rest;
    const char *text = strtok_r(line, " \t", &rest);
    if (!text)
        return true;

    uint8_t key[KEY_BYTES];
    bool is_key = decode_key(text, key);
    if (!is_key && *text == '#')
        return true;
    if (!is_key)
        return BAD("write PUBLIC-KEY RIGHTS NAME; a key has 40 characters");
    if (g_hash_table_contains(self->reread, key))
        return BAD("this key is listed twice");

    grant *granted = holder_read(rest, "key", why);
    if (!granted)
        return false;

    g_hash_table_insert(self->reread, g_memdup2(key, KEY_BYTES), granted);
    return true;
}

static void drop_grant(void *granted) {
    grant_release(granted);
}

bool keys_reread(keys *self, const char *clients_file, fault *why) {
    self->reread = g_hash_table_new_full(hash_key, is_same_key, g_free, drop_grant);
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

static bool read_own_key(keys *self, const char *secret_file, fault *why) {
    char *text = lines_read_secret(secret_file, why);
    if (!text)
        return false;

    bool is_key = decode_key(text, self->secret);
    free(text);

    if (text_equal(strrchr(secret_file, '.'), ".pub"))
        return BAD("curve_key_file needs the secret key, NAME.key, not NAME.pub");
    if (!is_key)
        return BAD("%.300s holds no key; 'pkseed keygen' makes one", secret_file);

    crypto_scalarmult_base(self->public, self->secret);
    return true;
}

static bool read_files(keys *self, const char *secret_file, const char *clients_file, fault *why) {
    if (sodium_init() < 0)
        return fail(why, PKSEED_UNAVAILABLE, "cannot start libsodium");
    if (!read_own_key(self, secret_file, why))
        return false;

    bool good = keys_reread(self, clients_file, why);
    keys_settle(self, good);

    return good;
}

keys *keys_open(const char *secret_file, const char *clients_file, fault *why) {
    keys *self = allocate(sizeof *self);
    if (!read_files(self, secret_file, clients_file, why)) {
        keys_close(self);
        return NULL;
    }

    return self;
}

void keys_close(keys *self) {
    if (!self)
        return;

    g_clear_pointer(&self->clients, g_hash_table_unref);
    sodium_memzero(self, sizeof *self);
    free(self);
}

grant *keys_find(const keys *self, const uint8_t key[KEY_BYTES]) {
    return g_hash_table_lookup(self->clients, key);
}
