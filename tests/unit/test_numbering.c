/* Reading printed values, and which numberings are safe. test_format.c has random numberings. */
#include "tests/unit/unit.h"

#include "common/model/serial/numbering.h"

#include <string.h>

static const scramble_key key = {{1, 2, 3}};

/* `name` is a format, and perhaps a tab and its settings as JSON. */
static numbering numbering_of(const char *name) {
    numbering scheme;
    fault why;

    assert_true(numbering_from_name(name, &scheme, &why));
    return scheme;
}

static bool reads(const char *name, const char *value, const char *scope) {
    numbering scheme = numbering_of(name);
    value_reading reading;

    return numbering_read(&scheme, &key, value, scope, &reading);
}

static void assert_reads(const char *name, const char *value, const char *period, const char *scope,
                         int64_t number) {
    numbering scheme = numbering_of(name);
    value_reading reading;
    assert_true(numbering_read(&scheme, &key, value, NULL, &reading));

    assert_string_equal(reading.period, period);
    assert_string_equal(reading.scope, scope);
    assert_int_equal(reading.number, number);
}

TEST(a_value_tells_its_period_scope_and_number) {
    assert_reads("", "000042", "", "", 42);
    assert_reads("INV-{scope}-{yyyy}-{seq:4}", "INV-a-b-2025-0042", "2025", "a-b", 42);
    assert_reads("{scope}-{seq}", "a-1-23", "", "a-1", 23);
    assert_reads("{yy}{MM}{dd}{seq:2:base36}", "2402290Z", "24-02-29", "", 35);
    assert_reads("{week_year}W{ww}-{seq}", "2020W53-7", "2020-W53", "", 7);
    assert_reads("{yyyy}{MM}-{seq}\t{\"reset\":\"fiscal_year\",\"fiscal_start\":\"04-01\"}",
                 "202503-7", "FY2024", "", 7);
}

TEST(what_cannot_have_been_printed_is_not_read) {
    assert_false(reads("INV-{seq:4}", "INV-042", NULL));
    assert_false(reads("INV-{seq:4}", "INV-00420", NULL));
    assert_false(reads("INV-{seq:4}", "inv-0042", NULL));
    assert_false(reads("INV-{seq}", "INV-042", NULL));
    assert_false(reads("{seq:2:base32}", "0I", NULL));
    assert_false(reads("{yyyy}{MM}{dd}-{seq}", "20250229-1", NULL));
    assert_false(reads("{week_year}W{ww}-{seq}", "2021W53-1", NULL));
}

TEST(a_scope_that_is_given_must_be_the_values) {
    assert_true(reads("{scope}-{seq}", "acme-1", "ACME"));
    assert_false(reads("{scope}-{seq}", "acme-1", "other"));

    const char *each_its_own = "N{seq}\t{\"unique\":\"scope\"}";
    assert_true(reads(each_its_own, "N1", "acme"));
    assert_false(reads(each_its_own, "N1", NULL));
}

TEST(a_checked_value_with_one_wrong_digit_is_not_read) {
    numbering scheme = numbering_of("{yyyy}-{seq:5}{check:damm}\t{\"scramble\":true}");
    dice luck = dice_from(1);

    for (int i = 0; i < 300; i++) {
        int number = 1 + roll(&luck, 99999);
        day_facts day = calendar_facts(DAY_2000 + roll(&luck, 30000), scheme.fiscal_start);

        shape form;
        fault why;
        char value[PKSEED_VALUE_SIZE];
        assert_true(numbering_shape(&scheme, &key, &day, "", &form, &why));
        int length = (int)shape_print(&form, number, value);

        value_reading reading;
        assert_true(numbering_read(&scheme, &key, value, NULL, &reading));
        assert_int_equal(reading.number, number);

        int at = roll(&luck, length);
        value[at] = value[at] == '3' ? '4' : '3';
        assert_false(numbering_read(&scheme, &key, value, NULL, &reading));
    }
}

static bool is_safe(const char *name) {
    numbering scheme = numbering_of(name);
    fault why;

    return numbering_is_safe(&scheme, &why);
}

TEST(the_printed_date_must_settle_the_period) {
    assert_true(is_safe("{yyyy}{MM}-{seq}\t{\"reset\":\"quarter\"}"));
    assert_false(is_safe("{yyyy}{MM}-{seq}\t{\"reset\":\"quarter\",\"fiscal_start\":\"04-06\"}"));
    assert_true(is_safe("{week_year}{ww}-{seq}\t{\"reset\":\"week\"}"));
    assert_false(is_safe("{yyyy}{ww}-{seq}\t{\"reset\":\"week\"}"));

    numbering scheme = numbering_of("{yyyy}-{seq}\t{\"reset\":\"month\"}");
    fault why;
    assert_false(numbering_is_safe(&scheme, &why));
    assert_non_null(strstr(why.message, "between 2000-01-31 and 2000-02-01, and the format"));
}

TEST(a_scope_must_not_run_into_the_number) {
    assert_false(is_safe("{scope}{seq}"));
    assert_false(is_safe("{scope}0{seq}"));
    assert_false(is_safe("{scope}{seq}-"));

    assert_true(is_safe("{scope}-{seq}"));
    assert_true(is_safe("{scope}{seq:4}"));
    assert_true(is_safe("{scope}{seq}\t{\"unique\":\"scope\"}"));
}

static bool could_repeat(const char *earlier_name, const char *later_name) {
    numbering earlier = numbering_of(earlier_name);
    numbering later = numbering_of(later_name);

    return numbering_could_repeat(&earlier, 0, &later);
}

TEST(a_change_must_keep_the_counter_or_print_something_new) {
    assert_false(could_repeat("A{seq:4}", "A{seq:6}"));
    assert_false(could_repeat("A{seq:4}", "B{yyyy}{seq:4}"));
    assert_false(could_repeat("A{seq:4}", "A{seq:4}\t{\"fiscal_start\":\"04-01\"}"));

    assert_true(could_repeat("A{seq:6}", "a{yy}{seq:4}"));
    assert_true(could_repeat("A{seq:4}", "A{seq:4}\t{\"scramble\":true}"));
    assert_true(could_repeat("A{seq:4}", "A{seq:4}\t{\"unique\":\"scope\"}"));
    assert_true(could_repeat("{yyyy}-{seq}", "{yyyy}-{seq}\t{\"reset\":\"never\"}"));
    assert_true(could_repeat("{fy_end}-{seq}\t{\"fiscal_start\":\"07-01\"}",
                             "{fy_end}-{seq}\t{\"fiscal_start\":\"04-01\"}"));
}

RUN(CASE(a_value_tells_its_period_scope_and_number),
    CASE(what_cannot_have_been_printed_is_not_read), CASE(a_scope_that_is_given_must_be_the_values),
    CASE(a_checked_value_with_one_wrong_digit_is_not_read),
    CASE(the_printed_date_must_settle_the_period), CASE(a_scope_must_not_run_into_the_number),
    CASE(a_change_must_keep_the_counter_or_print_something_new))
