#include "console/tui/rules/previews.h"

#include "common/base/clock.h"
#include "common/model/code_text.h"
#include "common/model/layout.h"
#include "common/model/serial_type.h"
#include "console/base/values.h"

bool preview_rule(const json_t *request, buffer *out, fault *why) {
    rule grades;
    if (!rule_from_json(request, &grades, why) || !rule_is_sound(&grades, why))
        return false;

    grade_code parent = {"", 0};
    for (int level = 0; level < grades.levels; level++) {
        char first[PKSEED_VALUE_SIZE], last[PKSEED_VALUE_SIZE];
        shape children;
        code_child_shape(&grades, &parent, &children);
        shape_print(&children, grades.start[level], first);
        shape_print(&children, grades.max[level], last);

        buffer_printf(out, "level %d: %jd codes%s, %s to %s\n", level + 1,
                      grades.max[level] - grades.start[level] + 1, level ? " a parent" : "", first,
                      last);
        parent = code_child(&grades, &parent, grades.start[level]);
    }
    return true;
}

static bool add_values(const serial_type *type, const day_facts *day, int count, buffer *out,
                       fault *why) {
    shape printed;
    if (!numbering_shape(&type->scheme, &type->key, day, "acme", &printed, why))
        return false;
    if (format_is_plain(&type->scheme.form))
        printed.width = WIDTH_DEFAULT;

    for (int i = 0; i < count && i <= format_ceiling(&type->scheme.form) - type->start; i++) {
        char value[PKSEED_VALUE_SIZE];
        shape_print(&printed, type->start + i, value);
        buffer_printf(out, "%s%s", i ? ", then " : "", value);
    }
    return true;
}

static void add_next_period(const serial_type *type, const day_facts *today, buffer *out) {
    char now[PERIOD_SIZE], then[PERIOD_SIZE], text[DAY_SIZE];
    fault ignored;
    numbering_period(&type->scheme, today, now);

    for (int number = today->number + 1; *now && number < today->number + 400; number++) {
        day_facts day = calendar_facts(number, type->scheme.fiscal_start);
        numbering_period(&type->scheme, &day, then);
        if (text_equal(now, then))
            continue;

        calendar_print(number, text);
        buffer_printf(out, "\nOn %s it starts again, with ", text);
        add_values(type, &day, 1, out, &ignored);
        return;
    }
}

bool preview_serial(const json_t *request, buffer *out, fault *why) {
    serial_type type;
    int number;
    if (!serial_type_from_json(request, &type, why) || !numbering_is_safe(&type.scheme, why))
        return false;
    if (!calendar_day(type.zone, wall_ms(), &number))
        return fail(why, PKSEED_BAD_REQUEST, "'zone' must be an IANA name such as Asia/Shanghai");

    day_facts today = calendar_facts(number, type.scheme.fiscal_start);
    buffer_add_text(out, "The first value looks like ");
    if (!add_values(&type, &today, 2, out, why))
        return false;

    add_next_period(&type, &today, out);
    if (type.scheme.form.width)
        buffer_printf(out, "\nNumbers go up to %jd", format_ceiling(&type.scheme.form));
    if (numbering_is_scoped(&type.scheme))
        buffer_add_text(out, "\nEach scope is numbered apart");
    if (type.scheme.scrambled)
        buffer_add_text(out, "\nThe type's own key will give other digits");
    return true;
}

bool preview_layout(const json_t *request, buffer *out, fault *why) {
    char last[TIME_SIZE];
    layout plan;
    if (!layout_from_json(request, &plan, why))
        return false;

    text_time(last, layout_time_of(&plan, layout_last_position(&plan)));
    buffer_printf(out, "Lasts until %s\nEach node gives up to ", last);
    value_add_amount(out, layout_top_rate(&plan));
    buffer_add_text(out, " IDs a second");
    return true;
}
