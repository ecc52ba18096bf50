/* Totals for each defined type. They last as long as the daemon, so their number is bounded. */
#pragma once

#include <stdint.h>
#include <uthash.h>

enum { TOTALS_MAX = 1000 };

typedef struct {
    UT_hash_handle hh;
    int64_t issued;
    int64_t errors;
    double fullest;        /* as of the periodic scan's last round */
    double fullest_so_far; /* in this round */
    char type[];
} type_totals;

/* Finds or makes it. NULL once there are TOTALS_MAX others. */
type_totals *totals_find(type_totals **all, const char *type);
void totals_free(type_totals **all);
