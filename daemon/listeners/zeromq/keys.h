/* CURVE: the daemon's key, the clients' keys and their rights. */
#pragma once

#include "daemon/requests/grant.h"
#include "daemon/runtime/runtime.h"

typedef struct keys keys;

/* Binds the ZAP handler. It must come before any CURVE listener: without one, libzmq lets all in.
 */
keys *keys_open(void *context, runtime *runtime, const char *secret_file, const char *clients_file,
                fault *why);
void keys_close(keys *self);

bool keys_protect(const keys *self, void *listener);

void *keys_socket(const keys *self);

/* Answers one waiting ZAP request. False if it turned a client away. */
bool keys_answer(keys *self);

/* By the User-Id that ZAP gave the client, which is its key. NULL once that has been taken away. */
grant *keys_find(const keys *self, const char *user_id);

/* As a listener's `reread` and `settle`. */
bool keys_reread(keys *self, const char *clients_file, fault *why);
void keys_settle(keys *self, bool keep);
