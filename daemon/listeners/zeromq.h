/* All the ZeroMQ listeners, as the event loop sees them. */
#pragma once

#include "daemon/settings.h"

#include <poll.h>

enum { ZEROMQ_FDS = LISTENERS_MAX + 1 };

typedef struct zeromq zeromq;

zeromq *zeromq_open(engine *core, const settings *all, fault *why);
const char *zeromq_label(const zeromq *self);

/* Fills in the descriptors to poll, and returns how many. */
nfds_t zeromq_watch(zeromq *self, struct pollfd *watched);

/* Sends the replies, and returns whether requests wait. Call it last before sleeping: using a
 * socket can swallow its descriptor's signal. */
bool zeromq_flush(zeromq *self);
void zeromq_serve(zeromq *self, const struct pollfd *watched);

void zeromq_unlink(zeromq *self);
void zeromq_close(zeromq *self);
