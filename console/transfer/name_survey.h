/* Whether the names in an export mean the same in a store that compares them otherwise. */
#pragma once

#include "console/commands/command.h"

/* It starts zeroed. */
typedef struct {
    char there[64], here[64]; /* the two stores' collations */
    buffer rows;              /* the counters' names, each with its '\0' */
    json_t *definitions;      /* rows of pk_definition */
    bool has_records;         /* anything else that goes by a name */
} name_survey;

void name_survey_add(name_survey *survey, const char *table, const char *row, size_t size);

/* Fails if a definition, key or register would be lost or merged. Which spellings applications have
 * used is stored nowhere, so of those it only warns. */
bool name_survey_judge(const name_survey *survey, fault *why);
void name_survey_free(name_survey *survey);
