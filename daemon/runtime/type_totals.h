/* Totals for each defined type. They last as long as the daemon, so their number is bounded. */
#pragma once

#include <stdint.h>
#include <uthash.h>

enum { TOTALS_MAX = 1000 };

typedef struct {
    UT_hash_handle hh;
    int64_t issued, errors;
    double fullest, fullest_so_far; /* as of the patrol's last round, and in this one */
    char type[];
} type_totals;

/* Finds or makes it. NULL once there are TALLIES_MAX others. */
type_totals *totals_find(type_totals **all, const char *type);
void totals_free(type_totals **all);
