/* How close the daemon is to each of its limits, so that it can warn before one refuses anything.
 */
#pragma once

#include "common/base/fault.h"

enum { LIMITS_MAX = 16 };

typedef struct {
    const char *name;
    int64_t used;
    int64_t most;
    int64_t until_ms; /* when a peak has been shown for long enough */
} limit;

typedef struct {
    limit all[LIMITS_MAX];
    int count;
} limit_table;

/* Finds or adds the limit. `name` must be a literal. */
limit *limits_add(limit_table *limits, const char *name, int64_t most);

/* For a use that comes and goes faster than anyone looks: a peak stands for a minute. */
void limit_note_peak(limit *limit, int64_t used, int64_t now_ms);

double limit_share(const limit *limit);
const limit *limits_closest(const limit_table *limits); /* or NULL if there is none */
