#include "daemon/listeners/http/routes.h"

#include <string.h>

// clang-format off
static const route routes[] = {
    {"/getSerialNum", ROUTE_PLAIN, OP_SERIAL,
     .parameters = {"type", "type", "scope", "scope", "date", "date", "key", "key"}},
    {"/getId", ROUTE_PLAIN, OP_ID, .parameters = {0}},
    {"/getCode", ROUTE_PLAIN, OP_CODE,
        .parameters = {"type", "type", "parent", "parent", "parentCode", "parent", "rule", "rule",
                    "scope", "scope", "key", "key"}},
    {"/api/segment/get/", ROUTE_PLAIN, OP_SERIAL, .name_field = "type"},
    {"/api/snowflake/get/", ROUTE_PLAIN, OP_ID, .layout = "twitter"},
    {"/v1/", .kind = ROUTE_JSON},
    {"/metrics", .kind = ROUTE_METRICS},
    {"/healthz", .kind = ROUTE_ALIVE},
    {"/readyz", .kind = ROUTE_READY},
    {NULL, .kind = ROUTE_NONE},
};
// clang-format on

const route *route_find(const char *path) {
    const route *each = routes;
    for (; each->path; each++)
        if (text_starts(path, each->path) &&
            (each->path[strlen(each->path) - 1] == '/' || text_equal(path, each->path)))
            break;
    return each;
}

static bool set_text(arguments *args, const char *name, const char *text, fault *why) {
    return arguments_set(args, name, text, strlen(text), why);
}

bool route_decode(const route *route, const char *path, struct MHD_Connection *connection,
                  const buffer *body, arguments *args, fault *why) {
    const char *name = path + strlen(route->path);
    if (route->kind == ROUTE_JSON)
        return body->length ? arguments_decode(args, body->data, body->length, name, why)
                            : arguments_decode(args, "{}", strlen("{}"), name, why);

    arguments_begin(args, route->op);
    if ((route->layout && !set_text(args, "layout", route->layout, why)) ||
        (route->name_field && !set_text(args, route->name_field, name, why)))
        return false;

    /* Other parameters are ignored, as the services that these routes stand in for ignore them. */
    for (const char *const *pair = route->parameters; pair[0]; pair += 2) {
        const char *value = MHD_lookup_connection_value(connection, MHD_GET_ARGUMENT_KIND, pair[0]);
        if (value && *value && !set_text(args, pair[1], value, why))
            return false;
    }
    return arguments_end(args, why);
}
