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

/* All of it lasts as long as the task's rows. `types` are those to look under for a series that has
 * a record and no counter; its closing counts as one if `with_closings`. */
bool holdings_find(task *task, const tenant *named, json_t *types, bool with_closings,
                   holdings *out);

/* Those of the request's scope. Refuses one that is not known. */
bool holdings_load(task *task, holdings *out);

/* NULL if the definitions are damaged. */
const series *holding_series(task *task, const holding *held);

/* Its counters that have given something, from the oldest. */
size_t holding_used_counters(task *task, const holding *held, row_set ***sets);
