/* Returning reserved numbers that were never used. */
#pragma once

#include "daemon/store/meta.h"
#include "daemon/store/records/rows.h"

/* It goes back only if the row is still exactly as this daemon left it. */
typedef struct {
    char *row;
    int64_t last;
    int64_t version;
    int64_t back_to;
} unused_range;

/* Unused ranges of one table. */
typedef struct {
    job job;
    definition_kind kind;
    store_state known; /* what the daemon had heard of when it gave them up */
    unused_range *unused_ranges;
    size_t count;
    size_t returned;
} return_unused;

void return_unused_run(job *job, store *store);
