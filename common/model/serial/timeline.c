#include "common/model/serial/timeline.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

const char *const stage_fields[] = {"format",  "zone",       "fiscal_start", "reset", "start",
                                    "ordered", "day_starts", "ranges",       NULL};

bool is_stage_field(const char *name) {
    return g_strv_contains(stage_fields, name);
}

static int day_named(const char *text) {
    date parsed;
    if (!text_date(text, &parsed))
        return NO_DAY;

    return calendar_number(parsed);
}

/* The first day after `day` on which the definition changes, or NO_DAY. */
static int next_change(const json_t *definition, int day) {
    int next = NO_DAY;
    const char *text;
    const json_t *fields;
    json_object_foreach (json_object_get(definition, "dated"), text, fields) {
        int effective = day_named(text);
        if (effective > day && (next == NO_DAY || effective < next))
            next = effective;
    }

    return next;
}

static int next_of_either(const json_t *of_type, const json_t *of_series, int day) {
    int type_next = next_change(of_type, day);
    int series_next = next_change(of_series, day);
    if (type_next == NO_DAY || series_next == NO_DAY)
        return MAX(type_next, series_next);

    return MIN(type_next, series_next);
}

static void lay_fields_over(json_t *merged, const json_t *fields) {
    for (const char *const *name = stage_fields; *name; name++) {
        json_t *value = json_object_get(fields, *name);
        if (value)
            json_object_set(merged, *name, value);
    }
}

static void lay_over(json_t *merged, const json_t *definition, int day) {
    lay_fields_over(merged, definition);

    int change = next_change(definition, 0);
    while (change != NO_DAY && change <= day) {
        char text[DAY_SIZE];
        calendar_print(change, text);
        lay_fields_over(merged, json_object_get(json_object_get(definition, "dated"), text));
        change = next_change(definition, change);
    }
}

static bool add_stage(const json_t *of_type, const json_t *of_series, int day, timeline *line,
                      fault *why) {
    json_auto_t *merged = json_object();
    json_object_update(merged, (json_t *)of_type);
    lay_over(merged, of_type, day);
    lay_over(merged, of_series, day);

    line->stage_count++;
    line->stages = g_renew(serial_type, line->stages, line->stage_count);
    serial_type *stage = &line->stages[line->stage_count - 1];
    bool is_read = serial_type_from_json(merged, stage, why);

    stage->effective = day;

    /* A stage with one counter still has the rows of the periods before it. */
    stage->owns_split_rows |= line->stages[0].owns_split_rows;
    return is_read;
}

static bool read_ranges(const json_t *granted, timeline *line, fault *why) {
    line->range_count = (unsigned)json_array_size(granted);
    line->ranges = g_new(granted_range, line->range_count);

    for (size_t i = 0; i < line->range_count; i++) {
        bool is_read = granted_from_json(json_array_get(granted, i), &line->ranges[i]);
        if (!is_read || (i > 0 && line->ranges[i].first <= line->ranges[i - 1].last))
            return fail(why, PKSEED_CONFLICT, "the ranges of this series are damaged");
    }

    return true;
}

bool timeline_read(const json_t *of_type, const json_t *of_series, timeline *line, fault *why) {
    *line = (timeline){0};
    for (int day = 0; day != NO_DAY; day = next_of_either(of_type, of_series, day)) {
        if (line->stage_count > 2 * DATED_MAX)
            return fail(why, PKSEED_BAD_REQUEST, "a definition may change on %d dates", DATED_MAX);
        if (!add_stage(of_type, of_series, day, line, why))
            return false;
    }

    return read_ranges(json_object_get(of_series, "granted"), line, why);
}

void timeline_free(timeline *line) {
    g_free(line->stages);
    g_free(line->ranges);
    *line = (timeline){0};
}

json_t *timeline_own_fields(const json_t *definition) {
    json_t *fields = json_object();
    lay_fields_over(fields, definition);
    return fields;
}

json_t *timeline_rows(json_t *first, const json_t *definition) {
    json_t *rows = json_pack("[o]", first);
    for (int day = next_change(definition, 0); day != NO_DAY; day = next_change(definition, day)) {
        char text[DAY_SIZE];
        calendar_print(day, text);

        json_t *row = json_pack("{ss}", "effective", text);
        lay_fields_over(row, json_object_get(json_object_get(definition, "dated"), text));
        json_array_append_new(rows, row);
    }

    return rows;
}

