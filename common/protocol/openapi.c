#include "common/protocol/openapi.h"

#include <glib.h>

#include "common/base/version.h"
#include "common/protocol/replies.h"

static json_t *text_schema(const field *spec) {
    json_t *schema = json_pack("{ss}", "type", "string");
    if (spec->type == FIELD_GRAMMAR)
        return schema;

    if (spec->type == FIELD_NAME || spec->min > 0)
        json_object_set_new(schema, "minLength", json_integer(1));
    json_object_set_new(schema, "maxLength", json_integer(spec->max));
    return schema;
}

static json_t *number_schema(const field *spec) {
    json_t *schema = json_pack("{ss ss sI}", "type", "integer", "format", "int64", "minimum",
                               (json_int_t)spec->min);

    /* A reader that keeps numbers as doubles would round a larger one. */
    if (spec->max <= INT32_MAX)
        json_object_set_new(schema, "maximum", json_integer(spec->max));
    return schema;
}

static json_t *kind_schema(const field *spec) {
    switch (spec->type) {
    case FIELD_NUMBER:
        return number_schema(spec);
    case FIELD_FLAG:
        return json_pack("{ss}", "type", "boolean");
    case FIELD_NUMBERS:
        return json_pack("{ss s{ss}}", "type", "array", "items", "type", "integer");
    case FIELD_OBJECT:
        return json_pack("{ss s{ss}}", "type", "object", "additionalProperties", "type", "integer");
    case FIELD_LIST:
        return json_pack("{ss sI}", "type", "array", "maxItems", (json_int_t)spec->max);
    case FIELD_TEXTS:
        return json_pack("{s[ss] s{ss}}", "type", "string", "array", "items", "type", "string");
    default:
        return text_schema(spec);
    }
}

static json_t *request_schema(const operation *op) {
    json_t *properties = json_object();
    json_t *required = json_array();

    for (const field *spec = op->fields; spec->name; spec++) {
        json_t *schema = kind_schema(spec);
        if (spec->help)
            json_object_set_new(schema, "description", json_string(spec->help));
        json_object_set_new(properties, spec->name, schema);

        if (spec->required && !spec->instead)
            json_array_append_new(required, json_string(spec->name));
    }
    json_object_set_new(properties, "tag", json_pack("{ss}", "description", "is echoed"));

    return json_pack("{ss so so sb}", "type", "object", "properties", properties, "required",
                     required, "additionalProperties", false);
}

static json_t *error_schema(void) {
    json_t *codes = json_array();
    for (pkseed_status status = PKSEED_BAD_REQUEST; status < PKSEED_UNREACHABLE; status++)
        json_array_append_new(codes, json_string(pkseed_status_name(status)));

    json_t *properties = json_pack("{s{ss sb} s{ss so} s{ss} s{ss} s{}}", "ok", "type", "boolean",
                                   "const", false, "error", "type", "string", "enum", codes,
                                   "message", "type", "string", "retry", "type", "boolean", "tag");
    return json_pack("{ss so s[ssss]}", "type", "object", "properties", properties, "required",
                     "ok", "error", "message", "retry");
}

static json_t *body_of(const char *schema_name) {
    return json_pack("{s{s{so}}}", "application/json", "schema", "$ref",
                     json_sprintf("#/components/schemas/%s", schema_name));
}

static json_t *responses(const char *reply_name) {
    return json_pack("{s{ss so} s{ss so}}", "200", "description", "Done", "content",
                     body_of(reply_name), "default", "description",
                     "Refused. 'retry' says whether another try may succeed.", "content",
                     body_of("Refusal"));
}

static json_t *key_header(void) {
    return json_pack("[{ss ss ss s{ss}}]", "name", "Idempotency-Key", "in", "header", "description",
                     "The same as 'key', quoted or bare", "schema", "type", "string");
}

/* serial.void becomes serialVoid. To be freed with g_free. */
static char *camel_case(const char *name) {
    g_auto(GStrv) words = g_strsplit(name, ".", -1);
    for (char **word = words + 1; *word; word++)
        **word = g_ascii_toupper(**word);

    return g_strjoinv("", words);
}

static json_t *describe(const operation *op, json_t *TAKEN reply, json_t *schemas) {
    g_autofree char *id = camel_case(op->name);
    g_autofree char *request_name = g_strdup_printf("%c%sRequest", g_ascii_toupper(*id), id + 1);
    g_autofree char *reply_name = g_strdup_printf("%c%sReply", g_ascii_toupper(*id), id + 1);
    json_object_set_new(schemas, request_name, request_schema(op));
    json_object_set_new(schemas, reply_name, reply);

    json_t *post = json_pack("{ss ss so}", "operationId", id, "summary", op->summary, "description",
                             json_sprintf("Needs the right %s.", rights_needed(op)));
    if (op->traits & TRAIT_KEYED)
        json_object_set_new(post, "parameters", key_header());

    json_object_set_new(post, "requestBody",
                        json_pack("{sb so}", "required", true, "content", body_of(request_name)));
    json_object_set_new(post, "responses", responses(reply_name));
    json_object_set_new(post, "x-repeatable", json_boolean(op->traits & TRAIT_REPEATABLE));
    json_object_set_new(post, "x-slow", json_boolean(op->traits & TRAIT_SLOW));

    return json_pack("{so}", "post", post);
}

json_t *openapi_describe(void) {
    json_t *paths = json_object();
    json_t *schemas = json_pack("{so}", "Refusal", error_schema());

    for (operation_id op = 0; op < OP_COUNT; op++) {
        json_t *reply = reply_schema(op);
        if (!reply)
            continue;

        g_autofree char *path = g_strconcat("/v1/", operations[op].name, NULL);
        json_object_set_new(paths, path, describe(&operations[op], reply, schemas));
    }

    json_t *info = json_pack(
        "{ss ss ss}", "title", "pkseed", "version", PKSEED_VERSION, "description",
        "Issued values are always strings. Later releases may add fields to replies. After no "
        "reply, send a request again only if it is x-repeatable or has an Idempotency-Key.");
    json_t *token = json_pack("{s{ss ss}}", "token", "type", "http", "scheme", "bearer");

    return json_pack("{ss so s[{ss}] s[{s[]} {}] so s{so so}}", "openapi", "3.1.0", "info", info,
                     "servers", "url", "/", "security", "token", "paths", paths, "components",
                     "schemas", schemas, "securitySchemes", token);
}
