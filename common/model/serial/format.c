#include "common/model/serial/format.h"

#include <string.h>
#include <sys/param.h>

#define BAD(...) fail(why, PKSEED_BAD_REQUEST, "format: " __VA_ARGS__)

enum { LETTERED_WIDTH_MAX = 12 };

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

/* `rest` goes on after "{seq:". */
static bool read_sized_seq(format *form, const char *rest, format_part *part, fault *why) {
    size_t digits = strcspn(rest, ":}");
    const char *ending = rest + digits;

    if (text_equal(ending, ":base32}"))
        form->base = 32;
    else if (text_equal(ending, ":base36}"))
        form->base = 36;
    else if (*ending == '}')
        form->base = 0;
    else
        return BAD("the base in {seq:N:BASE} is base32 or base36");

    int64_t width;
    int most = form->base ? LETTERED_WIDTH_MAX : DIGITS_MAX;
    if (!text_digits(rest, digits, &width) || width < 1 || width > most)
        return BAD("N in {seq:N%s must be 1 to %d", ending, most);

    *part = (format_part){.kind = PART_SEQ, .length = (uint8_t)width};
    form->width = (int)width;
    return true;
}

/* `rest` goes on after "{check:". CHECK_NONE if it names none. */
static check_kind find_check(const char *rest) {
    for (check_kind kind = CHECK_LUHN; kind < CHECK_KINDS; kind++) {
        const char *name = check_names[kind];
        if (text_starts(rest, name) && rest[strlen(name)] == '}')
            return kind;
    }

    return CHECK_NONE;
}

static bool read_check(format *form, const char *rest, format_part *part, fault *why) {
    check_kind kind = find_check(rest);
    if (kind == CHECK_NONE)
        return BAD("the check in {check:NAME} is luhn, gs1, damm, verhoeff, mod11 or mod97");
    if (form->base)
        return BAD("a check covers digits alone, and would miss the letters of base%d", form->base);

    *part = (format_part){.kind = PART_CHECK, .length = (uint8_t)check_length(kind)};
    form->check = kind;

    return true;
}

static void add_date(format *form, size_t index, format_part *part) {
    const date_token *token = &date_tokens[index];
    *part = (format_part){.kind = PART_DATE, .at = (uint8_t)index, .length = token->length};

    form->fields |= 1u << token->field;
    if (token->length == 4)
        form->whole_year = true;
}

static bool refuse_token(const char *token, fault *why) {
    SCOPED_BUFFER known = {0};
    for (size_t i = 0; i < COUNT_OF(date_tokens); i++)
        buffer_printf(&known, "%s ", date_tokens[i].text);

    return BAD("%s is none of %s{scope} {seq} {seq:N} {seq:N:BASE} {check:NAME}", token,
               known.data);
}

static bool read_token(format *form, const char *token, format_part *part, fault *why) {
    if (text_starts(token, "{seq:"))
        return read_sized_seq(form, token + strlen("{seq:"), part, why);
    if (text_starts(token, "{check:"))
        return read_check(form, token + strlen("{check:"), part, why);

    if (text_equal(token, "{seq}")) {
        *part = (format_part){.kind = PART_SEQ};
        return true;
    }

    if (text_equal(token, "{scope}")) {
        *part = (format_part){.kind = PART_SCOPE};
        return true;
    }

    for (size_t i = 0; i < COUNT_OF(date_tokens); i++) {
        if (text_equal(token, date_tokens[i].text)) {
            add_date(form, i, part);
            return true;
        }
    }

    return refuse_token(token, why);
}

/* Whether the parts read so far, which end at byte `at`, can print a digit. */
static bool has_digits_before(const format *form, size_t at) {
    bool has_token = form->uses & ~(1u << PART_TEXT);
    return has_token || strcspn(form->text, "0123456789") < at;
}

static bool read_part(format *form, size_t *at, fault *why) {
    const char *text = form->text + *at;
    size_t size = strcspn(text, "{}");
    format_part part = {.kind = PART_TEXT, .at = (uint8_t)*at, .length = (uint8_t)size};

    if (size == 0) { /* it starts with a brace */
        size = strcspn(text + 1, "{}") + 2;
        if (text[0] != '{' || text[size - 1] != '}')
            return BAD("the brace at byte %zu has no partner", *at + 1);

        char token[FORMAT_LENGTH + 1];
        text_copy(token, size + 1, text);
        if (!read_token(form, token, &part, why))
            return false;
    }

    bool may_repeat = part.kind == PART_TEXT || part.kind == PART_DATE;
    if (!may_repeat && uses(form, part.kind))
        return BAD("%.*s may appear only once", (int)size, text);
    if (form->count == FORMAT_PARTS)
        return BAD("more than %d parts", FORMAT_PARTS);
    if (part.kind == PART_CHECK && !has_digits_before(form, *at))
        return BAD("%.*s covers the digits to its left, and there are none", (int)size, text);

    form->uses |= 1u << part.kind;
    form->parts[form->count] = part;
    form->count++;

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

    size_t at = 0;
    while (text[at])
        if (!read_part(parsed, &at, why))
            return false;

    if (*text && !uses(parsed, PART_SEQ))
        return BAD("needs {seq:N} or {seq}, or every value would be the same");

    return true;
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

int format_radix(const format *form) {
    return form->base ? form->base : 10;
}

int64_t format_ceiling(const format *form) {
    if (form->width == 0)
        return INT64_MAX;

    int64_t size = 1;
    for (int i = 0; i < form->width; i++)
        size *= format_radix(form);

    return size - 1;
}

size_t format_fixed_length(const format *form) {
    size_t length = 0;
    for (int i = 0; i < form->count; i++)
        length += form->parts[i].length;

    return length;
}

int format_date_number(const date_token *token, const day_facts *day) {
    int number = day->of[token->field];
    if (token->length == 2)
        return number % 100;

    return number % 10000;
}

static size_t longest_value(const format *form, const char *scope) {
    size_t length = format_fixed_length(form);
    if (format_is_scoped(form))
        length += strlen(scope);
    if (form->width == 0)
        length += DIGITS_MAX + 1;

    return length;
}

bool format_shape(const format *form, const day_facts *day, const char *scope, shape *out,
                  fault *why) {
    if (longest_value(form, scope) >= PKSEED_VALUE_SIZE)
        return fail(why, PKSEED_BAD_REQUEST, "with this scope a value is longer than %d bytes",
                    PKSEED_VALUE_SIZE - 1);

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
            at = text_put_digits(at, day->of[date_tokens[part->at].field], part->length);
            break;

        case PART_SCOPE:
            at = stpcpy(at, scope);
            break;

        case PART_SEQ:
            *at = '\0';
            at = out->suffix;
            after_number = true;
            break;

        default: /* a check: one that covers the number is worked out for each value */
            if (after_number) {
                out->style.check = (uint8_t)form->check;
                out->style.check_at = (uint8_t)(at - out->suffix);
            } else {
                at = append_check(form->check, out->prefix, at);
            }
        }
    }

    *at = '\0';
    return true;
}
