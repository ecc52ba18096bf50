/* Reading printed values, and which numberings are safe. test_format.c has random numberings. */
#include "tests/unit/unit.h"

#include "common/model/formats/numbering.h"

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

TEST(eras_month_names_letters_and_grown_numbers_read_back) {
    assert_reads("{yyyy+543}/{seq:2+}", "2568/100", "2025", "", 100);
    assert_reads("{yy+543}{MMM}{seq:3:letters}", "68MARABA", "25-03", "", 27);
    assert_reads("{yyyy-1911}{seq:4}", "990007", "2010", "", 7);
    assert_reads("{yyyy-1911}{seq:4}", "1000007", "2011", "", 7);
    assert_reads("{scope}-{yyyy-2018}-{seq}", "a-1-7-12", "2025", "a-1", 12);
    assert_reads("{yyyy+10000}{seq}", "120251", "2025", "", 1);
    assert_reads("{yy-2018}-{seq}", "00-1", "18", "", 1);
    assert_reads("{yy-2018}-{seq}", "90-1", "08", "", 1);
    assert_reads("RF{check:rf}{seq:12}", "RF18539007547034", "", "", 539007547034);

    assert_false(reads("{seq:2+}", "099", NULL));
    assert_false(reads("{seq:2+}", "9", NULL));
    assert_false(reads("{yyyy-1911}{seq:4}", "0990007", NULL));
    assert_false(reads("{yyyy-2018}-{seq}", "0-1", NULL));
    assert_false(reads("{yyyy+10000}-{seq}", "99999-1", NULL));
    assert_false(reads("{MMM}{seq}", "Mar1", NULL));
    assert_false(reads("RF{check:rf}{seq:12}", "RF19539007547034", NULL));
}

TEST(a_year_that_varies_in_length_must_not_run_into_its_neighbours) {
    assert_false(is_safe("{yyyy-1911}{seq}"));
    assert_false(is_safe("{yyyy-1911}{MM}{seq:4+}\t{\"unique\":\"scope\"}"));
    assert_false(is_safe("{scope}{yyyy-1911}-{seq:4}"));
    assert_false(is_safe("{yyyy-1911}{seq:2:base36}A{scope}"));
    assert_false(is_safe("{scope}{seq:4+}"));

    assert_true(is_safe("{yyyy-1911}{seq:4}"));
    assert_true(is_safe("{yyyy-1911}{MMM}{seq}"));
    assert_true(is_safe("{scope}{yyyy+543}{seq:4}"));
    assert_true(is_safe("{yyyy+543}{seq:4+}"));
}

TEST(a_width_may_start_to_grow_where_nothing_else_could_take_the_digit) {
    assert_false(could_repeat("A{seq:2}", "A{seq:2+}"));
    assert_false(could_repeat("{scope}-{seq:2+}", "{scope}-{seq:5+}"));
    assert_false(could_repeat("{seq:2+}", "0{seq:4}"));
    assert_false(could_repeat("INV-{seq}", "{MMM}-{seq}"));
    assert_false(could_repeat("{seq:3}", "{seq:3:letters}"));

    assert_true(could_repeat("{scope}{seq:2}", "{scope}{seq:2+}"));
    assert_true(could_repeat("{yyyy-1911}{seq:4}", "{yyyy-1911}{seq:5}"));
    assert_true(could_repeat("{seq:2+}", "{yy}{seq:4}"));
    assert_true(could_repeat("may-{seq}", "{MMM}-{seq}"));
    assert_true(could_repeat("{seq:3:base36}", "{seq:3:letters}"));
    assert_true(could_repeat("{yy}-{seq}", "{yy+543}-{seq}"));
}

/* The example, or "" if the second can take over from the first on that day. */
static const char *clash_from(date day, const char *earlier_name, const char *later_name) {
    static char example[PKSEED_VALUE_SIZE];
    numbering earlier = numbering_of(earlier_name);
    numbering later = numbering_of(later_name);
    int first = calendar_number(day);

    numbering_uses_clash((numbering_use){&earlier, {0, first - 1}, 0, false},
                         (numbering_use){&later, {first, DAY_LAST}, 0, false}, example);
    return example;
}

TEST(a_change_on_a_date_clashes_only_if_days_on_both_sides_print_alike) {
    const char *monthly = "{yyyy}{MM}-{seq:4}";
    const char *yearly = "{yyyy}{MM}-{seq:4}\t{\"reset\":\"year\"}";
    date july = {2025, 7, 1};

    assert_string_equal(clash_from(july, monthly, yearly), "");
    assert_string_equal(clash_from((date){2025, 7, 15}, monthly, yearly), "202507-0001");
    assert_string_equal(
        clash_from(july, "{yy}{MM}-{seq:4}", "{yy}{MM}-{seq:4}\t{\"reset\":\"year\"}"),
        "7001-0001");

    assert_string_equal(clash_from(july, "{yyyy}{seq:6}", "{yyyy}{MM}{seq:4}"), "2025070001");
    assert_string_equal(clash_from((date){2026, 1, 1}, "{yyyy}{seq:6}", "{yyyy}{MM}{seq:4}"), "");
    assert_string_equal(clash_from(july, "{yyyy}-{seq}", "{yyyy+543}-{seq}"), "");
    assert_string_equal(clash_from(july, "{yyyy+543}-{seq}", "{yyyy}-{seq}"), "2513-1");
}

TEST(ranges_share_no_counter_and_no_number) {
    numbering yearly = numbering_of("{yyyy}-{seq:4}");
    numbering endless = numbering_of("{yyyy}-{seq:4}\t{\"reset\":\"never\"}");
    numbering_use counted = {&yearly, ALL_DAYS, 0, false};
    numbering_use ranged = {&yearly, ALL_DAYS, 0, true};
    numbering_use also_ranged = {&endless, ALL_DAYS, 0, true};
    char example[PKSEED_VALUE_SIZE];

    assert_false(numbering_uses_clash(counted, counted, example));
    assert_true(numbering_uses_clash(counted, ranged, example));
    assert_false(numbering_uses_clash(ranged, also_ranged, example));

    yearly.scrambled = endless.scrambled = true;
    assert_true(numbering_uses_clash(ranged, also_ranged, example));
}

RUN(CASE(eras_month_names_letters_and_grown_numbers_read_back),
    CASE(a_year_that_varies_in_length_must_not_run_into_its_neighbours),
    CASE(a_width_may_start_to_grow_where_nothing_else_could_take_the_digit),
    CASE(a_change_on_a_date_clashes_only_if_days_on_both_sides_print_alike),
    CASE(ranges_share_no_counter_and_no_number), CASE(a_value_tells_its_period_scope_and_number),
    CASE(what_cannot_have_been_printed_is_not_read), CASE(a_scope_that_is_given_must_be_the_values),
    CASE(a_checked_value_with_one_wrong_digit_is_not_read),
    CASE(the_printed_date_must_settle_the_period), CASE(a_scope_must_not_run_into_the_number),
    CASE(a_change_must_keep_the_counter_or_print_something_new))
