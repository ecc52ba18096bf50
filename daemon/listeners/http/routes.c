#include "daemon/listeners/http/routes.h"
#include "daemon/listeners/http/tinyid.h"

#include <glib.h>
#include <string.h>

// clang-format off
#define TINYID ROUTE_TINYID, OP_SERIAL, .dialect = DIALECT_TINYID
static const route routes[] = {
    {"/getSerialNum", ROUTE_PLAIN, OP_SERIAL,
     .parameters = {"type", "type", "scope", "scope", "date", "date", "key", "key"}},
    {"/getId", ROUTE_PLAIN, OP_ID, .parameters = {0}},
    {"/getCode", ROUTE_PLAIN, OP_CODE,
        .parameters = {"type", "type", "parent", "parent", "parentCode", "parent", "rule", "rule",
                    "scope", "scope", "key", "key"}},
    {"/api/segment/get/", ROUTE_PLAIN, OP_SERIAL, .name_field = "type", .dialect = DIALECT_LEAF},
    {"/api/snowflake/get/", ROUTE_PLAIN, OP_ID, .layout = "twitter", .dialect = DIALECT_LEAF},
    {"/tinyid/id/nextId", TINYID, .segment = false},
    {"/tinyid/id/nextIdSimple", TINYID, .simple = true},
    {"/tinyid/id/nextSegmentId", TINYID, .segment = true},
    {"/tinyid/id/nextSegmentIdSimple", TINYID, .segment = true, .simple = true},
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

char *route_parameter(struct MHD_Connection *connection, const buffer *body, const char *name) {
    const char *value = MHD_lookup_connection_value(connection, MHD_GET_ARGUMENT_KIND, name);
    g_autoptr(GHashTable) form =
        value ? NULL : g_uri_parse_params(buffer_text(body), -1, "&", G_URI_PARAMS_WWW_FORM, NULL);
    value = form ? g_hash_table_lookup(form, name) : value;
    return value && *value ? g_strdup(value) : NULL;
}

/* Tinyid cuts a batch that is too large down to its limit. */
static bool decode_tinyid(const route *route, struct MHD_Connection *connection, const buffer *body,
                          arguments *args, fault *why) {
    g_autofree char *type = route_parameter(connection, body, "bizType"),
                    *size = route_parameter(connection, body, "batchSize");
    if (size && !route->segment && (!text_number(size, &args->count) || args->count < 1))
        return fail(why, PKSEED_BAD_REQUEST, "batchSize must be a whole number from 1");

    args->count = route->segment ? TINYID_SEGMENT : MIN(args->count, COUNT_MAX);
    return type ? set_text(args, "type", type, why)
                : fail(why, PKSEED_BAD_REQUEST, "bizType is missing");
}

bool route_decode(const route *route, const char *path, struct MHD_Connection *connection,
                  const buffer *body, arguments *args, fault *why) {
    const char *name = path + strlen(route->path);
    if (route->kind == ROUTE_JSON)
        return body->length ? arguments_decode(args, body->data, body->length, name, why)
                            : arguments_decode(args, "{}", strlen("{}"), name, why);

    arguments_begin(args, route->op);
    if (route->kind == ROUTE_TINYID)
        return decode_tinyid(route, connection, body, args, why);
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
