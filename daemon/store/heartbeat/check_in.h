/* A daemon's check of all that it remembers against the store. */
#pragma once

#include "daemon/store/meta.h"

typedef struct {
    job job;
    int64_t round; /* that it has answered */
    store_state after;
} check_in;

/* Flags the counters that are rewound. If a freeze asks for that, it first puts back the rest. */
void check_in_run(job *job, store *store);

bool check_in_is_due(const store_state *state);