const serial_type *timeline_on(const timeline *line, int day) {
    const serial_type *stage = &line->stages[line->stage_count - 1];
    while (stage > line->stages && stage->effective > day)
        stage--;

    return stage;
}

day_span timeline_days(const timeline *line, const serial_type *stage) {
    const serial_type *next = stage + 1;
    if (next == line->stages + line->stage_count)
        return (day_span){stage->effective, DAY_LAST};

    return (day_span){stage->effective, next->effective - 1};
}

/* By the clock of the last stage that has begun by its own. */
bool timeline_day_at(const timeline *line, int64_t wall_ms, int *day, fault *why) {
    for (size_t i = line->stage_count; i > 0; i--) {
        const serial_type *stage = &line->stages[i - 1];
        if (!calendar_business_day(stage->zone, stage->day_starts, wall_ms, day))
            return fail(why, PKSEED_NOT_FOUND, "this host has no time zone '%s': install tzdata",
                        stage->zone);
        if (*day >= stage->effective)
            break;
    }

    return true;
}

bool timeline_read_day(const timeline *line, const char *name, const char *text, int *day,
                       int64_t *unix_ms, fault *why) {
    if (!calendar_read(name, text, "UTC", day, unix_ms, why))
        return false;
    if (*unix_ms < 0)
        return true;

    return timeline_day_at(line, *unix_ms, day, why);
}

static void period_on(const serial_type *stage, int day, char period[PERIOD_SIZE]) {
    if (!stage->scheme.form.whole_year)
        day = CLAMP(day, DAY_2000 + 366, DAY_2100 - 1);
    else
        day = MIN(day, DAY_LAST - 366);

    day_facts facts = calendar_facts(day, stage->scheme.fiscal_start);
    numbering_period(&stage->scheme, &facts, period);
}

static bool have_one_form(const char *a, const char *b) {
    for (; *a && *b; a++, b++) {
        bool are_digits = g_ascii_isdigit(*a) && g_ascii_isdigit(*b);
        if (!are_digits && g_ascii_tolower(*a) != g_ascii_tolower(*b))
            return false;
    }

    return *a == *b;
}

/* How much of a period's name sorts by time: all of it, or for such as {yyyy}{dd} only its year. */
static size_t sorted_length(const numbering *scheme, const char *period) {
    enum { YEAR = 1 << DATE_YEAR, MONTH = 1 << DATE_MONTH, QUARTER = 1 << DATE_QUARTER };
    static const unsigned in_order[] = {YEAR | MONTH, YEAR | MONTH | 1 << DATE_DAY,
                                        YEAR | 1 << DATE_ORDINAL, 1 << DATE_FISCAL_START | QUARTER,
                                        1 << DATE_WEEK_YEAR | 1 << DATE_WEEK};
    for (size_t i = 0; i < COUNT_OF(in_order); i++) {
        if (scheme->period_fields == in_order[i])
            return PERIOD_SIZE;
    }

    bool starts_in_january = scheme->fiscal_start.month == 1 && scheme->fiscal_start.day == 1;
    if (starts_in_january && scheme->period_fields == (YEAR | QUARTER))
        return PERIOD_SIZE;

    return strcspn(period, "-");
}

bool timeline_counts_in(const timeline *line, const serial_type *stage, const char *period) {
    day_span days = timeline_days(line, stage);
    char first[PERIOD_SIZE];
    char last[PERIOD_SIZE];
    period_on(stage, days.first, first);
    period_on(stage, days.last, last);

    if (stage->ranges || !have_one_form(first, period))
        return false;
    if (!numbering_names_year(&stage->scheme))
        return true;

    size_t length = sorted_length(&stage->scheme, period);
    bool has_begun = days.first == 0 || strncasecmp(first, period, length) <= 0;
    return has_begun && (days.last == DAY_LAST || strncasecmp(period, last, length) <= 0);
}

const granted_range *timeline_range_holding(const timeline *line, int64_t number) {
    for (size_t i = 0; i < line->range_count; i++) {
        if (number >= line->ranges[i].first && number <= line->ranges[i].last)
            return &line->ranges[i];
    }

    return NULL;
}

