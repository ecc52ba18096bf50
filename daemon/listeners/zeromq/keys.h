/* CURVE: the daemon's key, the clients' keys and their rights. */
#pragma once

#include "common/base/fault.h"

typedef struct keys keys;

/* Binds the ZAP handler. It must come before any CURVE listener: without one, libzmq lets all in.
 */
keys *keys_open(void *context, const char *secret_file, const char *clients_file, fault *why);
void keys_close(keys *ring);

bool keys_protect(const keys *ring, void *listener);

void *keys_socket(const keys *ring);

/* Answers one waiting ZAP request. False if it turned a client away. */
bool keys_answer(keys *ring);

/* The User-Id that ZAP gave a client is its rights as one character, then its name. */
unsigned keys_rights(const char *user_id);
const char *keys_name(const char *user_id);
