#include "common/model/definition.h"

/* These are stored, and so never change. */
const char *const kind_names[KIND_COUNT] = {"serial",  "rule",   "layout", "raised",  "reset",
                                            "sweep",   "closed", "taken",  "retired", "printed",
                                            "missing", "series", "added",  "scope"};

definition_kind kind_from_name(const char *name) {
    definition_kind kind = 0;
    while (kind < KIND_COUNT && !text_equal(kind_names[kind], name))
        kind++;

    return kind;
}

bool kind_is_lasting(definition_kind kind) {
    return kind <= KIND_LAYOUT || (kind >= KIND_CLOSED && kind != KIND_MISSING);
}

static bool read_serial_type(const json_t *body, serial_type *parsed) {
    fault ignored;
    if (!serial_type_from_json(body, parsed, &ignored))
        return false;

    bool has_key = get_text(body, "scramble_key", NULL) != NULL;
    return has_key || !parsed->scheme.scrambled;
}

bool definition_read(definition_kind kind, const json_t *body, definition_body *parsed) {
    if (!json_is_object(body))
        return false;

    fault ignored;
    if (kind == KIND_SERIAL)
        return read_serial_type(body, &parsed->serial);
    if (kind == KIND_RULE)
        return rule_from_json(body, &parsed->rule, &ignored);

    return layout_from_json(body, &parsed->layout, &ignored);
}

/* Format 2 kept a rule under `widths`, and a blank entry among a type's `earlier` formats. */
void definition_migrate(definition_kind kind, json_t *body) {
    json_t *widths = json_object_get(body, "widths");
    if (kind == KIND_RULE && widths) {
        json_object_set(body, "rule", widths);
        json_object_del(body, "widths");
    }

    json_t *earlier = json_object_get(body, "earlier");
    json_object_del(earlier, "\t");
    if (earlier && json_object_size(earlier) == 0)
        json_object_del(body, "earlier");
}
