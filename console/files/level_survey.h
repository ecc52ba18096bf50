/* Works out from a file's codes which levels have letters, and which start at 0. */
#pragma once

#include "console/files/code_survey.h"

/* Gives each level the mask that most codes have, and a start of 0 if some code begins there. What
 * the rule counts in a way of its own, with letters or from a higher start, stays. */
void survey_fit_levels(const code_survey *survey, rule *grades);

/* Whether some level is digits in the rule, and has a letter in every code that reaches it. */
bool survey_needs_masks(const code_survey *survey, const rule *grades);

/* Adds --masks and --start, where `fitting` has others than `grades`. */
void survey_add_level_arguments(const rule *fitting, const rule *grades, buffer *out);
