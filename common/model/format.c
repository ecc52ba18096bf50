#include "common/model/format.h"

#include <stdio.h>
#include <string.h>

static const struct {
    const char *text;
    uint8_t length;
    size_t field; /* of `date` */
} placeholders[] = {
    [PART_YYYY] = {"{yyyy}", 4, offsetof(date, year)},
    [PART_YY] = {"{yy}", 2, offsetof(date, year)},
    [PART_MM] = {"{MM}", 2, offsetof(date, month)},
    [PART_DD] = {"{dd}", 2, offsetof(date, day)},
    [PART_SCOPE] = {"{scope}", 0, 0},
};

static bool uses(const format *form, part_kind kind) {
    return form->uses & (1u << kind);
}

static bool read_placeholder(const char *text, size_t size, format_part *part, fault *why) {
    for (unsigned kind = PART_YYYY; kind <= PART_SCOPE; kind++)
        if (text_starts(text, placeholders[kind].text)) {
            *part = (format_part){.kind = (uint8_t)kind, .length = placeholders[kind].length};
            return true;
        }

    int64_t width;
    if (!text_starts(text, "{seq:"))
        return fail(why, PKSEED_BAD_REQUEST,
                    "format: %.*s is none of {yyyy} {yy} {MM} {dd} {scope} {seq:N}", (int)size,
                    text);
    if (!text_digits(text + 5, size - 6, &width) || width < 1 || width > DIGITS_MAX)
        return fail(why, PKSEED_BAD_REQUEST, "format: N in {seq:N} must be 1 to %d", DIGITS_MAX);

    *part = (format_part){.kind = PART_SEQ, .length = (uint8_t)width};
    return true;
}

static bool read_part(format *form, size_t *at, fault *why) {
    const char *text = form->text + *at;
    size_t size = strcspn(text, "{}");
    format_part part = {PART_TEXT, (uint8_t)*at, (uint8_t)size};
    if (size == 0) {
        size = strcspn(text + 1, "{}") + 2;
        if (text[0] != '{' || text[size - 1] != '}')
            return fail(why, PKSEED_BAD_REQUEST, "format: the brace at byte %zu has no partner",
                        *at + 1);
        if (!read_placeholder(text, size, &part, why))
            return false;
    }

    if (part.kind >= PART_SCOPE && uses(form, part.kind))
        return fail(why, PKSEED_BAD_REQUEST, "format: %.*s may appear only once", (int)size, text);
    if (form->count == FORMAT_PARTS)
        return fail(why, PKSEED_BAD_REQUEST, "format: more than %d parts", FORMAT_PARTS);

    if (part.kind == PART_SEQ)
        form->width = part.length;
    form->uses |= 1u << part.kind;
    form->parts[form->count++] = part;
    *at += size;
    return true;
}

bool format_parse(const char *text, format *parsed, fault *why) {
    *parsed = (format){0};
    if (strlen(text) > FORMAT_LENGTH)
        return fail(why, PKSEED_BAD_REQUEST, "format: longer than %d bytes", FORMAT_LENGTH);
    if (text_has_control(text))
        return fail(why, PKSEED_BAD_REQUEST, "format: has a control character");

    text_copy(parsed->text, sizeof parsed->text, text);
    for (size_t at = 0; text[at];)
        if (!read_part(parsed, &at, why))
            return false;

    if (*text && !uses(parsed, PART_SEQ))
        return fail(why, PKSEED_BAD_REQUEST,
                    "format: needs {seq:N}, or every value would be the same");
    return true;
}

bool format_is_plain(const format *form) {
    return form->count == 0;
}

bool format_is_dated(const format *form) {
    return form->uses & (1u << PART_YYYY | 1u << PART_YY | 1u << PART_MM | 1u << PART_DD);
}

bool format_is_scoped(const format *form) {
    return uses(form, PART_SCOPE);
}

bool format_is_split(const format *form) {
    return format_is_dated(form) || format_is_scoped(form);
}

int64_t format_ceiling(const format *form) {
    return format_is_plain(form) ? INT64_MAX : largest_of_width(form->width);
}

static char *put_date_part(char *out, part_kind kind, date day) {
    int number = *(const int *)((const char *)&day + placeholders[kind].field);
    for (int i = placeholders[kind].length - 1; i >= 0; i--, number /= 10)
        out[i] = (char)('0' + number % 10);
    return out + placeholders[kind].length;
}

void format_period(const format *form, date day, char period[PERIOD_SIZE]) {
    char *out = period;
    for (part_kind kind = PART_YYYY; kind <= PART_DD; kind++) {
        if (!uses(form, kind) || (kind == PART_YY && uses(form, PART_YYYY)))
            continue;
        if (out != period)
            *out++ = '-';
        out = put_date_part(out, kind, day);
    }
    *out = '\0';
}

static size_t fixed_length(const format *form) {
    size_t length = 0;
    for (int i = 0; i < form->count; i++)
        length += form->parts[i].length;
    return length;
}

bool format_shape(const format *form, date day, const char *scope, shape *out, fault *why) {
    if (fixed_length(form) + strlen(scope) >= PKSEED_VALUE_SIZE)
        return fail(why, PKSEED_BAD_REQUEST, "with this scope a value is longer than %d bytes",
                    PKSEED_VALUE_SIZE - 1);

    char *at = out->prefix;
    out->suffix[0] = '\0';
    out->width = form->width;

    for (const format_part *part = form->parts; part < form->parts + form->count; part++) {
        if (part->kind == PART_TEXT) {
            at = mempcpy(at, form->text + part->at, part->length);
        } else if (part->kind == PART_SCOPE) {
            at = stpcpy(at, scope);
        } else if (part->kind == PART_SEQ) {
            *at = '\0';
            at = out->suffix;
        } else {
            at = put_date_part(at, part->kind, day);
        }
    }

    *at = '\0';
    return true;
}

bool format_read(const format *form, const char *value, format_reading *reading) {
    *reading = (format_reading){.printed.width = (int)strnlen(value, WIDTH_MAX)};
    if (format_is_plain(form))
        return text_number(value, &reading->number);

    size_t length = strlen(value), fixed = fixed_length(form);
    if (length >= PKSEED_VALUE_SIZE || length < fixed || (length > fixed) != format_is_scoped(form))
        return false;

    int64_t found[PART_SEQ + 1] = {0};
    const char *at = value;
    for (const format_part *part = form->parts; part < form->parts + form->count; part++) {
        size_t size = part->kind == PART_SCOPE ? length - fixed : part->length;
        if (part->kind == PART_SCOPE)
            memcpy(reading->scope, at, size);
        else if (part->kind != PART_TEXT && !text_digits(at, size, &found[part->kind]))
            return false;
        at += size;
    }

    date day = {(int)found[uses(form, PART_YYYY) ? PART_YYYY : PART_YY], (int)found[PART_MM],
                (int)found[PART_DD]};
    fault ignored;
    char again[PKSEED_VALUE_SIZE];
    reading->number = found[PART_SEQ];
    format_period(form, day, reading->period);
    if (!format_shape(form, day, reading->scope, &reading->printed, &ignored))
        return false;

    shape_print(&reading->printed, reading->number, again);
    return text_equal(again, value);
}
