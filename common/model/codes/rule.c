#include "common/model/codes/rule.h"

#include <glib.h>
#include <stdio.h>
#include <string.h>

#define DIGITS "0123456789"
#define LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"

/* What is wrong with the text, or NULL. */
static const char *read_widths(const char *text, rule *parsed) {
    *parsed = (rule){0};
    do {
        size_t digits = strspn(text, DIGITS);
        if (digits == 0 || (text[digits] && text[digits] != '|'))
            return "write widths joined by |, such as 2|2|2";

        int64_t width;
        bool is_number = text_digits(text, digits, &width);
        if (text[0] == '0' || !is_number || width > DIGITS_MAX)
            return "a width is 1 to 18, with no leading zero";
        if (parsed->levels == RULE_LEVELS)
            return "a rule has at most 16 levels";

        parsed->start[parsed->levels] = 1;
        parsed->max[parsed->levels] = largest_of_width((int)width);
        parsed->width[parsed->levels] = (int)width;
        parsed->levels++;

        text += digits;
        if (*text == '|')
            text++;
    } while (*text);

    if (rule_length(parsed, parsed->levels) > CODE_LENGTH)
        return "the widths add up to more than 100";

    return NULL;
}

/* The rule that was meant, when only the separators are wrong. */
static bool respell(const char *text, char out[RULE_SIZE]) {
    SCOPED_BUFFER joined = {0};
    rule meant;
    if (strpbrk(text, LETTERS) || text[0] == '-')
        return false;

    for (text += strcspn(text, DIGITS); *text; text += strcspn(text, DIGITS)) {
        size_t digits = strspn(text, DIGITS);
        buffer_printf(&joined, "%.*s|", (int)digits, text);
        text += digits;
    }

    const char *problem = read_widths(buffer_text(&joined), &meant);
    if (problem)
        return false;

    rule_print(&meant, meant.levels, out);
    return true;
}

bool rule_recognise(const char *text, rule *parsed) {
    const char *problem = read_widths(text, parsed);
    return problem == NULL;
}

bool rule_parse(const char *text, rule *parsed, fault *why) {
    const char *problem = read_widths(text, parsed);
    if (!problem)
        return true;

    char meant[RULE_SIZE];
    if (respell(text, meant))
        return fail(why, PKSEED_BAD_RULE, "'%.80s' is not a rule: write it as %s", text, meant);

    return fail(why, PKSEED_BAD_RULE, "'%.80s' is not a rule: %s", text, problem);
}

/* One text may hold them all, as A,99 or A|99. */
static json_t *list_masks(const json_t *given) {
    if (!json_is_string(given))
        return json_deep_copy(given);

    json_t *list = json_array();
    g_auto(GStrv) texts = g_strsplit_set(json_string_value(given), ",|", RULE_LEVELS + 1);
    for (char **text = texts; *text; text++)
        json_array_append_new(list, json_string(g_strstrip(*text)));

    return list;
}

static bool read_masks(const json_t *given, rule *parsed, fault *why) {
    if (!given)
        return true;

    json_auto_t *list = list_masks(given);
    if (json_array_size(list) != (size_t)parsed->levels)
        return fail(why, PKSEED_BAD_REQUEST, "'masks' needs one mask a level: %d, not %zu",
                    parsed->levels, json_array_size(list));

    for (int level = 0; level < parsed->levels; level++) {
        const char *text = json_string_value(json_array_get(list, (size_t)level));
        level_mask mask;
        if (!text || !mask_parse(text, &mask))
            return fail(why, PKSEED_BAD_REQUEST,
                        "the mask of level %d must be text, with A for each letter and 9 for each "
                        "digit, such as A99",
                        level + 1);
        if (mask.width != parsed->width[level])
            return fail(why, PKSEED_BAD_REQUEST, "level %d is %d wide, and its mask %s is %d",
                        level + 1, parsed->width[level], text, mask.width);

        parsed->letters[level] = mask.letters;
    }

    parsed->has_masks = true;
    return true;
}

static bool is_zero(const json_t *number) {
    return json_is_integer(number) && json_integer_value(number) == 0;
}

/* How many numbers a level has follows from its mask, and from whether it starts at 0. */
static bool measure_levels(const json_t *starts, rule *parsed, fault *why) {
    for (int level = 0; level < parsed->levels; level++) {
        parsed->from_zero[level] = is_zero(json_array_get(starts, (size_t)level));

        level_mask mask = rule_mask(parsed, level);
        bool is_all_letters = mask.letters == (1U << mask.width) - 1;
        if (mask.from_zero && is_all_letters)
            return fail(why, PKSEED_BAD_REQUEST,
                        "level %d has no digit, so its 'start' cannot be 0: A is 1", level + 1);

        parsed->max[level] = mask_largest(mask);
        if (parsed->max[level] == 0)
            return fail(why, PKSEED_BAD_REQUEST,
                        "the mask of level %d has more codes than a counter can count: give it "
                        "fewer letters",
                        level + 1);
    }

    return true;
}

