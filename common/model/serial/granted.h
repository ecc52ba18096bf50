/* Ranges of numbers that a series has been granted. Each counts in a row of its own, whose period
 * is R and its first number. */
#pragma once

#include "common/model/formats/numbering.h"

enum { GRANTED_MAX = 300, REFERENCE_BYTES = 100 };

typedef struct {
    int64_t first;
    int64_t last;
    day_span valid;
    bool used_up; /* as was last noted, which spares asking the store */
    char reference[REFERENCE_BYTES + 1];
} granted_range;

bool granted_from_json(const json_t *object, granted_range *parsed);
json_t *granted_to_json(const granted_range *range); /* without `used_up` */

void granted_period(const granted_range *range, char period[PERIOD_SIZE]);

/* The first number of the range that the period names, or 0 if it is a date's. */
int64_t granted_first_of(const char *period);
