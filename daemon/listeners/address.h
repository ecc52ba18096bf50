/* Listening sockets. We bind them ourselves, to choose their mode and to know where they are. */
#pragma once

#include "common/base/fault.h"

#include <sys/socket.h>
#include <sys/types.h>

/* Binds HOST:PORT, where HOST may be * or [IPv6]. Off loopback it is refused, with the advice in
 * `exposed`, unless that is NULL. Returns the descriptor, or -1. */
int address_bind_tcp(const char *text, const char *exposed, fault *why);
bool address_is_loopback(int fd); /* of such a descriptor */

/* Binds a socket file, private or shared with a group, and holds `*lock` on it. A live socket or
 * any other file at that path is left alone. */
int address_bind_ipc(const char *path, const char *group, int *lock, fault *why);

/* The last descriptors that the process may open are for the store, and for an operator's way in.
 */
enum { KEPT_DESCRIPTORS = 128 };

/* Whether a connection that got this descriptor leaves those free. */
bool address_leaves_room(int fd);
