/* Whether an import brings counters to a store that tells their spellings apart, where the old one
 * did not. Which spellings applications have used is stored nowhere, so this can only warn. */
#pragma once

#include "console/commands/command.h"

typedef struct {
    char there[64], here[64];                /* the two stores' collations */
    char any[NAME_SIZE], unusual[NAME_SIZE]; /* a counter, and one that is not all ASCII */
} name_survey;

void name_survey_add(name_survey *survey, const char *row, size_t size); /* of pk_seed, as JSON */
void name_survey_warn(const name_survey *survey);
