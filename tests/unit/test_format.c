#include "tests/unit/unit.h"

#include "common/model/formats/numbering.h"

#include <stdio.h>
#include <string.h>
#include <sys/param.h>

static const scramble_key key = {{1, 2, 3}};

static const char *pick(dice *luck, const char *const *choices, int count) {
    return choices[roll(luck, count)];
}

#define PICK(...) \
    pick(luck, (const char *[]){__VA_ARGS__}, COUNT_OF(((const char *[]){__VA_ARGS__})))

static void random_text_of_format(dice *luck, char *text) {
    static const char *const pieces[] = {"{yyyy}",
                                         "{yy}",
                                         "{MM}",
                                         "{dd}",
                                         "{fy_start}",
                                         "{fy_end:2}",
                                         "{Q}",
                                         "{week_year}",
                                         "{ww}",
                                         "{DDD}",
                                         "{scope}",
                                         "{scope}",
                                         "{seq}",
                                         "{seq}",
                                         "{seq:1}",
                                         "{seq:2}",
                                         "{seq:1:base32}",
                                         "{seq:1:base36}",
                                         "{check:luhn}",
                                         "{check:mod11}",
                                         "{seq:1+}",
                                         "{seq:2+}",
                                         "{seq:1:letters}",
                                         "{MMM}",
                                         "{yyyy+543}",
                                         "{yy+543}",
                                         "{yyyy-1911}",
                                         "{yyyy-1999}",
                                         "{check:rf}",
                                         "{check:731}",
                                         "{check:mod10r}",
                                         "1",
                                         "0",
                                         "X",
                                         "-"};
    random_text(luck, text, 5, pieces, COUNT_OF(pieces));
}

/* With the format `text`, unless that is NULL. */
static numbering random_numbering(dice *luck, const char *text) {
    for (;;) {
        char own[96];
        numbering scheme;
        fault why;
        random_text_of_format(luck, own);
        json_auto_t *object =
            json_pack("{ss ss ss ss sb}", "format", text ? text : own, "reset",
                      PICK("auto", "auto", "auto", "never", "year", "fiscal_year", "quarter",
                           "month", "week", "day"),
                      "fiscal_start", PICK("01-01", "01-01", "04-01", "03-16"), "unique",
                      PICK("type", "type", "scope"), "scramble", one_in(luck, 4));
        if (numbering_from_json(object, &scheme, &why) && !format_is_plain(&scheme.form))
            return scheme;
    }
}

typedef struct {
    int first_day, days, stride;
    int scopes, numbers;
} sample;

static const char *const scopes[] = {"a", "a1", "1", "11", "1a", "a0", "xa"};

/* Prints the sample into `seen`, which maps a space and a value to its counter and number. True if
 * one value comes from two of those. */
static bool repeats(const numbering *scheme, sample over, bool spaces, json_t *seen) {
    for (int i = 0; i < over.days; i += over.stride)
        for (int s = 0; s < (numbering_is_scoped(scheme) ? over.scopes : 1); s++) {
            char period[PERIOD_SIZE], value[PKSEED_VALUE_SIZE], name[256], source[128];
            const char *scope = numbering_is_scoped(scheme) ? scopes[s] : "";
            day_facts day = calendar_facts(over.first_day + i, scheme->fiscal_start);
            shape printed;
            fault why;
            numbering_period(scheme, &day, period);
            assert_true(numbering_shape(scheme, &key, &day, scope, &printed, &why));

            for (int number = 1; number <= over.numbers && number <= format_ceiling(&scheme->form);
                 number++) {
                shape_print(&printed, number, value);
                snprintf(name, sizeof name, "%s/%s", spaces ? scope : "", value);
                text_fold(name, sizeof name, name);
                snprintf(source, sizeof source, "%s#%s#%d", period, scope, number);
                if (!text_equal(get_text(seen, name, source), source))
                    return true;
                json_object_set_new(seen, name, json_string(source));
            }
        }
    return false;
}

static bool repeats_alone(const numbering *scheme, sample over) {
    json_auto_t *seen = json_object();
    return repeats(scheme, over, scheme->per_scope, seen);
}

TEST(a_numbering_is_refused_just_when_it_repeats) {
    dice luck = dice_from(1);
    int safe = 0, refused = 0;
    for (int i = 0; i < 200; i++) {
        numbering scheme = random_numbering(&luck, NULL), in_order = scheme;
        fault why;
        in_order.scrambled = false; /* or one number a day would not show it */
        bool by_date = repeats_alone(&in_order, (sample){DAY_2000 + 7000, 30 * 366, 1, 1, 1});
        bool by_scope =
            repeats_alone(&scheme, (sample){DAY_2000 + 4000, 400, 133, COUNT_OF(scopes), 120});

        if (numbering_is_safe(&scheme, &why)) {
            assert_false(by_date || by_scope);
            safe++;
        } else if (strstr(why.message, "'reset'")) {
            assert_true(by_date);
            refused++;
        }
    }
    assert_true(safe > 50 && refused > 50);
}

