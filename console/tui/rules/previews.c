#include "console/tui/rules/previews.h"

#include "common/base/clock.h"
#include "common/model/codes/code_text.h"
#include "common/model/layout.h"
#include "common/model/serial/serial_type.h"
#include "console/base/values.h"

enum { DAYS_LOOKED_AHEAD = 400 }; /* longer than any period */

static void add_level(const rule *grades, const grade_code *parent, buffer *out) {
    int level = parent->depth;
    grade_code first_child = code_child(grades, parent, rule_first(grades, level));
    grade_code last_child = code_child(grades, parent, grades->max[level]);

    char first[PKSEED_VALUE_SIZE], last[PKSEED_VALUE_SIZE];
    code_print(grades, &first_child, first);
    code_print(grades, &last_child, last);

    int64_t count = grades->max[level] - rule_first(grades, level) + 1;
    buffer_printf(out, "level %d: %s", level + 1, text_counted(count, "code").text);
    if (level > 0)
        buffer_add_text(out, " a parent");
    buffer_printf(out, ", %s to %s\n", first, last);
}

bool preview_rule(const json_t *request, buffer *out, fault *why) {
    rule grades;
    if (!rule_from_json(request, &grades, why))
        return false;
    if (!rule_is_sound(&grades, why))
        return false;

    grade_code parent = {"", 0};
    for (int level = 0; level < grades.levels; level++) {
        add_level(&grades, &parent, out);
        parent = code_child(&grades, &parent, rule_first(&grades, level));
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

    int64_t room = format_ceiling(&type->scheme.form) - type->start;
    for (int i = 0; i < count && i <= room; i++) {
        if (i > 0)
            buffer_add_text(out, ", then ");

        char value[PKSEED_VALUE_SIZE];
        shape_print(&printed, type->start + i, value);
        buffer_add_text(out, value);
    }

    return true;
}

static void add_next_period(const serial_type *type, const day_facts *today, buffer *out) {
    char now[PERIOD_SIZE];
    numbering_period(&type->scheme, today, now);
    if (!*now)
        return;

    for (int number = today->number + 1; number < today->number + DAYS_LOOKED_AHEAD; number++) {
        day_facts day = calendar_facts(number, type->scheme.fiscal_start);
        char then[PERIOD_SIZE];
        numbering_period(&type->scheme, &day, then);
        if (text_equal(now, then))
            continue;

        char text[DAY_SIZE];
        calendar_print(number, text);
        buffer_printf(out, "\nOn %s it starts again, with ", text);

        fault ignored;
        add_values(type, &day, 1, out, &ignored);
        return;
    }
}

bool preview_serial(const json_t *request, buffer *out, fault *why) {
    serial_type type;
    if (!serial_type_from_json(request, &type, why))
        return false;
    if (!numbering_is_safe(&type.scheme, why))
        return false;

    int number;
    if (!calendar_business_day(type.zone, type.day_starts, wall_ms(), &number))
        return fail(why, PKSEED_BAD_REQUEST, "'zone' must be an IANA name such as Asia/Shanghai");

    int64_t unix_ms;
    const char *effective = get_text(request, "effective", NULL);
    if (effective && !calendar_read("effective", effective, type.zone, &number, &unix_ms, why))
        return false;
    day_facts today = calendar_facts(number, type.scheme.fiscal_start);

    buffer_add_text(out, "The first value looks like ");
    if (!add_values(&type, &today, 2, out, why))
        return false;
    add_next_period(&type, &today, out);

    if (type.scheme.form.width)
        buffer_printf(out, "\nNumbers go up to %jd", format_ceiling(&type.scheme.form));
    if (numbering_is_scoped(&type.scheme))
        buffer_add_text(out, "\nEach tenant is numbered apart");
    if (type.scheme.scrambled)
        buffer_add_text(out, "\nThe type's own key will give other digits");

    return true;
}

bool preview_layout(const json_t *request, buffer *out, fault *why) {
    layout plan;
    if (!layout_from_json(request, &plan, why))
        return false;

    char last[TIME_SIZE];
    text_time(last, layout_time_of(&plan, layout_last_position(&plan)));

    buffer_printf(out, "Lasts until %s\nEach node gives up to ", last);
    value_add_amount(out, layout_top_rate(&plan));
    buffer_add_text(out, " IDs a second");

    return true;
}
