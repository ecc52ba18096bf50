#include "daemon/listeners/routes.h"

#include <string.h>

// clang-format off
static const route routes[] = {
    {"/getSerialNum", ROUTE_PLAIN, "serial", .parameters = {"type", "type"}},
    {"/getId", ROUTE_PLAIN, "id", .parameters = {0}},
    {"/getCode", ROUTE_PLAIN, "code",
        .parameters = {"type", "type", "parentCode", "parent", "rule", "rule"}},
    {"/api/segment/get/", ROUTE_PLAIN, "serial", .name_field = "type"},
    {"/api/snowflake/get/", ROUTE_PLAIN, "id", .layout = "twitter"},
    {"/v1/", ROUTE_JSON, .name_field = "op"},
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

static bool set_text(json_t *args, const char *name, const char *text, fault *why) {
    return json_object_set_new_nocheck(args, name, json_string(text)) == 0 ||
           fail(why, PKSEED_BAD_REQUEST, "'%s' is not UTF-8", name);
}

/* Other parameters are ignored, as the services that these routes stand in for ignore them. */
static bool read_query(const route *found, struct MHD_Connection *connection, json_t *args,
                       fault *why) {
    for (const char *const *pair = found->parameters; pair[0]; pair += 2) {
        const char *value = MHD_lookup_connection_value(connection, MHD_GET_ARGUMENT_KIND, pair[0]);
        if (value && *value && !set_text(args, pair[1], value, why))
            return false;
    }
    return true;
}

static json_t *read_body(const buffer *body, const char *op, fault *why) {
    json_auto_t *args =
        body->length ? request_decode(body->data, body->length, why) : json_object();
    if (args && !json_is_object(args))
        fault_set(why, PKSEED_BAD_REQUEST, "a request is one JSON object");
    else if (args && json_object_get(args, "op") && !text_equal(get_text(args, "op", NULL), op))
        fault_set(why, PKSEED_BAD_REQUEST, "'op' differs from the path");
    else
        return json_incref(args);
    return NULL;
}

json_t *route_request(const route *found, const char *path, struct MHD_Connection *connection,
                      const buffer *body, fault *why) {
    const char *name = path + strlen(found->path);
    json_auto_t *args = found->kind == ROUTE_JSON ? read_body(body, name, why) : json_object();
    if (!args)
        return NULL;
    if (found->op)
        json_object_set_new_nocheck(args, "op", json_string_nocheck(found->op));
    if (found->layout)
        json_object_set_new_nocheck(args, "layout", json_string_nocheck(found->layout));
    bool read = (!found->name_field || set_text(args, found->name_field, name, why)) &&
                read_query(found, connection, args, why);
    return read ? json_incref(args) : NULL;
}
