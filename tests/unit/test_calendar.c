#include "tests/unit/unit.h"

#include "common/model/formats/calendar.h"

#include <time.h>

static const date january = {.month = 1, .day = 1};

static int day_of(int year, int month, int day) {
    return calendar_number((date){year, month, day});
}

static int strftime_number(const struct tm *parts, const char *conversion) {
    char text[16];
    strftime(text, sizeof text, conversion, parts);

    return (int)strtol(text, NULL, 10);
}

static void assert_agrees_with_libc(int number) {
    time_t seconds = (time_t)number * 86400;
    struct tm parts;
    gmtime_r(&seconds, &parts);

    day_facts day = calendar_facts(number, january);
    assert_int_equal(day.of[DATE_YEAR], parts.tm_year + 1900);
    assert_int_equal(day.of[DATE_MONTH], parts.tm_mon + 1);
    assert_int_equal(day.of[DATE_DAY], parts.tm_mday);
    assert_int_equal(day.of[DATE_ORDINAL], parts.tm_yday + 1);
    assert_int_equal(day.of[DATE_WEEK_YEAR], strftime_number(&parts, "%G"));
    assert_int_equal(day.of[DATE_WEEK], strftime_number(&parts, "%V"));

    char printed[DAY_SIZE], expected[DAY_SIZE];
    calendar_print(number, printed);
    strftime(expected, sizeof expected, "%F", &parts);
    assert_string_equal(printed, expected);

    assert_int_equal(calendar_number(calendar_date(number)), number);
}

TEST(days_and_weeks_agree_with_the_c_library) {
    for (int number = 0; number <= DAY_2100 + 366; number++)
        assert_agrees_with_libc(number);

    dice luck = dice_from(1);
    for (int i = 0; i < 5000; i++)
        assert_agrees_with_libc(roll(&luck, DAY_LAST + 1));
}

TEST(the_named_days_are_what_they_say) {
    assert_int_equal(day_of(2000, 1, 1), DAY_2000);
    assert_int_equal(day_of(2100, 1, 1), DAY_2100);
    assert_int_equal(day_of(9999, 12, 31), DAY_LAST);
}

/* The first day of a fiscal year's quarter, which counts from 0. */
static int quarter_start(int year, date start, int quarter) {
    int months = start.month - 1 + 3 * quarter;
    return day_of(year + months / 12, months % 12 + 1, start.day);
}

TEST(a_day_lies_within_its_fiscal_year_and_quarter) {
    dice luck = dice_from(2);

    for (int i = 0; i < 20000; i++) {
        date start = {.month = 1 + roll(&luck, 12), .day = 1};
        if (one_in(&luck, 2))
            start.day += roll(&luck, 28);

        int number = DAY_2000 + roll(&luck, DAY_2100 - DAY_2000);
        day_facts day = calendar_facts(number, start);
        int year = day.of[DATE_FISCAL_START];
        int quarter = day.of[DATE_QUARTER];

        assert_in_range(quarter, 1, 4);
        assert_in_range(number, quarter_start(year, start, quarter - 1),
                        quarter_start(year, start, quarter) - 1);

        int last_day = quarter_start(year, start, 4) - 1;
        assert_int_equal(day.of[DATE_FISCAL_END], calendar_date(last_day).year);
    }
}

static void assert_day_starts(const char *zone, int day, int minutes_east) {
    int64_t midnight_ms = day * DAY_MS - minutes_east * INT64_C(60000);
    int found;

    assert_true(calendar_day(zone, midnight_ms, &found));
    assert_int_equal(found, day);

    assert_true(calendar_day(zone, midnight_ms - 1, &found));
    assert_int_equal(found, day - 1);
}

TEST(a_day_starts_at_its_zones_midnight) {
    assert_day_starts("UTC", day_of(2025, 1, 1), 0);
    assert_day_starts("Asia/Kathmandu", day_of(2025, 1, 1), 5 * 60 + 45);
    assert_day_starts("America/New_York", day_of(2025, 1, 1), -5 * 60);
    assert_day_starts("America/New_York", day_of(2025, 7, 1), -4 * 60);
}

TEST(only_an_iana_name_is_a_zone) {
    static const char *const others[] = {
        "", "Mars/Olympus", "Europe", "+08:00", "localtime", "posix/UTC", "Europe/../UTC",
    };

    for (size_t i = 0; i < COUNT_OF(others); i++) {
        int day;
        assert_false(calendar_day(others[i], 0, &day));
    }
}

TEST(a_time_is_read_in_the_zone_and_a_day_is_not) {
    int day;
    int64_t unix_ms;
    fault why;

    assert_true(calendar_read("date", "2024-02-29", "Asia/Tokyo", &day, &unix_ms, &why));
    assert_int_equal(day, day_of(2024, 2, 29));
    assert_int_equal(unix_ms, -1);

    assert_true(calendar_read("date", "2024-02-29t15:00:00z", "Asia/Tokyo", &day, &unix_ms, &why));
    assert_int_equal(day, day_of(2024, 3, 1));
    assert_int_equal(unix_ms, INT64_C(1709218800000));

    assert_false(calendar_read("date", "2024-02-29T15:00:00Z", "Nowhere", &day, &unix_ms, &why));
    assert_int_equal(why.status, PKSEED_NOT_FOUND);
}

TEST(what_is_no_day_or_time_is_refused) {
    static const char *const texts[] = {
        "",
        "2025-02-29",
        "1969-12-31",
        "2025-2-5",
        "2025-02-25 ",
        "2025-02-25T14:30:00",
        "20250225T143000Z",
    };

    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        int day;
        int64_t unix_ms;
        fault why;

        assert_false(calendar_read("date", texts[i], "UTC", &day, &unix_ms, &why));
        assert_int_equal(why.status, PKSEED_BAD_REQUEST);
    }
}

RUN(CASE(days_and_weeks_agree_with_the_c_library), CASE(the_named_days_are_what_they_say),
    CASE(a_day_lies_within_its_fiscal_year_and_quarter), CASE(a_day_starts_at_its_zones_midnight),
    CASE(only_an_iana_name_is_a_zone), CASE(a_time_is_read_in_the_zone_and_a_day_is_not),
    CASE(what_is_no_day_or_time_is_refused))
