#include "console/screens/previews.h"

#include "common/base/clock.h"
#include "common/model/format.h"
#include "common/model/layout.h"
#include "common/model/rule.h"
#include "console/values.h"

bool preview_rule(const json_t *request, buffer *out, fault *why) {
    SCOPED_BUFFER parent = {0};
    rule grades;
    if (!rule_from_json(request, &grades, why))
        return false;

    for (int level = 0; level < grades.levels; level++) {
        const char *prefix = buffer_text(&parent);
        int width = grades.width[level];
        buffer_printf(out, "level %d: %jd codes%s, %s%0*jd to %s%0*jd\n", level + 1,
                      grades.max[level] - grades.start[level] + 1, level ? " a parent" : "", prefix,
                      width, grades.start[level], prefix, width, grades.max[level]);
        buffer_printf(&parent, "%0*jd", width, grades.start[level]);
    }
    return true;
}

bool preview_serial(const json_t *request, buffer *out, fault *why) {
    char first[PKSEED_VALUE_SIZE], period[PERIOD_SIZE], now[TIME_SIZE];
    format template;
    shape printed;
    date today = {0};
    text_time(now, wall_ms());
    now[10] = '\0';
    text_date(now, &today);
    if (!format_parse(get_text(request, "format", ""), &template, why) ||
        !format_shape(&template, today, format_is_scoped(&template) ? "acme" : "", &printed, why))
        return false;

    if (format_is_plain(&template))
        printed.width = WIDTH_DEFAULT;
    shape_print(&printed, get_number(request, "start", 1), first);
    format_period(&template, today, period);
    buffer_printf(out, "The first value looks like %s", first);

    if (!format_is_plain(&template))
        buffer_printf(out, "\nNumbers go up to %jd", format_ceiling(&template));
    if (*period)
        buffer_printf(out, "\nEach period (such as %s) starts again", period);
    if (format_is_scoped(&template))
        buffer_add_text(out, "\nEach scope is numbered apart");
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
