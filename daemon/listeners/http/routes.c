#include "daemon/listeners/http/routes.h"
#include "daemon/listeners/http/key_header.h"
#include "daemon/listeners/http/tinyid.h"

#include <glib.h>
#include <string.h>

// clang-format off
#define TINYID ROUTE_TINYID, OP_SERIAL, .dialect = DIALECT_TINYID
static const route routes[] = {
    {"/getSerialNum", ROUTE_PLAIN, OP_SERIAL,
     .parameters = {{"type", "type"}, {"scope", "scope"}, {"date", "date"}, {"key", "key"}}},
    {"/getId", ROUTE_PLAIN, .op = OP_ID},
    {"/getCode", ROUTE_PLAIN, OP_CODE,
     .parameters = {{"type", "type"}, {"parent", "parent"}, {"parentCode", "parent"},
                    {"rule", "rule"}, {"scope", "scope"}, {"key", "key"}}},
    {"/api/segment/get/", ROUTE_PLAIN, OP_SERIAL, .name_field = "type", .dialect = DIALECT_LEAF},
    {"/api/snowflake/get/", ROUTE_PLAIN, OP_ID, .layout = "twitter", .dialect = DIALECT_LEAF},
    {"/tinyid/id/nextId", TINYID, .segment = false},
    {"/tinyid/id/nextIdSimple", TINYID, .simple = true},
    {"/tinyid/id/nextSegmentId", TINYID, .segment = true},
    {"/tinyid/id/nextSegmentIdSimple", TINYID, .segment = true, .simple = true},
    {"/v1/", .kind = ROUTE_JSON},
    {"/openapi.json", .kind = ROUTE_DESCRIPTION},
    {"/metrics", .kind = ROUTE_METRICS},
    {"/healthz", .kind = ROUTE_ALIVE},
    {"/readyz", .kind = ROUTE_READY},
    {NULL, .kind = ROUTE_NONE},
};
// clang-format on

static bool matches(const route *route, const char *path) {
    bool name_follows = route->path[strlen(route->path) - 1] == '/';
    if (name_follows)
        return text_starts(path, route->path);

    return text_equal(path, route->path);
}

const route *route_find(const char *path) {
    const route *each = routes;
    while (each->path && !matches(each, path))
        each++;

    return each;
}

static bool set_text(arguments *args, const char *name, const char *text, fault *why) {
    return arguments_set(args, name, text, strlen(text), why);
}

static char *copy_unless_empty(const char *value) {
    if (!value || !*value)
        return NULL;

    return g_strdup(value);
}

char *route_parameter(struct MHD_Connection *connection, const buffer *body, const char *name) {
    const char *in_query = MHD_lookup_connection_value(connection, MHD_GET_ARGUMENT_KIND, name);
    if (in_query)
        return copy_unless_empty(in_query);

    g_autoptr(GHashTable) form =
        g_uri_parse_params(buffer_text(body), -1, "&", G_URI_PARAMS_WWW_FORM, NULL);
    if (!form)
        return NULL;

    return copy_unless_empty(g_hash_table_lookup(form, name));
}

static bool decode_tinyid(const route *route, struct MHD_Connection *connection, const buffer *body,
                          arguments *args, fault *why) {
    g_autofree char *type = route_parameter(connection, body, "bizType");
    g_autofree char *size = route_parameter(connection, body, "batchSize");

    if (route->segment) {
        args->count = TINYID_SEGMENT;
    } else if (size) {
        int64_t count;
        if (!text_number(size, &count) || count < 1)
            return fail(why, PKSEED_BAD_REQUEST, "batchSize must be a whole number from 1");

        /* Tinyid cuts a batch that is too large down to its limit. */
        args->count = MIN(count, COUNT_MAX);
    }

    if (!type)
        return fail(why, PKSEED_BAD_REQUEST, "bizType is missing");

    return set_text(args, "type", type, why);
}

static bool decode_json(const char *op_name, const buffer *body, arguments *args, fault *why) {
    if (body->length == 0)
        return arguments_decode(args, "{}", strlen("{}"), op_name, why);

    return arguments_decode(args, body->data, body->length, op_name, why);
}

static bool decode_plain(const route *route, const char *name, struct MHD_Connection *connection,
                         arguments *args, fault *why) {
    if (route->layout) {
        if (!set_text(args, "layout", route->layout, why))
            return false;
    }

    if (route->name_field) {
        if (!set_text(args, route->name_field, name, why))
            return false;
    }

    /* Other parameters are ignored, as the services that these routes stand in for ignore them. */
    for (const route_mapping *each = route->parameters; each->parameter; each++) {
        const char *value =
            MHD_lookup_connection_value(connection, MHD_GET_ARGUMENT_KIND, each->parameter);
        if (!value || !*value)
            continue;

        if (!set_text(args, each->field, value, why))
            return false;
    }

    return arguments_end(args, why);
}

static bool decode_fields(const route *route, const char *path, struct MHD_Connection *connection,
                          const buffer *body, arguments *args, fault *why) {
    const char *name = path + strlen(route->path);
    if (route->kind == ROUTE_JSON)
        return decode_json(name, body, args, why);

    arguments_begin(args, route->op);
    if (route->kind == ROUTE_TINYID)
        return decode_tinyid(route, connection, body, args, why);

    return decode_plain(route, name, connection, args, why);
}

/* The header counts wherever a retry's `key` would be used or refused, and not passed over. */
static bool reads_key_header(const route *route, operation_id op) {
    if (route->kind == ROUTE_JSON)
        return operations[op].traits & (TRAIT_KEYED | TRAIT_ISSUES);

    for (const route_mapping *each = route->parameters; each->parameter; each++) {
        if (text_equal(each->field, "key"))
            return true;
    }

    return false;
}

bool route_decode(const route *route, const char *path, struct MHD_Connection *connection,
                  const buffer *body, arguments *args, fault *why) {
    if (!decode_fields(route, path, connection, body, args, why))
        return false;

    const char *header = MHD_lookup_connection_value(connection, MHD_HEADER_KIND, KEY_HEADER);
    if (!header || !reads_key_header(route, args->op))
        return true;

    return key_header_apply(header, args, why);
}
