#include "console/files/level_survey.h"

/* One code with letters says nothing of its level. */
enum { FEWEST_CODES = 2 };

static uint32_t usual_letters(const code_survey *survey, size_t start, int width) {
    uint32_t letters = 0;
    for (int place = 0; place < width; place++) {
        size_t at = start + (size_t)place;
        if (survey->letters_at[at] >= FEWEST_CODES &&
            survey->letters_at[at] > survey->digits_at[at])
            letters |= 1U << place;
    }

    return letters;
}

static bool has_run_of_zeros(const code_survey *survey, size_t start, level_mask mask) {
    int place = 0;
    while (place < mask.width) {
        int length = mask_run_length(mask, place);
        bool is_digits = !mask_has_letter_at(mask, place);
        if (is_digits && survey->most_zeros_at[start + (size_t)place] >= (size_t)length)
            return true;

        place += length;
    }

    return false;
}

void survey_fit_levels(const code_survey *survey, rule *grades) {
    for (int level = 0; level < grades->levels; level++) {
        size_t start = rule_length(grades, level);
        if (!grades->letters[level])
            grades->letters[level] = usual_letters(survey, start, grades->width[level]);

        if (grades->padded || grades->start[level] > 1)
            continue;
        if (has_run_of_zeros(survey, start, rule_mask(grades, level)))
            grades->from_zero[level] = true;
    }
}

bool survey_needs_masks(const code_survey *survey, const rule *grades) {
    for (int level = 0; level < grades->levels; level++) {
        if (grades->letters[level])
            continue;

        for (size_t at = rule_length(grades, level); at < rule_length(grades, level + 1); at++) {
            if (survey->letters_at[at] >= FEWEST_CODES && survey->digits_at[at] == 0)
                return true;
        }
    }

    return false;
}

static void add_masks(const rule *grades, buffer *out) {
    buffer_add_text(out, " --masks ");

    for (int level = 0; level < grades->levels; level++) {
        char text[MASK_SIZE];
        mask_print(rule_mask(grades, level), text);
        buffer_printf(out, "%s%s", level > 0 ? "," : "", text);
    }
}

static void add_starts(const rule *grades, buffer *out) {
    buffer_add_text(out, " --start ");

    for (int level = 0; level < grades->levels; level++)
        buffer_printf(out, "%s%jd", level > 0 ? "," : "", rule_first(grades, level));
}

void survey_add_level_arguments(const rule *fitting, const rule *grades, buffer *out) {
    bool masks_differ = false;
    bool starts_differ = false;
    for (int level = 0; level < fitting->levels; level++) {
        masks_differ |= fitting->letters[level] != grades->letters[level];
        starts_differ |= fitting->from_zero[level] != grades->from_zero[level];
    }

    if (masks_differ)
        add_masks(fitting, out);
    if (starts_differ)
        add_starts(fitting, out);
}