static numbering random_safe(dice *luck, const char *text) {
    for (;;) {
        fault why;
        numbering scheme = random_numbering(luck, text);
        if ((scheme.reset <= RESET_NEVER || one_in(luck, 8)) && numbering_is_safe(&scheme, &why))
            return scheme;
    }
}

TEST(a_change_that_is_allowed_never_repeats) {
    dice luck = dice_from(2);
    int allowed = 0, met = 0;
    for (int i = 0; i < 500; i++) {
        numbering a = random_safe(&luck, NULL),
                  b = random_safe(&luck, one_in(&luck, 2) ? a.form.text : NULL);
        json_auto_t *seen = json_object();
        sample over = {DAY_2000 + 4000, 800, 37, 4, 12};
        bool spaces = a.per_scope && b.per_scope;

        /* Tenants that each had the same numbers say nothing about the change. */
        if (repeats(&a, over, spaces, seen))
            continue;
        json_auto_t *alone = json_object();
        bool repeated = !repeats(&b, over, spaces, alone) && repeats(&b, over, spaces, seen);
        assert_true(!repeated || numbering_could_repeat(&a, 0, &b));
        allowed += !numbering_could_repeat(&a, 0, &b);
        met += repeated;
    }
    assert_true(allowed > 100 && met > 20);
}

TEST(a_value_reads_back_to_its_counter_and_number) {
    dice luck = dice_from(4);
    for (int i = 0; i < 600; i++) {
        numbering scheme = random_safe(&luck, NULL);
        for (int n = 0; n < 10; n++) {
            char value[PKSEED_VALUE_SIZE], period[PERIOD_SIZE];
            const char *scope =
                numbering_is_scoped(&scheme) ? scopes[roll(&luck, COUNT_OF(scopes))] : "";
            day_facts day =
                calendar_facts(DAY_2000 + roll(&luck, DAY_2100 - DAY_2000), scheme.fiscal_start);
            int number = 1 + roll(&luck, (int)MIN(format_ceiling(&scheme.form), 5000));
            shape printed;
            fault why;
            numbering_period(&scheme, &day, period);
            assert_true(numbering_shape(&scheme, &key, &day, scope, &printed, &why));
            shape_print(&printed, number, value);

            value_reading read;
            assert_true(
                numbering_read(&scheme, &key, value, scheme.per_scope ? scope : NULL, &read));
            assert_string_equal(read.period, period);
            assert_string_equal(read.scope, scope);
            assert_int_equal(read.number, number);
        }
    }
}

