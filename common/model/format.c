#include "common/model/format.h"

#include <string.h>
#include <sys/param.h>

#define BAD(...) fail(why, PKSEED_BAD_REQUEST, "format: " __VA_ARGS__)

enum { FIRST_EXTENDED_TOKEN = 4, LETTERED_WIDTH_MAX = 12 };

const date_token date_tokens[] = {
    {"{yyyy}", DATE_YEAR, 4, '1', '9'},
    {"{yy}", DATE_YEAR, 2, '0', '9'},
    {"{MM}", DATE_MONTH, 2, '0', '1'},
    {"{dd}", DATE_DAY, 2, '0', '3'},
    {"{fy_start}", DATE_FISCAL_START, 4, '1', '9'},
    {"{fy_start:2}", DATE_FISCAL_START, 2, '0', '9'},
    {"{fy_end}", DATE_FISCAL_END, 4, '0', '9'},
    {"{fy_end:2}", DATE_FISCAL_END, 2, '0', '9'},
    {"{Q}", DATE_QUARTER, 1, '1', '4'},
    {"{week_year}", DATE_WEEK_YEAR, 4, '1', '9'},
    {"{ww}", DATE_WEEK, 2, '0', '5'},
    {"{DDD}", DATE_ORDINAL, 3, '0', '3'},
};

static bool uses(const format *form, part_kind kind) {
    return form->uses & (1u << kind);
}

/* `token` goes on after "{seq". */
static bool read_seq(format *form, const char *token, format_part *part, fault *why) {
    *part = (format_part){.kind = PART_SEQ};
    if (*token == '}')
        return form->extended = true;

    size_t digits = strcspn(++token, ":}");
    const char *base = token + digits;
    form->base = text_equal(base, ":base32}") ? 32 : text_equal(base, ":base36}") ? 36 : 0;
    if (!form->base && *base != '}')
        return BAD("the base in {seq:N:BASE} is base32 or base36");

    int64_t width;
    int most = form->base ? LETTERED_WIDTH_MAX : DIGITS_MAX;
    if (!text_digits(token, digits, &width) || width < 1 || width > most)
        return BAD("N in {seq:N%s must be 1 to %d", base, most);

    form->extended |= form->base != 0;
    form->width = part->length = (uint8_t)width;
    return true;
}

static bool read_check(format *form, const char *name, format_part *part, fault *why) {
    for (check_kind kind = CHECK_LUHN; kind < CHECK_KINDS; kind++)
        if (text_starts(name, check_names[kind]) && name[strlen(check_names[kind])] == '}') {
            *part = (format_part){.kind = PART_CHECK, .length = (uint8_t)check_length(kind)};
            form->check = kind;
            form->extended = true;
            return !form->base ||
                   BAD("a check covers digits alone, and would miss the letters of base%d",
                       form->base);
        }
    return BAD("the check in {check:NAME} is luhn, gs1, damm, verhoeff, mod11 or mod97");
}

static bool read_token(format *form, const char *token, format_part *part, fault *why) {
    if (text_starts(token, "{seq:") || text_equal(token, "{seq}"))
        return read_seq(form, token + strlen("{seq"), part, why);
    if (text_starts(token, "{check:"))
        return read_check(form, token + strlen("{check:"), part, why);

    *part = (format_part){.kind = PART_SCOPE};
    if (text_equal(token, "{scope}"))
        return true;

    for (size_t i = 0; i < COUNT_OF(date_tokens); i++)
        if (text_equal(token, date_tokens[i].text)) {
            *part = (format_part){PART_DATE, (uint8_t)i, date_tokens[i].length};
            form->fields |= 1u << date_tokens[i].field;
            form->whole_year |= part->length == 4;
            form->extended |= i >= FIRST_EXTENDED_TOKEN;
            return true;
        }

    SCOPED_BUFFER known = {0};
    for (size_t i = 0; i < COUNT_OF(date_tokens); i++)
        buffer_printf(&known, "%s ", date_tokens[i].text);
    return BAD("%s is none of %s{scope} {seq} {seq:N} {seq:N:BASE} {check:NAME}", token,
               known.data);
}

