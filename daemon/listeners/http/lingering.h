/* Closing a socket that has unread input resets it, and a client that is still sending its request
 * then never reads the refusal. So for a while, the rest is read and dropped. */
#pragma once

#include "daemon/listeners/loop.h"

enum { LINGERING_MAX = 16 };

typedef struct {
    bool in_use;
    int socket;
    int64_t since_ms;
    watcher input;
} lingering_socket;

/* Starts zeroed. */
typedef struct {
    lingering_socket all[LINGERING_MAX];
} lingering;

/* Keeps a copy of the descriptor open, if there is room. */
void lingering_add(lingering *self, loop *loop, int socket, int64_t now_ms);

/* Closes those that have lingered since before this time. */
void lingering_end(lingering *self, int64_t before_ms);
