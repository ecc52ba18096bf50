#include "tests/unit/unit.h"

#include "common/model/serial/history.h"

#include <glib.h>

static timeline line_of(const char *of_type, const char *of_series) {
    json_auto_t *type = json_loads(of_type, 0, NULL);
    json_auto_t *series = json_loads(of_series, 0, NULL);
    timeline line;
    fault why;
    assert_true(timeline_read(type, series, &line, &why));
    return line;
}

static int day_of(int year, int month, int day) {
    return calendar_number((date){year, month, day});
}

TEST(a_scope_wins_over_its_type_and_a_later_date_over_an_earlier) {
    timeline line = line_of("{\"format\":\"A{seq}\",\"dated\":{\"2026-01-01\":{\"format\":\"C{seq}"
                            "\",\"zone\":\"Asia/Tokyo\"},"
                            "\"2025-01-01\":{\"format\":\"B{seq}\"}}}",
                            "{\"dated\":{\"2025-07-01\":{\"format\":\"S{seq}\"}}}");

    assert_string_equal(timeline_on(&line, day_of(2024, 12, 31))->scheme.form.text, "A{seq}");
    assert_string_equal(timeline_on(&line, day_of(2025, 1, 1))->scheme.form.text, "B{seq}");
    assert_string_equal(timeline_on(&line, day_of(2025, 7, 1))->scheme.form.text, "S{seq}");
    assert_string_equal(timeline_on(&line, day_of(2026, 1, 1))->scheme.form.text, "S{seq}");
    assert_string_equal(timeline_on(&line, day_of(2026, 1, 1))->zone, "Asia/Tokyo");
    timeline_free(&line);
}

TEST(every_document_of_a_safe_timeline_has_the_floor_of_its_counter) {
    static const char *const dates[] = {
        "{yyyy}",        "{yy}{MM}", "{yyyy}{MM}{dd}", "{week_year}{ww}",
        "{fy_start}{Q}", "{MM}",     "{yyyy}{dd}",     ""};
    g_autoptr(GRand) dice = g_rand_new_with_seed(1);
    int safe = 0;

    for (int turn = 0; turn < 400; turn++) {
        const char *before = dates[g_rand_int_range(dice, 0, COUNT_OF(dates))];
        const char *after = turn % 2 ? before : dates[g_rand_int_range(dice, 0, COUNT_OF(dates))];
        int month = turn % 3 ? g_rand_int_range(dice, 1, 13) : 1;
        int first = turn % 4 ? 1 : g_rand_int_range(dice, 1, 29);
        g_autofree char *type = g_strdup_printf("{\"format\":\"A%s-{seq}\",\"dated\":{\"2025-%02d-%"
                                                "02d\":{\"format\":\"B%s-{seq}\",\"start\":9}}}",
                                                before, month, first, after);

        fault why;
        timeline line = line_of(type, "{}");
        bool is_safe = timeline_is_safe(&line, &why);
        safe += is_safe;

        for (int day = day_of(2024, 1, 1); is_safe && day < day_of(2027, 1, 1); day += 3) {
            const serial_type *stage = timeline_on(&line, day);
            day_facts facts = calendar_facts(day, stage->scheme.fiscal_start);
            char period[PERIOD_SIZE];
            numbering_period(&stage->scheme, &facts, period);
            assert_int_equal(timeline_bounds(&line, period).floor, stage->start);
        }
        timeline_free(&line);
    }

    assert_in_range(safe, 100, 350);
}

TEST(a_history_refuses_only_the_days_that_it_has) {
    timeline monthly = line_of("{\"format\":\"{yyyy}{MM}{seq}\"}", "{}");
    timeline changing = line_of(
        "{\"format\":\"{yyyy}{MM}{seq}\",\"dated\":{\"2025-07-01\":{\"reset\":\"year\"}}}", "{}");
    json_auto_t *earlier = json_object();
    fault why;

    history_add(earlier, monthly.stages, (day_span){day_of(2025, 1, 1), day_of(2025, 6, 30)}, 1);
    assert_true(history_check(earlier, &changing, true, "it", &why));

    history_add(earlier, monthly.stages, (day_span){day_of(2025, 7, 1), day_of(2025, 7, 1)}, 1);
    assert_false(history_check(earlier, &changing, true, "it", &why));
    timeline_free(&monthly);
    timeline_free(&changing);
}

RUN(CASE(a_scope_wins_over_its_type_and_a_later_date_over_an_earlier),
    CASE(every_document_of_a_safe_timeline_has_the_floor_of_its_counter),
    CASE(a_history_refuses_only_the_days_that_it_has))
