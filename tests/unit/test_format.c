#include "tests/unit/unit.h"

#include "common/model/format.h"

#include <stdio.h>
#include <string.h>

static void random_format(dice *luck, format *form) {
    static const char *const pieces[] = {"{yyyy}",  "{yy}",    "{MM}",    "{dd}", "{scope}",
                                         "{seq:2}", "{seq:4}", "{seq:2}", "1",    "0",
                                         "A",       "-",       "{",       "}"};
    char text[64];
    fault why;
    do
        random_text(luck, text, 4, pieces, COUNT_OF(pieces));
    while (!format_parse(text, form, &why) || format_is_plain(form));
}

static void random_value(dice *luck, const format *form, format_reading *made, char *value) {
    static const char *const pieces[] = {"1", "0", "A", "-", "12"};
    date day = {2010 + roll(luck, 3), 1 + roll(luck, 12), 1 + roll(luck, 28)};
    shape printed;
    fault why;
    *made = (format_reading){.number = 1 + roll(luck, (int)format_ceiling(form))};

    while (format_is_scoped(form) && !made->scope[0])
        random_text(luck, made->scope, 3, pieces, COUNT_OF(pieces));
    format_period(form, day, made->period);
    assert_true(format_shape(form, day, made->scope, &printed, &why));
    shape_print(&printed, made->number, value);
}

/* So two counters of one template never print alike. */
TEST(a_value_reads_back_in_one_way) {
    dice luck = dice_from(1);
    for (int i = 0; i < 20000; i++) {
        char value[PKSEED_VALUE_SIZE];
        format form;
        format_reading made, read;
        random_format(&luck, &form);
        random_value(&luck, &form, &made, value);
        assert_true(format_read(&form, value, &read));
        assert_string_equal(read.period, made.period);
        assert_string_equal(read.scope, made.scope);
        assert_int_equal(read.number, made.number);
    }
}

TEST(templates_said_to_be_apart_never_meet) {
    dice luck = dice_from(2);
    int apart = 0, met = 0;
    for (int i = 0; i < 3000; i++) {
        format a, b;
        random_format(&luck, &a);
        random_format(&luck, &b);
        if (text_equal(a.text, b.text))
            continue;
        bool overlap = format_overlaps(&a, 0, &b);
        assert_int_equal(overlap, format_overlaps(&b, 0, &a));
        apart += !overlap;
        json_auto_t *printed = json_object();
        for (int n = 0; n < 400; n++) {
            char value[PKSEED_VALUE_SIZE];
            format_reading made;
            random_value(&luck, n < 200 ? &a : &b, &made, value);
            if (n < 200) {
                json_object_set_new(printed, value, json_true());
            } else if (json_object_get(printed, value)) {
                assert_true(overlap);
                met++;
            }
        }
    }
    assert_true(apart > 500 && met > 100);
}

TEST(plain_numbers_clash_only_as_far_as_they_went) {
    format plain, dated;
    fault why;
    assert_true(format_parse("", &plain, &why) && format_parse("{yyyy}{seq:4}", &dated, &why));
    assert_false(format_overlaps(&plain, 7, &dated));
    assert_true(format_overlaps(&plain, 8, &dated));
}

TEST(a_run_prints_as_printf_would) {
    dice luck = dice_from(3);
    for (int i = 0; i < 3000; i++) {
        shape form = {"a\"\\", "-z", 1 + roll(&luck, 22)};
        int64_t count = 1 + roll(&luck, 250);
        int64_t edge = one_in(&luck, 10) ? INT64_MAX - count : largest_of_width(roll(&luck, 19));
        int64_t back = roll(&luck, 150), first = MAX(edge - back, 0) + 1;
        SCOPED_BUFFER run = {0};
        SCOPED_BUFFER expected = {0};
        shape_add_run(&form, first, count, &run);
        for (int64_t n = 0; n < count; n++)
            buffer_printf(&expected, "\"a\\\"\\\\%0*jd-z\",", form.width, first + n);
        assert_string_equal(run.data, expected.data);
    }
}

RUN(CASE(a_value_reads_back_in_one_way), CASE(templates_said_to_be_apart_never_meet),
    CASE(plain_numbers_clash_only_as_far_as_they_went), CASE(a_run_prints_as_printf_would))
