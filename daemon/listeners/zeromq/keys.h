/* CURVE: the daemon's key, the clients' keys and their rights. */
#pragma once

#include "daemon/requests/grant.h"
#include "daemon/runtime/runtime.h"

typedef struct keys keys;

/* Binds the ZAP handler. It must come before any CURVE listener: without one, libzmq lets all in.
 */
keys *keys_open(void *context, runtime *runtime, const char *secret_file, const char *clients_file,
                fault *why);
void keys_close(keys *ring);

bool keys_protect(const keys *ring, void *listener);

void *keys_socket(const keys *ring);

/* Answers one waiting ZAP request. False if it turned a client away. */
bool keys_answer(keys *ring);

/* By the User-Id that ZAP gave the client, which is its key. NULL once that has been taken away. */
grant *keys_find(const keys *ring, const char *user_id);

/* As a listener's `reread` and `settle`. */
bool keys_reread(keys *ring, const char *clients_file, fault *why);
void keys_settle(keys *ring, bool keep);