static bool read_bounds(const json_t *object, const char *name, const rule *grades, int64_t *bounds,
                        fault *why) {
    const json_t *list = json_object_get(object, name);
    if (!list)
        return true;
    if (json_array_size(list) != (size_t)grades->levels)
        return fail(why, PKSEED_BAD_REQUEST, "'%s' needs one number a level: %d, not %zu", name,
                    grades->levels, json_array_size(list));

    int least = text_equal(name, "start") ? 0 : 1;
    for (int level = 0; level < grades->levels; level++) {
        const json_t *given = json_array_get(list, (size_t)level);
        int64_t bound = json_integer_value(given);
        int64_t largest = mask_largest(rule_mask(grades, level));
        if (!json_is_integer(given) || bound < least || bound > largest)
            return fail(why, PKSEED_BAD_REQUEST, "'%s' of level %d must be %d to %jd", name,
                        level + 1, least, largest);

        bounds[level] = MAX(bound, 1); /* where the counter of a level `from_zero` starts */
    }

    return true;
}

/* Zeros would be both a code and the lack of one. */
static bool check_padding(const rule *grades, fault *why) {
    for (int level = 0; level < grades->levels; level++) {
        if (grades->padded && grades->from_zero[level])
            return fail(why, PKSEED_BAD_REQUEST,
                        "'start' of level %d cannot be 0 with 'pad', under which zeros end a code",
                        level + 1);
    }

    return true;
}

static bool read_separators(const json_t *given, rule *parsed, fault *why) {
    if (json_is_array(given) && json_array_size(given) != (size_t)parsed->levels - 1)
        return fail(why, PKSEED_BAD_REQUEST,
                    "'separator' needs one text for each boundary between levels: %d, not %zu",
                    parsed->levels - 1, json_array_size(given));

    size_t length = rule_length(parsed, parsed->levels);
    for (int level = 1; given && level < parsed->levels; level++) {
        const json_t *separator = given;
        if (json_is_array(given))
            separator = json_array_get(given, (size_t)level - 1);

        const char *text = json_string_value(separator);
        if (!text || strlen(text) >= SEPARATOR_SIZE || text_has_control(text))
            return fail(why, PKSEED_BAD_REQUEST,
                        "a 'separator' is text of at most %d bytes, with no control character",
                        SEPARATOR_SIZE - 1);

        text_copy(parsed->separators[level], SEPARATOR_SIZE, text);
        length += strlen(text);
    }

    if (length >= PKSEED_VALUE_SIZE)
        return fail(why, PKSEED_BAD_REQUEST, "with its separators, a code is longer than %d bytes",
                    PKSEED_VALUE_SIZE - 1);

    return true;
}

/* Filling reads all of a parent's children. */
static bool check_fill(const rule *grades, fault *why) {
    for (int level = 0; level < grades->levels; level++)
        if (grades->max[level] - rule_first(grades, level) >= FILL_NUMBERS_MAX)
            return fail(
                why, PKSEED_BAD_REQUEST,
                "'fill' allows a level at most %d numbers, and level %d has more: give it a 'max'",
                FILL_NUMBERS_MAX, level + 1);

    return true;
}

bool rule_from_json(const json_t *object, rule *parsed, fault *why) {
    if (!rule_parse(get_text(object, "rule", ""), parsed, why))
        return false;
    if (!read_masks(json_object_get(object, "masks"), parsed, why))
        return false;
    if (!measure_levels(json_object_get(object, "start"), parsed, why))
        return false;
    if (!read_bounds(object, "start", parsed, parsed->start, why))
        return false;
    if (!read_bounds(object, "max", parsed, parsed->max, why))
        return false;

    for (int level = 0; level < parsed->levels; level++)
        if (parsed->start[level] > parsed->max[level])
            return fail(why, PKSEED_BAD_REQUEST, "'start' of level %d is above its 'max'",
                        level + 1);

    parsed->require_parent = get_flag(object, "require_parent");
    parsed->padded = get_flag(object, "pad");
    parsed->registered = get_flag(object, "register");
    parsed->fills = get_flag(object, "fill");
    parsed->exact_scopes = get_flag(object, "exact_scopes");
    if (!check_padding(parsed, why))
        return false;

    return read_separators(json_object_get(object, "separator"), parsed, why);
}

bool rule_is_sound(const rule *grades, fault *why) {
    if (!grades->fills)
        return true;
    if (!grades->registered)
        return fail(why, PKSEED_BAD_REQUEST, "'fill' needs 'register'");

    return check_fill(grades, why);
}

