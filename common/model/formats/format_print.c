/* Fills a template in with a day and a scope, which leaves only the number to print. */
#include <string.h>
#include <sys/param.h>

#include "common/model/formats/format.h"

enum { YEAR_FIRST = 1970, YEAR_LAST = 9999 };

const char month_names[12][4] = {"JAN", "FEB", "MAR", "APR", "MAY", "JUN",
                                 "JUL", "AUG", "SEP", "OCT", "NOV", "DEC"};

bool format_is_month_name(const format_part *part) {
    return part->kind == PART_DATE && date_tokens[part->at].lowest > '9';
}

bool format_is_whole_year(const format_part *part) {
    return part->kind == PART_DATE && date_tokens[part->at].length == 4;
}

typedef struct {
    int first, last;
} year_span;

static year_span printable_years(const format *form) {
    year_span years = {YEAR_FIRST, YEAR_LAST};

    for (const format_part *part = form->parts; part < form->parts + form->count; part++) {
        if (part->offset == 0)
            continue;

        years.first = MAX(years.first, 1 - part->offset);
        if (format_is_whole_year(part)) {
            int largest = (int)largest_of_width(part->length + part->extra);
            years.last = MIN(years.last, largest - part->offset);
        }
    }

    return years;
}

day_span format_days(const format *form) {
    year_span years = printable_years(form);

    return (day_span){calendar_number((date){years.first, 1, 1}),
                      calendar_number((date){years.last, 12, 31})};
}

int format_date_number(const format_part *part, const day_facts *day) {
    int number = day->of[date_tokens[part->at].field] + part->offset;
    if (date_tokens[part->at].length == 2)
        return (number % 100 + 100) % 100;
    if (part->offset != 0)
        return number;

    return number % 10000;
}

char *format_put_date(char *out, const format_part *part, const day_facts *day) {
    int number = format_date_number(part, day);
    if (format_is_month_name(part))
        return mempcpy(out, month_names[number - 1], part->length);

    int length = part->length;
    while (length < part->length + part->extra && number > largest_of_width(length))
        length++;

    return text_put_digits(out, number, length);
}

size_t format_longest_value(const format *form, size_t scope_size) {
    size_t length = format_fixed_length(form) + (size_t)form->year_extra;
    if (format_is_scoped(form))
        length += scope_size;
    if (form->grows || format_is_plain(form))
        length += (size_t)MAX(DIGITS_MAX + 1 - form->width, 0);

    return length;
}

static bool check_era(const format *form, const day_facts *day, fault *why) {
    if (!(form->fields & 1u << DATE_YEAR))
        return true;

    year_span years = printable_years(form);
    int year = day->of[DATE_YEAR];
    if (year < years.first)
        return fail(why, PKSEED_BAD_REQUEST,
                    "the date is in %d, before the format's era, whose year 1 is %d", year,
                    years.first);
    if (year > years.last)
        return fail(why, PKSEED_BAD_REQUEST,
                    "the date is in %d, and after %d the year of the format's era has too many "
                    "digits",
                    year, years.last);

    return true;
}

bool format_shape(const format *form, const day_facts *day, const char *scope, shape *out,
                  fault *why) {
    size_t scope_size = format_is_scoped(form) ? strlen(scope) : 0;
    if (format_longest_value(form, scope_size) >= PKSEED_VALUE_SIZE)
        return fail(why, PKSEED_BAD_REQUEST, "with this scope a value is longer than %d bytes",
                    PKSEED_VALUE_SIZE - 1);
    if (!check_era(form, day, why))
        return false;

    out->suffix[0] = '\0';
    out->width = MAX(form->width, 1);
    out->style = (shape_style){.base = (uint8_t)form->base};

    char *at = out->prefix;
    bool after_number = false;
    for (const format_part *part = form->parts; part < form->parts + form->count; part++) {
        switch (part->kind) {
        case PART_TEXT:
            at = mempcpy(at, form->text + part->at, part->length);
            break;

        case PART_DATE:
            at = format_put_date(at, part, day);
            break;

        case PART_SCOPE:
            at = stpcpy(at, scope);
            break;

        case PART_SEQ:
            *at = '\0';
            at = out->suffix;
            after_number = true;
            break;

        case PART_RF:
            at = text_put_digits(at, 0, RF_LENGTH);
            out->style.rf_end = (uint8_t)(at - out->prefix);
            break;

        default: /* a check: one that covers the number is worked out for each value */
            if (after_number) {
                out->style.check = (uint8_t)form->left_check;
                out->style.check_at = (uint8_t)(at - out->suffix);
            } else {
                at = append_check(form->left_check, out->prefix + out->style.rf_end, at);
            }
        }
    }

    *at = '\0';
    return true;
}
