#include "common/model/definition.h"

const char *const kind_names[KIND_COUNT] = {"serial", "rule",   "layout", "raised",  "reset",
                                            "sweep",  "closed", "taken",  "retired", "printed"};

definition_kind kind_from_name(const char *name) {
    definition_kind kind = 0;
    while (kind < KIND_COUNT && !text_equal(kind_names[kind], name))
        kind++;
    return kind;
}

bool definition_read(definition_kind kind, const json_t *body, definition_body *parsed) {
    fault ignored;
    if (!json_is_object(body))
        return false;
    if (kind == KIND_SERIAL)
        return serial_type_from_json(body, &parsed->serial, &ignored) &&
               (!parsed->serial.scheme.scrambled || get_text(body, "scramble_key", NULL));
    return kind == KIND_RULE ? rule_from_json(body, &parsed->rule, &ignored)
                             : layout_from_json(body, &parsed->layout, &ignored);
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
