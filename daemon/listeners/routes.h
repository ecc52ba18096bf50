/* What each HTTP path means. */
#pragma once

#include "daemon/generators/engine.h"

#include <microhttpd.h>

typedef enum {
    ROUTE_NONE,
    ROUTE_PLAIN,
    ROUTE_JSON,
    ROUTE_METRICS,
    ROUTE_ALIVE,
    ROUTE_READY
} route_kind;

typedef struct {
    const char *path; /* ending in '/' if a name follows */
    route_kind kind;
    const char *op;
    const char *name_field; /* takes that name */
    const char *layout;
    const char *parameters[8]; /* pairs of query parameter and field */
} route;

const route *route_find(const char *path);

/* The request that a plain route's path and query, or a JSON route's body, amount to. */
json_t *route_request(const route *found, const char *path, struct MHD_Connection *connection,
                      const buffer *body, fault *why);
