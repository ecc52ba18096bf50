/* From a printed value back to its counter and number. */
#include <string.h>
#include <strings.h>
#include <sys/param.h>

#include "common/model/serial/numbering.h"

enum { NEAR_DAYS = 800, CYCLE_DAYS = 28 * 366 };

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

/* `dates` has the number that was read for each of the format's date parts. */
static bool prints_as(const format *form, const day_facts *day, const int64_t *dates) {
    for (int i = 0; i < form->count; i++) {
        const format_part *part = &form->parts[i];
        if (part->kind != PART_DATE)
            continue;

        if (format_date_number(&date_tokens[part->at], day) != dates[i])
            return false;
    }

    return true;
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

        int number = (int)dates[i];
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
            if (part->length == 4)
                year = MAX(number, 1970);
            else if (!form->whole_year)
                year = 2000 + number;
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
    int days = DAY_2100 - DAY_2000;
    return DAY_2000 + (number - DAY_2000 + days) % days;
}

static bool find_day(const numbering *scheme, const int64_t *dates, day_facts *day) {
    int within;
    int centre = estimate(&scheme->form, dates, &within);
    bool one_century = numbering_needs_one_century(scheme);

    for (int step = 0; step <= 2 * within; step++) {
        int number = centre + outwards(step);
        if (one_century)
            number = wrap_into_century(number);
        if (number < 0 || number > DAY_LAST)
            continue;

        *day = calendar_facts(number, scheme->fiscal_start);
        if (prints_as(&scheme->form, day, dates))
            return true;
    }

    return false;
}

/* Cuts the value into its scope, which takes `scope_size` bytes, its number and its dates. */
static bool split_value(const format *form, const char *value, size_t scope_size,
                        value_reading *reading, int64_t *dates) {
    const char *at = value;

    for (int i = 0; i < form->count; i++) {
        const format_part *part = &form->parts[i];
        size_t size = part->length;
        bool fits = true;

        if (part->kind == PART_TEXT) {
            fits = memcmp(at, form->text + part->at, size) == 0;
        } else if (part->kind == PART_DATE) {
            fits = text_digits(at, size, &dates[i]);
        } else if (part->kind == PART_SCOPE) {
            size = scope_size;
            text_copy(reading->scope, size + 1, at);
        } else if (part->kind == PART_SEQ) {
            if (size == 0) /* {seq} takes what the others leave */
                size = strlen(value) - format_fixed_length(form) - scope_size;
            fits = read_number(form, at, size, &reading->number);
        }

        if (!fits)
            return false;
        at += size;
    }

    return true;
}

/* With this much of the value taken as its scope. */
static bool read_parts(const numbering *scheme, const scramble_key *key, const char *value,
                       size_t scope_size, value_reading *reading) {
    const format *form = &scheme->form;
    int64_t dates[FORMAT_PARTS] = {0};
    if (!split_value(form, value, scope_size, reading, dates))
        return false;

    day_facts day = {.number = NO_DAY};
    if (format_is_dated(form) && !find_day(scheme, dates, &day))
        return false;

    fault ignored;
    if (!numbering_shape(scheme, key, &day, reading->scope, &reading->printed, &ignored))
        return false;

    reading->day = day.number;
    numbering_period(scheme, &day, reading->period);
    if (scheme->scrambled && reading->number > 0)
        reading->number = unscramble(&reading->printed.scrambler, format_radix(form), form->width,
                                     reading->number);

    /* Printing it again tests the rest: its check, its padding and its length. */
    char again[PKSEED_VALUE_SIZE];
    shape_print(&reading->printed, reading->number, again);

    return text_equal(again, value);
}

/* Tries each size that the value's scope could have. */
static bool read_scoped(const numbering *scheme, const scramble_key *key, const char *value,
                        const char *scope, value_reading *reading) {
    size_t most = strlen(value) - format_fixed_length(&scheme->form);
    size_t fewest = 1;
    if (scheme->form.width > 0) /* then nothing else varies */
        fewest = MAX(most, 1);

    for (size_t size = fewest; size <= most; size++) {
        if (!read_parts(scheme, key, value, size, reading))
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

    return read_parts(scheme, key, value, 0, reading);
}
