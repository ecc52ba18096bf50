#include "common/protocol/replies.h"

#include <glib.h>
#include <string.h>

/* A shape is JSON that looks like the reply, with a type's name for each value. A field that ends
 * in '?' may be absent, and "*" stands for any field. */
#define AS_TEXT(...) #__VA_ARGS__
#define SHAPE(...) AS_TEXT({__VA_ARGS__})

// clang-format off
#define VALUES "ids": ["string"]
#define PAGE(...) "rows": [{__VA_ARGS__}], "more": "boolean", "total?": "integer"
#define VOIDED "value": "string", "to?": "string", "state": "string", "count": "integer", "reason": "string", \
    "dry_run?": "boolean"
#define SUBTREE "code": "string", "codes": "integer", "retired": "boolean", "changed": "boolean"
#define PLACED_CODE "code": "string", "label": "string or null", "parent": "string"
#define NUMBER "value?": "string", "state?": "string", "key?": "string", "date?": "string", "issued_at?": "string", \
    "count?": "integer", "reference?": "string", "reason?": "string", "voided_at?": "string", "voided_by?": "string", \
    "later_value?": "string", "earlier_values?": ["string"], "scope?": "string"
#define SUMS "whole?": "boolean", "rewound?": "boolean", "erased?": "boolean", "issued?": "integer", "void?": "integer", \
    "earlier?": "integer", "skipped?": "integer", "missing?": "integer", "doubled?": "integer", "first_doubled?": "integer"
#define NUMBERING "format?": "string", "zone?": "string", "mode?": "string", "step?": "integer", "max_step?": "integer", \
    "reset?": "string", "fiscal_start?": "string", "unique?": "string", "ordered?": "boolean", "days_back?": "integer", \
    "days_ahead?": "integer", "scramble?": "boolean", "day_starts?": "string", "ranges?": "boolean", \
    "known_scopes?": "boolean", "exact_scopes?": "boolean", "pruned?": "boolean", "effective?": "string"
#define SERIAL_TYPE "type": "string", "scope?": "string", NUMBERING, "start?": "integer", "dated?": "object", \
    "stages?": [{NUMBERING, "start?": "integer"}], "retired?": "boolean"
#define GRADES "rule?": "string", "max?": ["integer"], "masks?": "any", "separator?": "any", "require_parent?": "boolean", \
    "pad?": "boolean", "register?": "boolean", "fill?": "boolean"
#define RANGE "type": "string", "scope?": "string or null", "first": "integer", "last": "integer", "reference": "string", \
    "valid_from?": "string or null", "valid_until?": "string or null"
#define GROUP "group?": "string", "counters?": "integer", "attention?": "integer"