static bool read_part(format *form, size_t *at, fault *why) {
    const char *text = form->text + *at;
    size_t size = strcspn(text, "{}");
    format_part part = {PART_TEXT, (uint8_t)*at, (uint8_t)size};
    if (size == 0) {
        size = strcspn(text + 1, "{}") + 2;
        if (text[0] != '{' || text[size - 1] != '}')
            return BAD("the brace at byte %zu has no partner", *at + 1);

        char token[FORMAT_LENGTH + 1];
        text_copy(token, size + 1, text);
        if (!read_token(form, token, &part, why))
            return false;
    }

    if (part.kind >= PART_SCOPE && uses(form, part.kind))
        return BAD("%.*s may appear only once", (int)size, text);
    if (form->count == FORMAT_PARTS)
        return BAD("more than %d parts", FORMAT_PARTS);
    if (part.kind == PART_CHECK && form->uses <= 1u << PART_TEXT &&
        strcspn(form->text, "0123456789") >= *at)
        return BAD("%.*s covers the digits to its left, and there are none", (int)size, text);

    form->uses |= 1u << part.kind;
    form->parts[form->count++] = part;
    *at += size;
    return true;
}

bool format_parse(const char *text, format *parsed, fault *why) {
    *parsed = (format){0};
    if (strlen(text) > FORMAT_LENGTH)
        return BAD("longer than %d bytes", FORMAT_LENGTH);
    if (text_has_control(text))
        return BAD("has a control character");

    text_copy(parsed->text, sizeof parsed->text, text);
    for (size_t at = 0; text[at];)
        if (!read_part(parsed, &at, why))
            return false;

    return !*text || uses(parsed, PART_SEQ) ||
           BAD("needs {seq:N} or {seq}, or every value would be the same");
}

bool format_is_plain(const format *form) {
    return form->count == 0;
}

bool format_is_dated(const format *form) {
    return uses(form, PART_DATE);
}

bool format_is_scoped(const format *form) {
    return uses(form, PART_SCOPE);
}

int64_t format_ceiling(const format *form) {
    int64_t size = 1;
    for (int i = 0; i < form->width; i++)
        size *= form->base ? form->base : 10;
    return form->width ? size - 1 : INT64_MAX;
}

size_t format_fixed_length(const format *form) {
    size_t length = 0;
    for (int i = 0; i < form->count; i++)
        length += form->parts[i].length;
    return length;
}

int format_date_number(const date_token *token, const day_facts *day) {
    return token->length == 2 ? day->of[token->field] % 100 : day->of[token->field] % 10000;
}

bool format_shape(const format *form, const day_facts *day, const char *scope, shape *out,
                  fault *why) {
    size_t varying =
        (format_is_scoped(form) ? strlen(scope) : 0) + (form->width ? 0 : DIGITS_MAX + 1);
    if (format_fixed_length(form) + varying >= PKSEED_VALUE_SIZE)
        return fail(why, PKSEED_BAD_REQUEST, "with this scope a value is longer than %d bytes",
                    PKSEED_VALUE_SIZE - 1);

    char *start = out->prefix, *at = start;
    out->suffix[0] = '\0';
    out->width = MAX(form->width, 1);
    out->style = (shape_style){.base = (uint8_t)form->base};

    for (const format_part *part = form->parts; part < form->parts + form->count; part++) {
        if (part->kind == PART_TEXT) {
            at = mempcpy(at, form->text + part->at, part->length);
        } else if (part->kind == PART_DATE) {
            at = text_put_digits(at, day->of[date_tokens[part->at].field], part->length);
        } else if (part->kind == PART_SCOPE) {
            at = stpcpy(at, scope);
        } else if (part->kind == PART_SEQ) {
            *at = '\0';
            at = start = out->suffix;
        } else if (start == out->prefix) {
            at = check_append(form->check, start, at);
        } else {
            out->style.check = (uint8_t)form->check;
            out->style.check_at = (uint8_t)(at - start);
        }
    }
    *at = '\0';
    return true;
}
