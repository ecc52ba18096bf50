/* How `pkseedd --reload` reaches the daemon of a state dir. Unlike SIGHUP, it gets an answer.
 *
 * Connecting is the request. The reply is one message: "ok", or why nothing was changed. */
#pragma once

#include "common/base/fault.h"

#define STATE_LOCK "/pkseedd.lock" /* in the state dir */

/* For the daemon that holds the lock. Returns the descriptor, or -1. */
int reload_socket_open(const char *state_dir, fault *why);

/* The next caller, or -1 if there is none, or it is neither the daemon's user nor root. */
int reload_socket_accept(int listener);
void reload_socket_answer(int caller, const fault *outcome); /* and closes it */

/* Has the daemon reload, and waits for the outcome. */
bool reload_socket_ask(const char *state_dir, fault *why);
