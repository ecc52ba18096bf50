/* From a printed value back to its counter and number. */
#include <string.h>
#include <strings.h>
#include <sys/param.h>

#include "common/model/numbering.h"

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

static bool prints_as(const format *form, const day_facts *day, const int64_t *dates) {
    for (int i = 0; i < form->count; i++)
        if (form->parts[i].kind == PART_DATE &&
            format_date_number(&date_tokens[form->parts[i].at], day) != dates[i])
            return false;
    return true;
}

/* A day near the one that these dates mean, and how far off it may be. */
static int estimate(const format *form, const int64_t *dates, int *within) {
    int year = 0, offset = 0, month = 1;
    for (int i = 0; i < form->count; i++) {
        if (form->parts[i].kind != PART_DATE)
            continue;

        date_field field = date_tokens[form->parts[i].at].field;
        int number = (int)dates[i];
        if (field == DATE_MONTH)
            month = MAX(MIN(number, 12), 1);
        else if (field == DATE_DAY || field == DATE_ORDINAL || field == DATE_WEEK)
            offset = (number - 1) * (field == DATE_WEEK ? 7 : 1);
        else if (field != DATE_QUARTER && (form->parts[i].length == 4 || !form->whole_year))
            year = form->whole_year ? MAX(number, 1970) : 2000 + number;
    }

    *within = year ? NEAR_DAYS : CYCLE_DAYS;
    return calendar_number((date){year ? year : 2040, month, 1}) + offset;
}

static bool find_day(const numbering *scheme, const int64_t *dates, day_facts *day) {
    int within, centre = estimate(&scheme->form, dates, &within);
    bool bounded = numbering_needs_one_century(scheme);

    for (int step = 0; step <= 2 * within; step++) {
        int number = centre + (step % 2 ? -(step + 1) / 2 : step / 2);
        if (bounded) /* a fiscal year of 99 also runs into 2000 */
            number = DAY_2000 + (number + DAY_2100 - 2 * DAY_2000) % (DAY_2100 - DAY_2000);
        if (number < 0 || number > DAY_LAST)
            continue;

        *day = calendar_facts(number, scheme->fiscal_start);
        if (prints_as(&scheme->form, day, dates))
            return true;
    }
    return false;
}

/* With this much of the value taken as its scope. */
static bool read_parts(const numbering *scheme, const scramble_key *key, const char *value,
                       size_t scope_size, value_reading *reading) {
    const format *form = &scheme->form;
    size_t spare = strlen(value) - format_fixed_length(form) - scope_size;
    int64_t dates[FORMAT_PARTS] = {0};
    const char *at = value;

    for (int i = 0; i < form->count; i++) {
        const format_part *part = &form->parts[i];
        size_t size = part->kind == PART_SCOPE ? scope_size : part->length ? part->length : spare;
        if (part->kind == PART_SCOPE)
            text_copy(reading->scope, size + 1, at);
        if ((part->kind == PART_TEXT && memcmp(at, form->text + part->at, size) != 0) ||
            (part->kind == PART_DATE && !text_digits(at, size, &dates[i])) ||
            (part->kind == PART_SEQ && !read_number(form, at, size, &reading->number)))
            return false;
        at += size;
    }

    fault ignored;
    day_facts day = {.number = NO_DAY};
    if ((format_is_dated(form) && !find_day(scheme, dates, &day)) ||
        !numbering_shape(scheme, key, &day, reading->scope, &reading->printed, &ignored))
        return false;

    reading->day = day.number;
    numbering_period(scheme, &day, reading->period);
    if (scheme->scrambled && reading->number > 0)
        reading->number = unscramble(&reading->printed.scrambler, form->base ? form->base : 10,
                                     form->width, reading->number);

    char again[PKSEED_VALUE_SIZE];
    shape_print(&reading->printed, reading->number, again);
    return text_equal(again, value);
}

bool numbering_read(const numbering *scheme, const scramble_key *key, const char *value,
                    const char *scope, value_reading *reading) {
    const format *form = &scheme->form;
    size_t length = strlen(value), fixed = format_fixed_length(form);
    *reading = (value_reading){.day = NO_DAY, .printed.width = (int)MIN(length, WIDTH_MAX)};
    if (scheme->per_scope && scope)
        text_copy(reading->scope, sizeof reading->scope, scope);
    if (length >= PKSEED_VALUE_SIZE || length < fixed || (scheme->per_scope && !scope))
        return false;

    if (format_is_plain(form))
        return text_number(value, &reading->number);
    if (!format_is_scoped(form))
        return read_parts(scheme, key, value, 0, reading);

    for (size_t size = form->width ? MAX(length - fixed, 1) : 1; size <= length - fixed; size++)
        if (read_parts(scheme, key, value, size, reading) &&
            (!scope || strcasecmp(scope, reading->scope) == 0))
            return true;
    return false;
}
