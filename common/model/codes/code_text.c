#include "common/model/codes/code_text.h"

#include <glib.h>
#include <string.h>
#include <strings.h>
#include <sys/param.h>

#define BAD(...) fail(why, PKSEED_BAD_PARENT, __VA_ARGS__)

/* Under 'pad', the levels that a code does not have are printed as zeros. */
static void put_padding(char *out, const rule *grades, int from_level) {
    if (grades->padded) {
        for (int level = from_level; level < grades->levels; level++) {
            out = stpcpy(out, rule_separator(grades, level));
            memset(out, '0', (size_t)grades->width[level]);
            out += grades->width[level];
        }
    }

    *out = '\0';
}

static char *put_levels(char *out, const rule *grades, const grade_code *code) {
    const char *part = code->plain;
    for (int level = 0; level < code->depth; level++) {
        size_t width = (size_t)grades->width[level];

        out = stpcpy(out, rule_separator(grades, level));
        out = mempcpy(out, part, width);
        part += width;
    }

    return out;
}

void code_print(const rule *grades, const grade_code *code, char printed[PKSEED_VALUE_SIZE]) {
    if (code->depth == 0) { /* the top is never padded */
        printed[0] = '\0';
        return;
    }

    char *end = put_levels(printed, grades, code);
    put_padding(end, grades, code->depth);
}

json_t *code_json(const rule *grades, const grade_code *code) {
    char printed[PKSEED_VALUE_SIZE];
    code_print(grades, code, printed);
    return text_json(printed);
}

void code_child_shape(const rule *grades, const grade_code *parent, shape *out) {
    out->width = grades->width[parent->depth];
    out->style = (shape_style){0};

    char *end = put_levels(out->prefix, grades, parent);
    stpcpy(end, rule_separator(grades, parent->depth));

    put_padding(out->suffix, grades, parent->depth + 1);
}

static bool refuse(const rule *grades, const char *printed, fault *why) {
    SCOPED_BUFFER examples = {0};
    grade_code example = {"", 0};

    while (example.depth < MIN(grades->levels, 4)) {
        char text[PKSEED_VALUE_SIZE];
        example = code_child(grades, &example, 1);
        code_print(grades, &example, text);

        if (examples.length > 0)
            buffer_add_text(&examples, ", ");
        buffer_add_text(&examples, text);
    }

    return BAD("'%.130s' fits no level of the rule, whose codes look like %.400s", printed,
               examples.data);
}

static bool level_is_zeros(const rule *grades, const grade_code *code, int level) {
    const char *part = code->plain + rule_length(grades, level);
    return strspn(part, "0") >= (size_t)grades->width[level];
}

/* Padding is not part of the plain form, and so may stand only at the end. */
static bool drop_padding(const rule *grades, const char *printed, grade_code *code, fault *why) {
    int depth = 0;
    while (depth < code->depth && !level_is_zeros(grades, code, depth))
        depth++;

    char *rest = code->plain + rule_length(grades, depth);
    if (strspn(rest, "0") < strlen(rest))
        return BAD("level %d of '%.130s' is all zeros, which under 'pad' ends a code", depth + 1,
                   printed);

    *rest = '\0';
    code->depth = depth;
    return true;
}

/* False unless the whole text is levels of the rule, each after its separator. */
static bool read_levels(const rule *grades, const char *printed, grade_code *code) {
    const char *at = printed;
    char *out = code->plain;

    code->depth = 0;
    while (*at && code->depth < grades->levels) {
        const char *separator = rule_separator(grades, code->depth);
        if (!text_starts(at, separator))
            return false;
        at += strlen(separator);

        size_t width = (size_t)grades->width[code->depth];
        if (strspn(at, CODE_CHARACTERS) < width)
            return false;

        out = mempcpy(out, at, width);
        at += width;
        code->depth++;
    }

    *out = '\0';
    return *at == '\0';
}

static bool split_levels(const rule *grades, const char *printed, grade_code *code, fault *why) {
    if (!grades->padded && !rule_has_separators(grades)) {
        text_copy(code->plain, sizeof code->plain, printed);
        return rule_depth(grades, printed, &code->depth, why);
    }

    if (!read_levels(grades, printed, code))
        return refuse(grades, printed, why);
    if (!grades->padded)
        return true;

    /* A padded code shows every level, unless it is the top. */
    if (*printed && code->depth < grades->levels)
        return refuse(grades, printed, why);

    return drop_padding(grades, printed, code, why);
}

bool code_read(const rule *grades, const char *printed, grade_code *code, fault *why) {
    if (!split_levels(grades, printed, code, why))
        return false;

    /* A level of digits may have letters that are given by hand, and those stay as they are. */
    for (int level = 0; level < code->depth; level++) {
        level_mask mask = rule_mask(grades, level);
        if (!mask.letters)
            continue;

        char *part = code->plain + rule_length(grades, level);
        if (!mask_fits(mask, part)) {
            char text[MASK_SIZE];
            mask_print(mask, text);
            return BAD("level %d of '%.130s' does not fit the mask %s, in which A is a letter and "
                       "9 a digit",
                       level + 1, printed, text);
        }

        for (int place = 0; place < mask.width; place++)
            part[place] = g_ascii_toupper(part[place]);
    }

    return true;
}

grade_code code_ancestor(const rule *grades, const grade_code *code, int depth) {
    grade_code ancestor = *code;
    ancestor.plain[rule_length(grades, depth)] = '\0';
    ancestor.depth = depth;
    return ancestor;
}

grade_code code_child(const rule *grades, const grade_code *parent, int64_t number) {
    grade_code child = *parent;
    child.depth++;

    char *part = child.plain + strlen(child.plain);
    level_mask mask = rule_mask(grades, parent->depth);
    mask_write(mask, number, part);
    part[mask.width] = '\0';

    return child;
}

bool code_is_within(const grade_code *code, const grade_code *ancestor) {
    return strncasecmp(code->plain, ancestor->plain, strlen(ancestor->plain)) == 0;
}

int64_t code_number(const rule *grades, const grade_code *code) {
    if (code->depth == 0)
        return 0;

    int64_t number;
    if (!rule_counted_number(grades, code->plain, code->depth - 1, &number))
        return 0;

    return number;
}

bool code_fits_masks(const rule *grades, const grade_code *code) {
    for (int level = 0; level < code->depth; level++) {
        const char *part = code->plain + rule_length(grades, level);
        if (grades->letters[level] && !mask_fits(rule_mask(grades, level), part))
            return false;
    }

    return true;
}

bool code_is_zero(const rule *grades, const grade_code *code) {
    int level = code->depth - 1;
    if (level < 0 || !grades->from_zero[level])
        return false;

    int64_t number;
    if (!mask_read(rule_mask(grades, level), code->plain + rule_length(grades, level), &number))
        return false;

    return number == 0;
}

bool code_is_counted(const rule *grades, const grade_code *code) {
    return code_number(grades, code) != 0 || code_is_zero(grades, code);
}