static const char *const shapes[OP_COUNT] = {
    [OP_ID] = SHAPE(VALUES),
    [OP_SERIAL] = SHAPE(VALUES, "state?": "string", "reference?": "string"),
    [OP_CODE] = SHAPE(VALUES),
    [OP_PING] = SHAPE("version": "string", "node": "integer or null", "ready": "boolean"),
    [OP_DECODE] = SHAPE("layout": "string", "node": "integer", "time": "string", "unix_ms": "integer",
        "fields": {"*": "integer"}),
    [OP_SERIAL_LEASE] = SHAPE("ranges": [{"first": "string", "last": "string"}], "prefix": "string",
        "suffix": "string", "width": "integer"),

    [OP_CODE_CLAIM] = SHAPE(VALUES),
    [OP_CODE_EXPLAIN] = SHAPE("code": "string", "rule": "string", "level": "integer", "last_level": "boolean",
        "ancestors": ["string"], "taken": "boolean", "children": "integer", "children_left": "integer",
        "next_child": "string or null", "label?": "string or null", "retired?": "boolean", "moved_to?": "string"),
    [OP_CODE_CHILDREN] = SHAPE("children_left": "integer", PAGE("code": "string", "label?": "string or null",
        "by_hand?": "boolean", "children?": "integer", "children_left?": "integer")),
    [OP_CODE_FIND] = SHAPE(PAGE(PLACED_CODE, "scope?": "string or null")),
    [OP_CODE_LABEL] = SHAPE("code": "string", "label": "string or null", "changed": "boolean"),
    [OP_CODE_RETIRE] = SHAPE(SUBTREE),
    [OP_CODE_RESTORE] = SHAPE(SUBTREE),
    [OP_CODE_MOVE] = SHAPE("map": [{"from": "string", "to": "string"}], "dry_run": "boolean"),
    [OP_CODE_EXPORT] = SHAPE("rows": [{PLACED_CODE}], "after": "string or null"),

    [OP_SERIAL_DEFINE] = SHAPE(SERIAL_TYPE, "changed": "boolean"),
    [OP_SCOPE_ADD] = SHAPE("scope": "string", "changed": "boolean"),
    [OP_SCOPE_SHOW] = SHAPE("scope": "string", "state": "string", "last_used": "string or null", "alert": "string or null",
        "rows": [{"type": "string", "kind": "string", "last?": "string or null", "alert?": "string or null",
            "own?": "boolean", "start?": "any", "changes_on?": "string", "next_format?": "string", NUMBERING, GRADES}]),
    [OP_RANGE_ADD] = SHAPE(RANGE, "changed": "boolean"),
    [OP_SERIAL_SKIP] = SHAPE("next": "string", "skipped": "integer", "changed": "boolean"),
    [OP_SERIAL_VOID] = SHAPE(VOIDED),
    [OP_SERIAL_UNVOID] = SHAPE(VOIDED),
    [OP_SERIAL_AUDIT] = SHAPE(SUMS, "counter?": "string", "period?": "string", "from?": "string", "to?": "string",
        "first?": "integer", "last?": "integer", "more?": "boolean", "counters?": ["object"],
        "rows?": [{NUMBER, SUMS, "number?": "integer", "last?": "integer", "other_key?": "string"}]),
    [OP_SERIAL_PEEK] = SHAPE("next": "string"),
    [OP_SERIAL_LOOKUP] = SHAPE(NUMBER, "rows?": [{NUMBER}], "more?": "boolean"),
    [OP_SERIAL_CLOSE] = SHAPE("type": "string", "scope?": "string", "before": "string", "exempt?": "boolean",
        "changed": "boolean"),
    [OP_SERIAL_LAST] = SHAPE("last": "string or null"),
    [OP_SERIAL_START] = SHAPE("started": "boolean", "raised": "boolean"),

    [OP_SEEDS] = SHAPE(PAGE("type": "string", "value?": "integer or null", "version?": "integer or null",
        "kind?": "string", "ceiling?": "integer or null", "share?": "number or null", "rate?": "number or null",
        "ends_in_seconds?": "integer or null", GROUP)),
    [OP_SEGMENTS] = SHAPE(PAGE("type": "string", "mode": "string", "position": "integer", "remaining": "integer",
        "step": "integer", "rate": "number", "share": "number", "lasts_seconds": "integer or null",
        "current": "object or null", "next": "object or null", GROUP)),
    [OP_RULES] = SHAPE(PAGE("type": "string", GRADES, "start?": ["integer"], "exact_scopes?": "boolean",
        "retired?": "boolean")),
    [OP_SERIALS] = SHAPE(PAGE(SERIAL_TYPE)),
    [OP_LAYOUTS] = SHAPE(PAGE("layout": "string", "fields": "string", "epoch": "string", "tick_ms": "integer",
        "last_day": "string", "top_rate": "integer or null")),
    [OP_CLOSINGS] = SHAPE(PAGE("type": "string", "scope": "string or null", "before": "string", "exempt?": "boolean",
        "who?": "string or null", "time?": "string or null")),
    [OP_SCOPES] = SHAPE(PAGE("scope": "string", "state": "string", "types": ["string"], "last_used": "string or null",
        "alert": "string or null")),
    [OP_SCOPE_SERIALS] = SHAPE(PAGE(SERIAL_TYPE)),
    [OP_RANGES] = SHAPE(PAGE(RANGE, "left": "integer", "state": "string")),
    [OP_DAEMONS] = SHAPE(PAGE("id": "string", "node": "integer or null", "host": "string", "version": "string",
        "heartbeat": "string", "age_seconds": "integer", "leased": "boolean", "self": "boolean")),
    [OP_LOG] = SHAPE(PAGE("time": "string", "revision": "integer", "who": "string", "action": "string",
        "subject": "string", "before": "any", "after": "any")),
    [OP_EVENTS] = SHAPE(PAGE("number": "integer", "time": "string", "level": "string", "event": "string",
        "message": "string", "suppressed": "integer")),
    [OP_STATUS] = SHAPE("version": "string", "host": "string", "node": "integer or null", "ready": "boolean",
        "store": "string", "store_format": "integer", "store_health": "string", "uptime_seconds": "integer",
        "counters": "integer", "waiting": "integer", "rate": "number",
        "alerts": [{"name": "string", "severity": "string", "message": "string", "fix": "string"}]),
    [OP_STATS] = SHAPE("totals": {"*": {"requests": "integer", "values": "integer"}}, "errors": {"*": "integer"},
        "requests_by_listener": {"*": "integer"}, "races": "integer", "store_failures": "integer", "history": "object"),
    [OP_DOCTOR] = SHAPE("healthy": "boolean",
        "rows": [{"check": "string", "passed": "boolean", "detail": "string", "fix": "string or null"}]),
};

