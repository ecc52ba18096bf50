#include "common/model/code_text.h"

#include <string.h>
#include <strings.h>
#include <sys/param.h>

#define BAD(...) fail(why, PKSEED_BAD_PARENT, __VA_ARGS__)

static char *put_zeros(char *out, const rule *grades, int from_level) {
    for (int level = from_level; grades->padded && level < grades->levels; level++) {
        out = stpcpy(out, rule_separator(grades, level));
        out = (char *)memset(out, '0', (size_t)grades->width[level]) + grades->width[level];
    }
    *out = '\0';
    return out;
}

static char *put_levels(char *out, const rule *grades, const grade_code *code) {
    const char *part = code->plain;
    for (int level = 0; level < code->depth; part += grades->width[level++])
        out =
            mempcpy(stpcpy(out, rule_separator(grades, level)), part, (size_t)grades->width[level]);
    return out;
}

void code_print(const rule *grades, const grade_code *code, char printed[PKSEED_VALUE_SIZE]) {
    put_zeros(put_levels(printed, grades, code), grades,
              code->depth ? code->depth : grades->levels);
}

json_t *code_json(const rule *grades, const grade_code *code) {
    char printed[PKSEED_VALUE_SIZE];
    code_print(grades, code, printed);
    return text_json(printed);
}

void code_child_shape(const rule *grades, const grade_code *parent, shape *out) {
    out->width = grades->width[parent->depth];
    out->style = (shape_style){0};
    stpcpy(put_levels(out->prefix, grades, parent), rule_separator(grades, parent->depth));
    put_zeros(out->suffix, grades, parent->depth + 1);
}

static bool refuse(const rule *grades, const char *printed, fault *why) {
    SCOPED_BUFFER examples = {0};
    grade_code example = {"", 0};
    while (example.depth < MIN(grades->levels, 4)) {
        char text[PKSEED_VALUE_SIZE];
        example = code_child(grades, &example, 1);
        code_print(grades, &example, text);
        buffer_printf(&examples, "%s%s", examples.length ? ", " : "", text);
    }
    return BAD("'%.130s' fits no level of the rule, whose codes look like %.400s", printed,
               examples.data);
}

/* Padding is not part of the plain form, and so may stand only at the end. */
static bool drop_padding(const rule *grades, const char *printed, grade_code *code, fault *why) {
    int depth = 0;
    while (depth < code->depth &&
           strspn(code->plain + rule_length(grades, depth), "0") < (size_t)grades->width[depth])
        depth++;

    char *rest = code->plain + rule_length(grades, depth);
    if (rest[strspn(rest, "0")])
        return BAD("level %d of '%.130s' is all zeros, which under 'pad' ends a code", depth + 1,
                   printed);

    *rest = '\0';
    code->depth = depth;
    return true;
}

bool code_read(const rule *grades, const char *printed, grade_code *code, fault *why) {
    if (!grades->padded && !rule_has_separators(grades)) {
        text_copy(code->plain, sizeof code->plain, printed);
        return rule_depth(grades, printed, &code->depth, why);
    }

    const char *at = printed;
    char *out = code->plain;
    for (code->depth = 0; *at && code->depth < grades->levels; code->depth++) {
        const char *separator = rule_separator(grades, code->depth);
        size_t width = (size_t)grades->width[code->depth];
        if (!text_starts(at, separator) || strspn(at += strlen(separator), CODE_CHARACTERS) < width)
            return refuse(grades, printed, why);

        out = mempcpy(out, at, width);
        at += width;
    }

    *out = '\0';
    if (*at || (grades->padded && *printed && code->depth < grades->levels))
        return refuse(grades, printed, why);
    return !grades->padded || drop_padding(grades, printed, code, why);
}

grade_code code_ancestor(const rule *grades, const grade_code *code, int depth) {
    grade_code ancestor = *code;
    ancestor.plain[rule_length(grades, depth)] = '\0';
    ancestor.depth = depth;
    return ancestor;
}

grade_code code_child(const rule *grades, const grade_code *parent, int64_t number) {
    grade_code child = *parent;
    char *part = child.plain + strlen(child.plain);
    int width = grades->width[child.depth++];
    for (int i = width - 1; i >= 0; i--, number /= 10)
        part[i] = (char)('0' + number % 10);
    part[width] = '\0';
    return child;
}

bool code_is_within(const grade_code *code, const grade_code *ancestor) {
    return strncasecmp(code->plain, ancestor->plain, strlen(ancestor->plain)) == 0;
}

int64_t code_number(const rule *grades, const grade_code *code) {
    int64_t number;
    return code->depth > 0 && rule_counted_number(grades, code->plain, code->depth - 1, &number)
               ? number
               : 0;
}
