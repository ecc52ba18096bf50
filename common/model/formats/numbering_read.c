/* From a printed value back to its counter and number. */
#include <string.h>
#include <strings.h>
#include <sys/param.h>

#include "common/model/formats/numbering.h"

enum { NEAR_DAYS = 800, CYCLE_DAYS = 28 * 366, CENTURY_DAYS = DAY_2100 - DAY_2000 };

static bool read_number(const format *form, const char *text, size_t size, int64_t *number) {
    if (!form->base)
        return text_digits(text, size, number);

    const char *alphabet = shape_alphabet(form->base);
    *number = 0;

    for (size_t i = 0; i < size; i++) {
        const char *digit = strchr(alphabet, text[i]);
        if (!digit)
            return false;

        *number = *number * form->base + (digit - alphabet);
    }

    return true;
}

static bool read_date(const format_part *part, const char *text, size_t size, int64_t *number) {
    if (!format_is_month_name(part))
        return text_digits(text, size, number);

    for (int month = 1; month <= 12; month++) {
        if (memcmp(text, month_names[month - 1], size) == 0) {
            *number = month;
            return true;
        }
    }

    return false;
}

/* `dates` has the number that was read for each of the format's date parts. */
static bool prints_as(const format *form, const day_facts *day, const int64_t *dates) {
    for (int i = 0; i < form->count; i++) {
        const format_part *part = &form->parts[i];
        if (part->kind != PART_DATE)
            continue;

        if (format_date_number(part, day) != dates[i])
            return false;
    }

    return true;
}

/* From 2000 to 2099, or about where the format's era begins if that is later. */
static int year_of_two_digits(const format *form, int digits) {
    int era_begins = calendar_date(format_days(form).first).year;

    int year = 2000 + (digits % 100 + 100) % 100;
    while (year + 1 < era_begins)
        year += 100;

    return year;
}

/* A day near the one that these dates mean, and how far off it may be. */
static int estimate(const format *form, const int64_t *dates, int *within) {
    int year = 0;
    int month = 1;
    int days_on = 0;

    for (int i = 0; i < form->count; i++) {
        const format_part *part = &form->parts[i];
        if (part->kind != PART_DATE)
            continue;

        int number = (int)dates[i] - part->offset;
        switch (date_tokens[part->at].field) {
        case DATE_MONTH:
            month = MAX(MIN(number, 12), 1);
            break;

        case DATE_DAY:
        case DATE_ORDINAL:
            days_on = number - 1;
            break;

        case DATE_WEEK:
            days_on = (number - 1) * 7;
            break;

        case DATE_QUARTER:
            break;

        default: /* a year: two digits count only if none has four */
            if (format_is_whole_year(part))
                year = MIN(MAX(number, 1970), 9999);
            else if (!form->whole_year)
                year = year_of_two_digits(form, number);
        }
    }

    /* With no year any will do, and in 28 years every date falls on every weekday. */
    *within = NEAR_DAYS;
    if (year == 0) {
        year = 2040;
        *within = CYCLE_DAYS;
    }

    return calendar_number((date){year, month, 1}) + days_on;
}

/* 0, -1, 1, -2, 2 and so on. */
static int outwards(int step) {
    if (step % 2)
        return -(step + 1) / 2;

    return step / 2;
}

/* Wraps round within 2000 to 2099, since a fiscal year of 99 also runs into 2000. */
static int wrap_into_century(int number) {
    return DAY_2000 + (number - DAY_2000 + CENTURY_DAYS) % CENTURY_DAYS;
}

static bool find_day_near(const numbering *scheme, const int64_t *dates, int centre, int within,
                          day_facts *day) {
    bool one_century = numbering_needs_one_century(scheme);
    day_span printable = format_days(&scheme->form);

    for (int step = 0; step <= 2 * within; step++) {
        int number = centre + outwards(step);
        if (one_century)
            number = wrap_into_century(number);
        if (number < printable.first || number > printable.last)
            continue;

        *day = calendar_facts(number, scheme->fiscal_start);
        if (prints_as(&scheme->form, day, dates))
            return true;
    }

    return false;
}

