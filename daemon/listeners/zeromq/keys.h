/* The daemon's CURVE key, and the clients' keys with their rights. */
#pragma once

#include "daemon/requests/grant.h"

#include <glib.h>
#include <sodium.h>

enum { KEY_BYTES = crypto_box_PUBLICKEYBYTES };

typedef struct {
    uint8_t secret[KEY_BYTES], public[KEY_BYTES];
    GHashTable *clients; /* public key -> grant */
    GHashTable *reread;  /* the same, during a reload */
} keys;

keys *keys_open(const char *secret_file, const char *clients_file, fault *why);
void keys_close(keys *TAKEN self);

/* NULL if the key is not listed. */
grant *keys_find(const keys *self, const uint8_t key[KEY_BYTES]);

/* As a listener's `reread` and `settle`. */
bool keys_reread(keys *self, const char *clients_file, fault *why);
void keys_settle(keys *self, bool keep);
