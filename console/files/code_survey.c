#include "console/files/code_survey.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "console/files/level_survey.h"

enum { LETTERS_ALONE_MAX = 4 };

/* A word among the codes, such as a heading, says nothing of their rule. */
static bool looks_like_code(const char *printed) {
    size_t length = strlen(printed);
    if (length > CODE_LENGTH)
        return false;
    if (strpbrk(printed, "0123456789"))
        return true;

    return length <= LETTERS_ALONE_MAX && strspn(printed, G_CSET_A_2_Z) == length;
}

static void note_character(code_survey *survey, size_t place, const char *at) {
    if (g_ascii_isdigit(*at))
        survey->digits_at[place]++;
    else
        survey->letters_at[place]++;

    survey->most_zeros_at[place] = MAX(survey->most_zeros_at[place], strspn(at, "0"));
}

void survey_add(code_survey *survey, const char *printed) {
    if (!looks_like_code(printed))
        return;

    size_t length = 0;
    size_t before_zeros = 0;
    const char *at = printed;

    while (*at) {
        size_t separator = strcspn(at, CODE_CHARACTERS);
        if (separator > 0) {
            text_copy(survey->separators[length], MIN(separator + 1, SEPARATOR_SIZE), at);
            at += separator;
            continue;
        }

        note_character(survey, length, at);
        length++;
        if (*at != '0')
            before_zeros = length;
        at++;
    }

    survey->codes++;
    survey->ending_at[length]++;
    survey->zeros_from[before_zeros]++;
}

/* How many codes are nothing but zeros after this place. */
static size_t zeros_after(const code_survey *survey, size_t place) {
    size_t count = 0;
    for (size_t at = 1; at <= place; at++)
        count += survey->zeros_from[at];

    return count;
}

bool survey_looks_padded(const code_survey *survey, const rule *grades) {
    if (grades->levels <= 1 || grades->from_zero[grades->levels - 1])
        return false;

    size_t full_length = rule_length(grades, grades->levels);
    if (survey->ending_at[full_length] != survey->codes)
        return false;

    size_t last_level_start = rule_length(grades, grades->levels - 1);
    return zeros_after(survey, last_level_start) > 0;
}

/* A level ends wherever some code does, or has a separator. False if no rule can be like that. */
static bool find_levels(const code_survey *survey, rule *fitting) {
    size_t start = 0;

    for (size_t place = 1; place <= CODE_LENGTH; place++) {
        if (!survey->ending_at[place] && !*survey->separators[place])
            continue;
        if (fitting->levels == RULE_LEVELS || place - start > DIGITS_MAX)
            return false;

        int level = fitting->levels;
        if (level > 0)
            text_copy(fitting->separators[level], SEPARATOR_SIZE, survey->separators[start]);
        fitting->width[level] = (int)(place - start);

        fitting->levels++;
        start = place;
    }

    return fitting->levels > 0;
}

/* Codes of one length show their levels only by their zeros. So the rule's own levels are tried, or
 * else levels of two. */
static rule split_single_level(const rule *fitting, const rule *grades) {
    size_t length = rule_length(fitting, 1);
    rule split = *fitting;

    if (length == rule_length(grades, grades->levels)) {
        split.levels = grades->levels;
        memcpy(split.width, grades->width, sizeof split.width);
    } else if (length % 2 == 0) {
        split.levels = MIN((int)length / 2, RULE_LEVELS);
        for (int level = 0; level < split.levels; level++)
            split.width[level] = 2;
    }

    return split;
}

static void try_padding(const code_survey *survey, const rule *grades, rule *fitting) {
    rule padded = *fitting;
    if (fitting->levels == 1)
        padded = split_single_level(fitting, grades);

    if (survey_looks_padded(survey, &padded)) {
        *fitting = padded;
        fitting->padded = true;
    }
}

static bool is_own_rule(const rule *fitting, const rule *grades) {
    if (!rule_begins(fitting, grades) || fitting->padded != grades->padded)
        return false;

    /* Only a level with letters refuses codes for their characters. */
    for (int level = 0; level < fitting->levels; level++) {
        if (grades->letters[level] && fitting->letters[level] != grades->letters[level])
            return false;
    }

    json_auto_t *found = rule_to_json(fitting);
    json_auto_t *own = rule_to_json(grades);
    const json_t *separator = json_object_get(found, "separator");
    const json_t *own_separator = json_object_get(own, "separator");
    if (!separator && !own_separator)
        return true;

    return json_equal(separator, own_separator);
}

static void add_arguments(const rule *fitting, buffer *out) {
    json_auto_t *definition = rule_to_json(fitting);
    buffer_printf(out, "'%s'", get_text(definition, "rule", ""));

    if (fitting->padded)
        buffer_add_text(out, " --pad");

    const json_t *separator = json_object_get(definition, "separator");
    if (json_is_array(separator)) {
        char *list = must_have(json_dumps(separator, JSON_COMPACT));
        buffer_printf(out, " --separator '%s'", list);
        free(list);
    } else if (separator) {
        buffer_printf(out, " --separator '%s'", json_string_value(separator));
    }
}

bool survey_add_definition(const code_survey *survey, const rule *grades, buffer *out) {
    rule fitting = {0};
    if (!find_levels(survey, &fitting))
        return false;

    try_padding(survey, grades, &fitting);
    for (int level = 0; level < fitting.levels; level++)
        fitting.start[level] = 1;

    survey_fit_levels(survey, &fitting);
    if (is_own_rule(&fitting, grades))
        return false;

    add_arguments(&fitting, out);

    /* A level of another width inherits nothing from the rule. */
    rule inherited = {0};
    for (int level = 0; level < fitting.levels && fitting.width[level] == grades->width[level];
         level++) {
        inherited.letters[level] = grades->letters[level];
        inherited.from_zero[level] = grades->from_zero[level];
    }

    survey_add_level_arguments(&fitting, &inherited, out);
    return true;
}
