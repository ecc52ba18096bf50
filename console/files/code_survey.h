/* Works out from a file's codes which definition would fit them. */
#pragma once

#include "common/model/codes/code_text.h"

/* Starts zeroed. Places count a code's letters and digits. */
typedef struct {
    size_t codes;
    size_t ending_at[CODE_LENGTH + 1];
    size_t zeros_from[CODE_LENGTH + 1]; /* codes whose last zeros begin there */
    char separators[CODE_LENGTH + 1][SEPARATOR_SIZE];

    size_t letters_at[CODE_LENGTH + 1]; /* codes that have one there */
    size_t digits_at[CODE_LENGTH + 1];
    size_t most_zeros_at[CODE_LENGTH + 1]; /* in a row from there on, in any one code */
} code_survey;

void survey_add(code_survey *survey, const char *printed);

/* Whether all are of the rule's full width, and some end in a level of zeros. */
bool survey_looks_padded(const code_survey *survey, const rule *grades);

/* Adds the arguments of define-rule that would fit. False if there are none, or just the rule's
 * own. */
bool survey_add_definition(const code_survey *survey, const rule *grades, buffer *out);
