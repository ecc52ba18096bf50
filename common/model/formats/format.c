#include "common/model/formats/format.h"

#include <string.h>
#include <sys/param.h>

#define BAD(...) fail(why, PKSEED_BAD_REQUEST, "format: " __VA_ARGS__)

enum { LETTERED_WIDTH_MAX = 12, OFFSET_LEAST = -9998, OFFSET_MOST = 30000 };

/* In the order of date_tokens. */
enum { TOKEN_YYYY, TOKEN_YY };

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
    {"{MMM}", DATE_MONTH, 3, 'a', 's'},
};

static bool uses(const format *form, part_kind kind) {
    return form->uses & (1u << kind);
}

/* `rest` goes on after "{seq:". */
static bool read_sized_seq(format *form, const char *rest, format_part *part, fault *why) {
    static const struct {
        const char *ending;
        int base, widest;
        bool grows;
    } kinds[] = {
        {"}", 0, DIGITS_MAX, false},
        {"+}", 0, WIDTH_MAX, true},
        {":base32}", 32, LETTERED_WIDTH_MAX, false},
        {":base36}", 36, LETTERED_WIDTH_MAX, false},
        {":letters}", BASE_LETTERS, LETTERED_WIDTH_MAX, false},
    };

    size_t digits = strcspn(rest, "+:}");
    const char *ending = rest + digits;

    size_t kind = 0;
    while (kind < COUNT_OF(kinds) && !text_equal(ending, kinds[kind].ending))
        kind++;

    if (kind == COUNT_OF(kinds) && strchr(ending, '+'))
        return BAD("only decimal digits can grow, as in {seq:4+}");
    if (kind == COUNT_OF(kinds))
        return BAD("the base in {seq:N:BASE} is base32 or base36, or letters");

    int64_t width;
    if (!text_digits(rest, digits, &width) || width < 1 || width > kinds[kind].widest)
        return BAD("N in {seq:N%s must be 1 to %d", ending, kinds[kind].widest);

    *part = (format_part){.kind = PART_SEQ, .length = (uint8_t)width};
    form->width = (int)width;
    form->base = kinds[kind].base;
    form->grows = kinds[kind].grows;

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

static bool read_rf_check(format *form, format_part *part, fault *why) {
    if (uses(form, PART_SEQ) || uses(form, PART_CHECK))
        return BAD("{check:rf} covers what is to its right, so it goes before the number and any "
                   "other check");

    *part = (format_part){.kind = PART_RF, .length = RF_LENGTH};
    form->check = true;

    return true;
}

static bool read_check(format *form, const char *rest, format_part *part, fault *why) {
    if (text_equal(rest, "rf}"))
        return read_rf_check(form, part, why);

    check_kind kind = find_check(rest);
    if (kind == CHECK_NONE)
        return BAD("the check in {check:NAME} is luhn, gs1, damm, verhoeff, mod11, mod97, mod10r, "
                   "731 or rf");
    if (form->base == BASE_LETTERS)
        return BAD("this check covers digits alone, and would miss the letters of the number");
    if (form->base)
        return BAD("a check covers digits alone, and would miss the letters of base%d", form->base);

    *part = (format_part){.kind = PART_CHECK, .length = (uint8_t)check_length(kind)};
    form->check = true;
    form->left_check = kind;

    return true;
}

static void add_date(format *form, size_t index, format_part *part) {
    const date_token *token = &date_tokens[index];
    *part = (format_part){.kind = PART_DATE, .at = (uint8_t)index, .length = token->length};

    form->fields |= 1u << token->field;
    if (format_is_whole_year(part))
        form->whole_year = true;
}

static int count_digits(int number) {
    int digits = 1;
    for (; number > 9; number /= 10)
        digits++;

    return digits;
}

/* An era's year has at most four digits, unless it needs more by 2099. So {yyyy+543} has one
 * length, and needs no literal beside it for the sake of the year 9457. */
static bool size_era(format *form, format_part *part, fault *why) {
    int fewest = count_digits(1970 + part->offset);
    int most = MAX(count_digits(2099 + part->offset), 4);
    if (most > fewest && form->year_extra > 0)
        return BAD("only one year may vary in length");

    part->length = (uint8_t)fewest;
    part->extra = (uint8_t)(most - fewest);
    form->year_extra += part->extra;

    return true;
}

static bool is_era(const char *token, const char *start) {
    if (!text_starts(token, start))
        return false;

    char sign = token[strlen(start)];
    return sign == '+' || sign == '-';
}

static bool read_era(format *form, const char *token, size_t index, format_part *part, fault *why) {
    const char *sign = strpbrk(token, "+-");
    int64_t offset = 0;
    bool is_number = text_digits(sign + 1, strlen(sign + 1) - 1, &offset);
    if (*sign == '-')
        offset = -offset;

    if (!is_number || offset < OFFSET_LEAST || offset > OFFSET_MOST)
        return BAD("the offset in %s must be a whole number of years, from %d to +%d", token,
                   OFFSET_LEAST, OFFSET_MOST);

    add_date(form, index, part);
    part->offset = (int16_t)offset;

    if (index == TOKEN_YY)
        return true;

    return size_era(form, part, why);
}

static bool refuse_token(const char *token, fault *why) {
    SCOPED_BUFFER known = {0};
    for (size_t i = 0; i < COUNT_OF(date_tokens); i++)
        buffer_printf(&known, "%s ", date_tokens[i].text);

    return BAD(
        "%s is none of %s{yyyy+N} {yy+N} {scope} {seq} {seq:N} {seq:N+} {seq:N:BASE} {check:NAME}",
        token, known.data);
}

static bool read_token(format *form, const char *token, format_part *part, fault *why) {
    if (text_starts(token, "{seq:"))
        return read_sized_seq(form, token + strlen("{seq:"), part, why);
    if (text_starts(token, "{check:"))
        return read_check(form, token + strlen("{check:"), part, why);
    if (is_era(token, "{yyyy"))
        return read_era(form, token, TOKEN_YYYY, part, why);
    if (is_era(token, "{yy"))
        return read_era(form, token, TOKEN_YY, part, why);

    if (text_equal(token, "{seq}")) {
        form->grows = true;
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

/* Whether the parts read so far can print a digit. Those up to {check:rf} do not count. */
static bool has_digits_to_check(const format *form) {
    for (int i = form->count - 1; i >= 0 && form->parts[i].kind != PART_RF; i--) {
        const format_part *part = &form->parts[i];
        if (part->kind != PART_TEXT && !format_is_month_name(part))
            return true;
        if (part->kind == PART_TEXT && strcspn(form->text + part->at, "0123456789") < part->length)
            return true;
    }

    return false;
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
    if (part.kind == PART_CHECK && !has_digits_to_check(form))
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
    if (format_longest_value(parsed, 1) >= PKSEED_VALUE_SIZE)
        return BAD("a value would be longer than %d bytes", PKSEED_VALUE_SIZE - 1);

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
    if (form->width == 0 || form->grows)
        return INT64_MAX;

    int64_t size = 1;
    for (int i = 0; i < form->width; i++)
        size *= format_radix(form);

    return form->base == BASE_LETTERS ? size : size - 1;
}

size_t format_fixed_length(const format *form) {
    size_t length = 0;
    for (int i = 0; i < form->count; i++)
        length += form->parts[i].length;

    return length;
}
