/* pk_void: gapless numbers that stand on no document. A counter is named by its store_key. */
#pragma once

#include "daemon/store/store.h"

typedef struct {
    const char *counter;
    int64_t first;
    int64_t last;
} number_run;

int64_t voids_count(store *store, const number_run *run);
const char *voids_reason(store *store, const char *counter, int64_t number); /* or NULL */

/* As the audit's rows, for the numbers from after + 1 to last. */
json_t *voids_list(store *store, const char *counter, int64_t after, int64_t last);