TEST(scrambling_is_a_permutation_that_never_changes) {
    scrambler with = scrambler_for(&key, "2025");
    for (const int *base = (int[]){10, 32, 36, 0}; *base; base++)
        for (int width = 1, size = *base; width <= 3; width++, size *= *base)
            for (int number = 1; number < size; number++) {
                int64_t moved = scramble(&with, *base, width, number);
                assert_in_range(moved, 1, size - 1);
                assert_int_equal(unscramble(&with, *base, width, moved), number);
            }

    assert_int_equal(unscramble(&with, 36, 12, scramble(&with, 36, 12, 7)), 7);
    assert_int_equal(scramble(&with, 10, 18, 1), 663703751066607194);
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
        shape form = {"a\"\\", "-z", .width = 1 + roll(&luck, 22)};
        int64_t count = one_in(&luck, 4) ? 1 : 1 + roll(&luck, 250);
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

/* Maps each value to its counter and number. True if one of them was there from another. */
static bool use_repeats(numbering_use use, json_t *seen, bool add) {
    const numbering *scheme = use.scheme;
    const char *scope = numbering_is_scoped(scheme) ? "1" : "";

    for (int number = use.days.first; number <= use.days.last; number++) {
        day_facts day = calendar_facts(number, scheme->fiscal_start);
        char period[PERIOD_SIZE];
        shape printed;
        fault why;
        numbering_period(scheme, &day, period);
        assert_true(format_shape(&scheme->form, &day, scope, &printed, &why));

        for (int n = 1; n <= MIN(format_ceiling(&scheme->form), 111); n = n * 10 + 1) {
            char value[PKSEED_VALUE_SIZE], source[128];
            shape_print(&printed, n, value);
            snprintf(source, sizeof source, "%s#%s#%d", use.is_ranged ? "range" : period, scope, n);

            if (add)
                json_object_set_new(seen, value, json_string(source));
            else if (!text_equal(get_text(seen, value, source), source))
                return true;
        }
    }

    return false;
}

static numbering random_dated(dice *luck, const char *text) {
    for (;;) {
        fault why;
        numbering scheme = random_numbering(luck, text);
        scheme.scrambled = false;
        if (numbering_is_safe(&scheme, &why))
            return scheme;
    }
}

static const char *some_dated_format(dice *luck) {
    return PICK("{yyyy}{MM}-{seq:2}", "{yyyy}{MM}-{seq:2+}", "{yy}{MM}{dd}{seq:1}", "{seq:7}",
                "{yyyy}{seq:3}", "{yyyy}{MM}{seq:1}", "{fy_end}{seq:3}", "{yyyy+1}{seq:3}",
                "{week_year}{ww}{seq:1}", "{yyyy-1911}{MMM}{seq}", "{yy+543}{DDD}{seq:2}",
                "{seq}{yyyy}{Q}", "{seq:2}{yyyy}{Q}", "{fy_start}{Q}{seq:2}", "{MM}{dd}{seq:3}");
}

static numbering_use random_use(dice *luck, const numbering *scheme, int first) {
    day_span days = {first, first + roll(luck, 500)};
    return (numbering_use){scheme, days, 0, one_in(luck, 5)};
}

TEST(uses_clash_whenever_they_repeat_and_if_they_read_alike_only_then) {
    dice luck = dice_from(5);
    int clashed = 0, parted_by_days = 0;

    for (int i = 0; i < 1500; i++) {
        numbering a = random_dated(&luck, some_dated_format(&luck));
        numbering b =
            random_dated(&luck, one_in(&luck, 2) ? a.form.text : some_dated_format(&luck));
        numbering_use earlier = random_use(&luck, &a, DAY_2000 + roll(&luck, 9000));
        numbering_use later =
            random_use(&luck, &b, earlier.days.last + 1 + roll(&luck, 2) * roll(&luck, 400));

        json_auto_t *seen = json_object();
        use_repeats(earlier, seen, true);
        bool repeated = use_repeats(later, seen, false);

        char example[PKSEED_VALUE_SIZE];
        bool clash = numbering_uses_clash(earlier, later, example);
        assert_true(clash || !repeated);
        assert_int_equal(clash, example[0] != '\0');

        if (format_reads_alike(&a.form, &b.form)) {
            assert_int_equal(clash, repeated);
            assert_true(!clash || json_object_get(seen, example));
        }

        clashed += clash;
        parted_by_days += !clash && numbering_could_repeat(&a, 0, &b);
    }

    assert_true(clashed > 200 && parted_by_days > 200);
}

TEST(on_all_days_a_clash_is_a_change_that_could_repeat) {
    dice luck = dice_from(6);

    for (int i = 0; i < 500; i++) {
        numbering a = random_safe(&luck, NULL);
        numbering b = random_safe(&luck, one_in(&luck, 2) ? a.form.text : NULL);
        char example[PKSEED_VALUE_SIZE];

        bool clash = numbering_uses_clash((numbering_use){&a, ALL_DAYS, 0, false},
                                          (numbering_use){&b, ALL_DAYS, 0, false}, example);
        assert_int_equal(clash, numbering_could_repeat(&a, 0, &b));
    }
}

/* Years of one, two and three digits, beside scopes and numbers that could lend them one. */
TEST(a_safe_numbering_splits_one_way_as_its_year_grows) {
    static const char *const pieces[] = {
        "{yyyy-1999}",     "{yyyy-1999}",    "{scope}", "{seq}", "{seq:1+}", "{seq:2}",
        "{seq:1:letters}", "{seq:1:base36}", "{MMM}",   "A",     "1",        "-"};
    dice luck = dice_from(7);
    int safe = 0, repeated = 0;

    while (safe < 60) {
        char text[96];
        numbering scheme;
        fault why;
        random_text(&luck, text, 5, pieces, COUNT_OF(pieces));
        if (!numbering_from_name(text, &scheme, &why) || scheme.form.year_extra == 0)
            continue;

        bool repeats_itself =
            repeats_alone(&scheme, (sample){DAY_2000 + 40, 112 * 365, 365, 4, 36});
        bool is_safe = numbering_is_safe(&scheme, &why);
        assert_false(is_safe && repeats_itself);

        safe += is_safe;
        repeated += repeats_itself;
    }

    assert_true(repeated > 10);
}

RUN(CASE(uses_clash_whenever_they_repeat_and_if_they_read_alike_only_then),
    CASE(on_all_days_a_clash_is_a_change_that_could_repeat),
    CASE(a_safe_numbering_splits_one_way_as_its_year_grows),
    CASE(a_numbering_is_refused_just_when_it_repeats), CASE(a_change_that_is_allowed_never_repeats),
    CASE(a_value_reads_back_to_its_counter_and_number),
    CASE(scrambling_is_a_permutation_that_never_changes),
    CASE(plain_numbers_clash_only_as_far_as_they_went), CASE(a_run_prints_as_printf_would))