static const char in_every_reply[] = SHAPE("ok": "boolean", "tag?": "any", "warnings?": ["string"]);
// clang-format on

static json_t *schema_of(const json_t *shape);

static json_t *value_schema(const char *words) {
    if (text_equal(words, "any"))
        return json_object();

    g_autofree char *type = g_strndup(words, strcspn(words, " "));
    json_t *schema = json_pack("{ss}", "type", type);
    if (!text_equal(type, words))
        json_object_set_new(schema, "type", json_pack("[ss]", type, "null"));

    if (text_equal(type, "integer"))
        json_object_set_new(schema, "format", json_string("int64"));
    if (text_equal(type, "object"))
        json_object_set_new(schema, "additionalProperties", json_true());
    return schema;
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as the shapes above
static json_t *object_schema(const json_t *shape) {
    const json_t *of_any_field = json_object_get(shape, "*");
    if (of_any_field)
        return json_pack("{ss so}", "type", "object", "additionalProperties",
                         schema_of(of_any_field));

    json_t *properties = json_object();
    json_t *required = json_array();
    const char *marked;
    const json_t *value;
    json_object_foreach ((json_t *)shape, marked, value) {
        g_autofree char *name = g_strndup(marked, strcspn(marked, "?"));
        json_object_set_new(properties, name, schema_of(value));

        if (text_equal(name, marked))
            json_array_append_new(required, json_string(name));
    }

    return json_pack("{ss so so}", "type", "object", "properties", properties, "required",
                     required);
}

// NOLINTNEXTLINE(misc-no-recursion)
static json_t *schema_of(const json_t *shape) {
    if (json_is_string(shape))
        return value_schema(json_string_value(shape));
    if (json_is_array(shape))
        return json_pack("{ss so}", "type", "array", "items", schema_of(json_array_get(shape, 0)));

    return object_schema(shape);
}

json_t *reply_schema(operation_id op) {
    if (!shapes[op])
        return NULL;

    json_auto_t *shape = must_have(json_loads(in_every_reply, 0, NULL));
    json_object_update_new(shape, must_have(json_loads(shapes[op], 0, NULL)));
    return schema_of(shape);
}