bool rule_has_separators(const rule *grades) {
    for (int level = 1; level < grades->levels; level++)
        if (*grades->separators[level])
            return true;

    return false;
}

bool rule_has_letters(const rule *grades) {
    for (int level = 0; level < grades->levels; level++)
        if (grades->letters[level])
            return true;

    return false;
}

static json_t *masks_to_json(const rule *grades) {
    json_t *list = json_array();
    for (int level = 0; level < grades->levels; level++) {
        char text[MASK_SIZE];
        mask_print(rule_mask(grades, level), text);
        json_array_append_new(list, json_string(text));
    }

    return list;
}

static json_t *separators_to_json(const rule *grades) {
    json_auto_t *list = json_array();
    bool alike = true;
    for (int level = 1; level < grades->levels; level++) {
        json_array_append_new(list, json_string(grades->separators[level]));
        alike &= text_equal(grades->separators[level], grades->separators[1]);
    }

    if (alike)
        return json_incref(json_array_get(list, 0));

    return json_incref(list);
}

json_t *rule_to_json(const rule *grades) {
    char text[RULE_SIZE];
    json_t *start = json_array();
    json_t *max = json_array();
    for (int level = 0; level < grades->levels; level++) {
        json_array_append_new(start, json_integer(rule_first(grades, level)));
        json_array_append_new(max, json_integer(grades->max[level]));
    }

    rule_print(grades, grades->levels, text);
    json_t *object = json_pack("{ss so so sb}", "rule", text, "start", start, "max", max,
                               "require_parent", grades->require_parent);

    if (grades->has_masks)
        json_object_set_new(object, "masks", masks_to_json(grades));
    if (rule_has_separators(grades))
        json_object_set_new(object, "separator", separators_to_json(grades));
    if (grades->padded)
        json_object_set_new(object, "pad", json_true());
    if (grades->registered)
        json_object_set_new(object, "register", json_true());
    if (grades->fills)
        json_object_set_new(object, "fill", json_true());
    if (grades->exact_scopes)
        json_object_set_new(object, "exact_scopes", json_true());

    return object;
}

/* By hand, since this runs for every request. A width is at most 18. */
void rule_print(const rule *grades, int levels, char out[RULE_SIZE]) {
    for (int level = 0; level < levels; level++) {
        if (level > 0)
            *out++ = '|';
        if (grades->width[level] >= 10)
            *out++ = '1';
        *out++ = (char)('0' + grades->width[level] % 10);
    }
    *out = '\0';
}

bool rule_begins(const rule *grades, const rule *longer) {
    return grades->levels <= longer->levels &&
           memcmp(grades->width, longer->width, (size_t)grades->levels * sizeof(int)) == 0;
}

size_t rule_length(const rule *grades, int levels) {
    size_t length = 0;
    for (int level = 0; level < levels; level++)
        length += (size_t)grades->width[level];

    return length;
}

bool rule_depth(const rule *grades, const char *code, int *depth, fault *why) {
    size_t length = strlen(code);
    if (strspn(code, CODE_CHARACTERS) != length)
        return fail(why, PKSEED_BAD_PARENT,
                    "'%.110s' has characters other than ASCII letters and digits", code);

    for (*depth = 0; *depth <= grades->levels; ++*depth)
        if (rule_length(grades, *depth) == length)
            return true;

    char text[RULE_SIZE];
    SCOPED_BUFFER lengths = {0};
    rule_print(grades, grades->levels, text);
    for (int levels = 1; levels <= grades->levels; levels++)
        buffer_printf(&lengths, "%s%zu", levels > 1 ? ", " : "", rule_length(grades, levels));

    return fail(why, PKSEED_BAD_PARENT,
                "'%.110s' fits no level of %s: its length is %zu, and the levels end at %s", code,
                text, length, buffer_text(&lengths));
}

bool rule_counted_number(const rule *grades, const char *code, int level, int64_t *number) {
    const char *part = code + rule_length(grades, level);
    if (!mask_read(rule_mask(grades, level), part, number))
        return false;

    return *number >= grades->start[level] && *number <= grades->max[level];
}

bool rule_choose(const char *type, const rule *defined, const char *given, rule *chosen,
                 fault *why) {
    if (given && !rule_parse(given, chosen, why))
        return false;
    if (!defined && given)
        return true;
    if (!defined)
        return fail(why, PKSEED_NOT_FOUND,
                    "no rule is defined for '%.200s': define one, or give 'rule' where "
                    "the operation takes it",
                    type);

    if (given && (chosen->levels != defined->levels || !rule_begins(chosen, defined))) {
        char text[RULE_SIZE];
        rule_print(defined, defined->levels, text);
        return fail(why, PKSEED_CONFLICT, "'%.200s' has the rule %s, not %s", type, text, given);
    }

    *chosen = *defined;
    return true;
}
