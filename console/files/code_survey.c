#include "console/files/code_survey.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

void survey_add(code_survey *survey, const char *printed) {
    size_t length = 0, significant = 0;
    if (!strpbrk(printed, "0123456789") || strlen(printed) > CODE_LENGTH)
        return;

    for (const char *at = printed; *at;) {
        size_t between = strcspn(at, CODE_CHARACTERS);
        if (between > 0) {
            text_copy(survey->separators[length], MIN(between + 1, SEPARATOR_SIZE), at);
            at += between;
        } else {
            length++;
            significant = *at++ == '0' ? significant : length;
        }
    }

    survey->codes++;
    survey->ending_at[length]++;
    survey->zeros_from[significant]++;
}

/* How many codes are nothing but zeros after this place. */
static size_t zeros_after(const code_survey *survey, size_t place) {
    size_t count = 0;
    for (size_t at = 1; at <= place; at++)
        count += survey->zeros_from[at];
    return count;
}

bool survey_looks_padded(const code_survey *survey, const rule *grades) {
    return grades->levels > 1 &&
           survey->ending_at[rule_length(grades, grades->levels)] == survey->codes &&
           zeros_after(survey, rule_length(grades, grades->levels - 1)) > 0;
}

/* Codes of one length show their levels only by their zeros, so levels of two are tried. */
static bool guess_padded(const code_survey *survey, const rule *grades, rule *fitting) {
    size_t length = rule_length(fitting, fitting->levels);
    rule guess = *fitting;
    if (fitting->levels == 1 && length == rule_length(grades, grades->levels)) {
        guess.levels = grades->levels;
        memcpy(guess.width, grades->width, sizeof guess.width);
    } else if (fitting->levels == 1 && length % 2 == 0) {
        for (guess.levels = 0; guess.levels < MIN((int)length / 2, RULE_LEVELS);)
            guess.width[guess.levels++] = 2;
    }

    guess.padded = survey_looks_padded(survey, &guess);
    *fitting = guess.padded ? guess : *fitting;
    return guess.padded;
}

bool survey_add_definition(const code_survey *survey, const rule *grades, buffer *out) {
    rule fitting = {0};
    for (size_t place = 1, start = 0; place <= CODE_LENGTH; place++) {
        if (!survey->ending_at[place] && !*survey->separators[place])
            continue;
        if (fitting.levels == RULE_LEVELS || place - start > DIGITS_MAX)
            return false;

        text_copy(fitting.separators[fitting.levels], SEPARATOR_SIZE,
                  start ? survey->separators[start] : "");
        fitting.width[fitting.levels++] = (int)(place - start);
        start = place;
    }

    bool padded = guess_padded(survey, grades, &fitting);
    json_auto_t *found = rule_to_json(&fitting), *own = rule_to_json(grades);
    const json_t *separator = json_object_get(found, "separator"),
                 *own_separator = json_object_get(own, "separator");
    if (fitting.levels == 0 ||
        (rule_begins(&fitting, grades) && padded == grades->padded &&
         (separator == own_separator || json_equal(separator, own_separator))))
        return false;

    buffer_printf(out, "'%s'%s", get_text(found, "rule", ""), padded ? " --pad" : "");
    char *list = json_is_array(separator) ? json_dumps(separator, JSON_COMPACT) : NULL;
    if (separator)
        buffer_printf(out, " --separator '%s'", list ? list : json_string_value(separator));
    free(list);
    return true;
}
