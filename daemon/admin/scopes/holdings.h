/* A scope's series and trees, found without reading any other scope's. */
#pragma once

#include "daemon/admin/series/series.h"

typedef struct {
    tenant named;
    holding *held; /* in the order of their keys */
    size_t count;
} holdings;

/* Every serial type's definition, by its key. */
json_t *holdings_types(task *task);

/* Which series without a counter are held too. Each takes in those before it. */
typedef enum {
    HELD_IF_DEFINED, /* it has a definition or ranges of its own */
    HELD_IF_CLOSED,  /* or a closing of its own */
    HELD_IF_PRUNED,  /* its type has been pruned, which leaves no trace of whose counters went */
} holdings_reach;

/* All of it lasts as long as the task's rows. `types` are those to look under for a series that has
 * no counter. */
bool holdings_find(task *task, const tenant *named, json_t *types, holdings_reach reach,
                   holdings *out);

/* Those of the request's scope. Refuses one that is not known. */
bool holdings_load(task *task, holdings_reach reach, holdings *out);

/* NULL if the definitions are damaged. */
const series *holding_series(task *task, const holding *held);

/* Its counters that have given something, from the oldest. */
size_t holding_used_counters(task *task, const holding *held, row_set ***sets);
