#include "common/model/definition.h"

#include <strings.h>

const char *const kind_names[KIND_COUNT] = {"serial", "rule", "layout", "raised", "reset", "sweep"};
const char *const mode_names[MODE_COUNT] = {"cached", "strict", "gapless"};
const serial_type plain_serial = {.zone = "UTC", .start = 1};

/* A stored number that was edited into something else must not pass for the default. */
static bool has_whole_numbers(const json_t *object, fault *why) {
    for (const char *const *name = (const char *[]){"start", "step", "max_step", NULL}; *name;
         name++)
        if (json_object_get(object, *name) && !json_is_integer(json_object_get(object, *name)))
            return fail(why, PKSEED_BAD_REQUEST, "'%s' must be a whole number", *name);
    return true;
}

bool serial_type_from_json(const json_t *object, serial_type *parsed, fault *why) {
    *parsed = plain_serial;
    if (!has_whole_numbers(object, why) ||
        !format_parse(get_text(object, "format", ""), &parsed->form, why))
        return false;

    parsed->owns_split_rows = format_is_split(&parsed->form);
    const char *text;
    const json_t *digits;

    json_object_foreach (json_object_get(object, "earlier"), text, digits) {
        format earlier;
        if (!format_parse(text, &earlier, why))
            return false;
        parsed->owns_split_rows |= format_is_split(&earlier);
    }

    const char *mode = get_text(object, "mode", mode_names[MODE_CACHED]);
    while (parsed->mode < MODE_COUNT && strcasecmp(mode, mode_names[parsed->mode]) != 0)
        parsed->mode++;
    text_copy(parsed->zone, sizeof parsed->zone, get_text(object, "zone", plain_serial.zone));
    parsed->start = get_number(object, "start", 1);
    parsed->step = get_number(object, "step", 0);
    parsed->max_step = get_number(object, "max_step", 0);
    if (parsed->mode == MODE_COUNT)
        return fail(why, PKSEED_BAD_REQUEST, "'mode' is cached, strict or gapless, not '%s'", mode);

    if (parsed->start < 1 || parsed->start > format_ceiling(&parsed->form))
        return fail(why, PKSEED_BAD_REQUEST, "'start' does not fit the format's {seq:%d}",
                    parsed->form.width);
    if (parsed->step < 0 || (parsed->max_step && parsed->max_step < MAX(parsed->step, 1)))
        return fail(why, PKSEED_BAD_REQUEST, "'max_step' is below 'step'");
    return true;
}

json_t *serial_type_to_json(const serial_type *type) {
    return json_pack("{ss ss ss sI so* so*}", "format", type->form.text, "zone", type->zone, "mode",
                     mode_names[type->mode], "start", (json_int_t)type->start, "step",
                     type->step ? json_integer(type->step) : NULL, "max_step",
                     type->max_step ? json_integer(type->max_step) : NULL);
}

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
    return kind == KIND_SERIAL ? serial_type_from_json(body, &parsed->serial, &ignored)
           : kind == KIND_RULE ? rule_from_json(body, &parsed->rule, &ignored)
                               : layout_from_json(body, &parsed->layout, &ignored);
}
