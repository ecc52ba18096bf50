/* What each HTTP path means. */
#pragma once

#include "common/protocol/arguments.h"
#include "daemon/requests/request.h"

#include <microhttpd.h>

typedef enum {
    ROUTE_NONE,
    ROUTE_PLAIN,
    ROUTE_JSON,
    ROUTE_TINYID,
    ROUTE_DESCRIPTION,
    ROUTE_METRICS,
    ROUTE_ALIVE,
    ROUTE_READY
} route_kind;

/* A query parameter, and the request's field that it sets. */
typedef struct {
    const char *parameter, *field;
} route_mapping;

typedef struct {
    const char *path; /* ending in '/' if a name follows */
    route_kind kind;
    operation_id op;
    const char *name_field; /* takes that name */
    const char *layout;
    dialect dialect;      /* those of other services take POST too */
    bool segment, simple; /* of Tinyid */
    route_mapping parameters[8];
} route;

const route *route_find(const char *path);

/* The request that a plain route's path and query, or a JSON route's body, amount to. */
bool route_decode(const route *route, const char *path, struct MHD_Connection *connection,
                  const buffer *body, arguments *args, fault *why);

/* From the query, or else from a form in the body. NULL if it is absent or empty; else to be freed
 * with g_free. */
char *route_parameter(struct MHD_Connection *connection, const buffer *body, const char *name);