static bool find_day(const numbering *scheme, const int64_t *dates, day_facts *day) {
    int within;
    int centre = estimate(&scheme->form, dates, &within);
    if (find_day_near(scheme, dates, centre, within, day))
        return true;

    /* The two digits of the year before an era are those of its year 100. */
    bool precedes_era = !scheme->form.whole_year && centre < format_days(&scheme->form).first;
    return precedes_era && find_day_near(scheme, dates, centre + CENTURY_DAYS, within, day);
}

/* How many bytes each part that varies takes, over its `length`. */
typedef struct {
    size_t scope, year, number;
} extra_sizes;

/* Cuts the value into its scope, its number as it is printed, and its dates. */
static bool split_value(const format *form, const char *value, extra_sizes extra,
                        value_reading *reading, int64_t *dates) {
    const char *at = value;

    for (int i = 0; i < form->count; i++) {
        const format_part *part = &form->parts[i];
        size_t size = part->length;
        bool fits = true;

        if (part->kind == PART_TEXT) {
            fits = memcmp(at, form->text + part->at, size) == 0;
        } else if (part->kind == PART_DATE) {
            if (part->extra > 0)
                size += extra.year;
            fits = read_date(part, at, size, &dates[i]);
        } else if (part->kind == PART_SCOPE) {
            size = extra.scope;
            text_copy(reading->scope, size + 1, at);
        } else if (part->kind == PART_SEQ) {
            size += extra.number;
            fits = read_number(form, at, size, &reading->number);
        }

        if (!fits)
            return false;
        at += size;
    }

    return true;
}

static bool read_parts(const numbering *scheme, const scramble_key *key, const char *value,
                       extra_sizes extra, value_reading *reading) {
    const format *form = &scheme->form;
    int64_t dates[FORMAT_PARTS] = {0};
    if (!split_value(form, value, extra, reading, dates))
        return false;

    day_facts day = {.number = NO_DAY};
    if (format_is_dated(form) && !find_day(scheme, dates, &day))
        return false;

    fault ignored;
    if (!numbering_shape(scheme, key, &day, reading->scope, &reading->printed, &ignored))
        return false;

    reading->day = day.number;
    numbering_period(scheme, &day, reading->period);
    reading->number = shape_number_of(&reading->printed, reading->number);

    /* Printing it again tests the rest: its check, its padding and its length. */
    char again[PKSEED_VALUE_SIZE];
    shape_print(&reading->printed, reading->number, again);

    return text_equal(again, value);
}

/* Tries each way to share the spare bytes between the year and the number. */
static bool read_around_scope(const numbering *scheme, const scramble_key *key, const char *value,
                              size_t scope_size, value_reading *reading) {
    const format *form = &scheme->form;
    size_t spare = strlen(value) - format_fixed_length(form) - scope_size;

    for (size_t year = 0; year <= MIN(spare, (size_t)form->year_extra); year++) {
        extra_sizes extra = {.scope = scope_size, .year = year, .number = spare - year};
        if (extra.number > 0 && !form->grows)
            continue;

        if (read_parts(scheme, key, value, extra, reading))
            return true;
    }

    return false;
}

/* Tries each size that the value's scope could have. */
static bool read_scoped(const numbering *scheme, const scramble_key *key, const char *value,
                        const char *scope, value_reading *reading) {
    size_t most = strlen(value) - format_fixed_length(&scheme->form);

    for (size_t size = 1; size <= most; size++) {
        if (!read_around_scope(scheme, key, value, size, reading))
            continue;
        if (!scope || strcasecmp(scope, reading->scope) == 0)
            return true;
    }

    return false;
}

bool numbering_read(const numbering *scheme, const scramble_key *key, const char *value,
                    const char *scope, value_reading *reading) {
    const format *form = &scheme->form;
    size_t length = strlen(value);
    *reading = (value_reading){.day = NO_DAY, .printed.width = (int)MIN(length, WIDTH_MAX)};

    if (scheme->per_scope) {
        if (!scope)
            return false;
        text_copy(reading->scope, sizeof reading->scope, scope);
    }

    if (length >= PKSEED_VALUE_SIZE || length < format_fixed_length(form))
        return false;

    if (format_is_plain(form))
        return text_number(value, &reading->number);
    if (format_is_scoped(form))
        return read_scoped(scheme, key, value, scope, reading);

    return read_around_scope(scheme, key, value, 0, reading);
}
