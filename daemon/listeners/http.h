/* The HTTP listener, run from the daemon's own event loop. */
#pragma once

#include "daemon/settings.h"

typedef struct http http;

http *http_open(engine *core, const settings *all, fault *why);
int http_fd(const http *self);

/* Shortens the loop's timeout to what HTTP needs. */
int http_timeout(http *self, int timeout_ms);
void http_serve(http *self, bool readable);

/* Only when no request waits. */
void http_close(http *self);
