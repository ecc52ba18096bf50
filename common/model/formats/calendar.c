#include "common/model/formats/calendar.h"

#include <glib.h>
#include <stdio.h>
#include <string.h>

enum { UNIX_JULIAN = 719163 }; /* 1970-01-01, as GLib counts days */

bool span_is_empty(day_span days) {
    return days.first > days.last;
}

bool span_is_all(day_span days) {
    return days.first == 0 && days.last == DAY_LAST;
}

bool span_holds(day_span days, int day) {
    return day >= days.first && day <= days.last;
}

day_span span_shared(day_span a, day_span b) {
    return (day_span){MAX(a.first, b.first), MIN(a.last, b.last)};
}

day_span span_around(day_span a, day_span b) {
    if (span_is_empty(a))
        return b;
    if (span_is_empty(b))
        return a;

    return (day_span){MIN(a.first, b.first), MAX(a.last, b.last)};
}

int calendar_number(date day) {
    GDate held;
    g_date_clear(&held, 1);
    g_date_set_dmy(&held, (GDateDay)day.day, (GDateMonth)day.month, (GDateYear)day.year);
    return (int)g_date_get_julian(&held) - UNIX_JULIAN;
}

date calendar_date(int number) {
    GDate held;
    g_date_clear(&held, 1);
    g_date_set_julian(&held, (guint32)(number + UNIX_JULIAN));
    return (date){g_date_get_year(&held), (int)g_date_get_month(&held), g_date_get_day(&held)};
}

void calendar_print(int number, char text[DAY_SIZE]) {
    date day = calendar_date(number);
    snprintf(text, DAY_SIZE, "%04d-%02d-%02d", day.year, day.month, day.day);
}

json_t *calendar_json(int number) {
    if (number == NO_DAY)
        return NULL;

    char text[DAY_SIZE];

    calendar_print(number, text);
    return json_string(text);
}

static int days_into_year(int number, int year) {
    return number - calendar_number((date){year, 1, 1});
}

day_facts calendar_facts(int number, date fiscal_start) {
    date day = calendar_date(number);
    day_facts facts = {.number = number};
    facts.of[DATE_YEAR] = day.year;
    facts.of[DATE_MONTH] = day.month;
    facts.of[DATE_DAY] = day.day;
    facts.of[DATE_ORDINAL] = days_into_year(number, day.year) + 1;

    int fiscal_year = day.year;
    int whole_months = day.month - fiscal_start.month;
    if (day.day < fiscal_start.day)
        whole_months--;
    if (whole_months < 0) {
        fiscal_year--;
        whole_months += 12;
    }

    bool ends_next_year = fiscal_start.month > 1 || fiscal_start.day > 1;
    facts.of[DATE_FISCAL_START] = fiscal_year;
    facts.of[DATE_FISCAL_END] = ends_next_year ? fiscal_year + 1 : fiscal_year;
    facts.of[DATE_QUARTER] = whole_months / 3 + 1;

    /* A week belongs to the year of its Thursday, which day 0 was. */
    int monday = number - (number + 3) % 7;
    int thursday = monday + 3;
    int week_year = calendar_date(thursday).year;
    facts.of[DATE_WEEK_YEAR] = week_year;
    facts.of[DATE_WEEK] = days_into_year(thursday, week_year) / 7 + 1;

    return facts;
}

/* GLib also takes paths, offsets and POSIX rules. An IANA name is a file, and begins with a capital
 * unlike localtime, posix/ and right/. */
static GTimeZone *load_zone(const char *name) {
    if (text_equal(name, "UTC"))
        return g_time_zone_new_utc();
    if (name[0] < 'A' || name[0] > 'Z' || strchr(name, '.'))
        return NULL;

    g_autofree char *path = g_build_filename("/usr/share/zoneinfo", name, NULL);
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return NULL;

    return g_time_zone_new_identifier(path);
}

static GTimeZone *find_zone(const char *name) {
    static GMutex lock;
    static GHashTable *loaded;

    g_mutex_lock(&lock);
    if (!loaded)
        loaded = g_hash_table_new(g_str_hash, g_str_equal);

    GTimeZone *rules = g_hash_table_lookup(loaded, name);
    if (!rules) {
        rules = load_zone(name);
        if (rules)
            g_hash_table_insert(loaded, g_strdup(name), rules);
    }

    g_mutex_unlock(&lock);
    return rules;
}

bool calendar_day(const char *zone, int64_t wall_ms, int *day) {
    return calendar_business_day(zone, 0, wall_ms, day);
}

bool calendar_business_day(const char *zone, int starts_minute, int64_t wall_ms, int *day) {
    GTimeZone *rules = find_zone(zone);
    if (!rules)
        return false;

    int interval = g_time_zone_find_interval(rules, G_TIME_TYPE_UNIVERSAL, wall_ms / 1000);
    int64_t local_ms = wall_ms + (int64_t)g_time_zone_get_offset(rules, interval) * 1000;
    local_ms -= (int64_t)starts_minute * 60000;

    *day = (int)MIN(MAX(local_ms, 0) / DAY_MS, DAY_LAST);
    return true;
}

/* False if the text is not an RFC 3339 time with its offset. */
static bool read_time(const char *text, int64_t *unix_ms) {
    g_autofree char *capitals = g_ascii_strup(text, -1);
    g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(capitals, NULL);
    if (!time)
        return false;

    *unix_ms = MAX(g_date_time_to_unix(time), 0) * 1000;
    return true;
}

bool calendar_read(const char *name, const char *text, const char *zone, int *day, int64_t *unix_ms,
                   fault *why) {
    char start[sizeof "2025-02-25"];
    text_copy(start, sizeof start, text);

    date parsed;
    bool starts_with_day = text_date(start, &parsed);

    *unix_ms = -1;
    if (starts_with_day && text_equal(start, text)) {
        *day = calendar_number(parsed);
        return true;
    }

    if (!starts_with_day || !read_time(text, unix_ms))
        return fail(why, PKSEED_BAD_REQUEST,
                    "'%s' must be a real day from 1970 on, written as 2025-02-25, or a time with "
                    "its offset, as 2025-02-25T14:30:00+08:00",
                    name);

    if (!calendar_day(zone, *unix_ms, day))
        return fail(why, PKSEED_NOT_FOUND, "this host has no time zone '%s': install tzdata", zone);

    return true;
}