const granted_range *timeline_range_named(const timeline *line, const char *period) {
    return timeline_range_holding(line, granted_first_of(period));
}

/* A range that a restore has lost has only its row's name left, and gives no more. */
static counter_bounds bounds_of_range(const timeline *line, const char *period) {
    int64_t first = granted_first_of(period);
    counter_bounds bounds = {line->stages, first, first - 1};

    const granted_range *range = timeline_range_named(line, period);
    if (range)
        bounds.ceiling = range->last;

    for (size_t i = 0; i < line->stage_count; i++) {
        if (line->stages[i].ranges)
            bounds.stage = &line->stages[i];
    }

    return bounds;
}

counter_bounds timeline_bounds(const timeline *line, const char *period) {
    if (granted_first_of(period) > 0)
        return bounds_of_range(line, period);

    counter_bounds bounds = {.stage = line->stages};
    for (size_t i = 0; i < line->stage_count && line->stage_count > 1; i++) {
        const serial_type *stage = &line->stages[i];
        if (!timeline_counts_in(line, stage, period))
            continue;

        bounds.stage = stage;
        bounds.ceiling = MAX(bounds.ceiling, format_ceiling(&stage->scheme.form));
    }

    bounds.floor = bounds.stage->start;
    bounds.ceiling = MAX(bounds.ceiling, format_ceiling(&bounds.stage->scheme.form));
    return bounds;
}

bool timeline_needs_one_century(const timeline *line, const serial_type *stage) {
    const format *form = &stage->scheme.form;
    return line->stage_count > 1 && format_is_dated(form) && !form->whole_year;
}

numbering_use timeline_use(const timeline *line, const serial_type *stage) {
    enum { ANY_DIGITS = 19 };
    day_span days = timeline_days(line, stage);
    if (timeline_needs_one_century(line, stage))
        days = span_shared(days, (day_span){DAY_2000, DAY_2100 - 1});

    return (numbering_use){&stage->scheme, days, ANY_DIGITS, stage->ranges};
}

static bool share_a_counter(const timeline *line, const serial_type *earlier,
                            const serial_type *later) {
    if (earlier->ranges || later->ranges)
        return earlier->ranges && later->ranges && earlier->ordered != later->ordered;

    char ending[PERIOD_SIZE];
    char beginning[PERIOD_SIZE];
    period_on(earlier, timeline_days(line, earlier).last, ending);
    period_on(later, later->effective, beginning);
    return timeline_counts_in(line, later, ending) || timeline_counts_in(line, earlier, beginning);
}

static bool check_pair(const timeline *line, const serial_type *earlier, const serial_type *later,
                       fault *why) {
    char day[DAY_SIZE];
    calendar_print(later->effective, day);
    if (numbering_is_scoped(&earlier->scheme) != numbering_is_scoped(&later->scheme))
        return fail(why, PKSEED_CONFLICT,
                    "the format must have {scope} both before and from %s, or never", day);

    bool counts_otherwise = earlier->start != later->start || earlier->ordered != later->ordered;
    if (counts_otherwise && share_a_counter(line, earlier, later))
        return fail(why, PKSEED_CONFLICT,
                    "documents before and from %s share a counter, which has one 'start' and one "
                    "'ordered': change those on the first day of a period",
                    day);

    char example[PKSEED_VALUE_SIZE];
    if (numbering_uses_clash(timeline_use(line, earlier), timeline_use(line, later), example))
        return fail(why, PKSEED_CONFLICT,
                    "this could print one value twice: a document before %s and one from that day "
                    "on could both get %s. Choose the first day of a period, or make the formats "
                    "differ in a literal or in length",
                    day, example);

    return true;
}

bool timeline_is_safe(const timeline *line, fault *why) {
    const serial_type *end = line->stages + line->stage_count;
    for (const serial_type *later = line->stages; later < end; later++) {
        if (!numbering_is_safe(&later->scheme, why))
            return false;

        for (const serial_type *earlier = line->stages; earlier < later; earlier++) {
            if (!check_pair(line, earlier, later, why))
                return false;
        }
    }

    return true;
}
