/* Giving back reserved numbers that were never used. */
#pragma once

#include "daemon/store/records/rows.h"

/* It goes back only if the row is still exactly as this daemon left it. */
typedef struct {
    char *row;
    int64_t last, version, back_to;
} tail;

/* Tails of one table. */
typedef struct {
    job job;
    definition_kind kind;
    tail *tails;
    size_t count;
    size_t returned;
} hand_back;

void hand_back_run(job *job, store *store);
