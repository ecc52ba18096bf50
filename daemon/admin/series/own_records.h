/* Going through the series that have records of their own. */
#pragma once

#include "daemon/admin/series/series.h"

/* False stops the walk. The series lasts only for the call, and its names are their keys. */
typedef bool series_visit(task *task, const series *series, void *context);

/* Those of the request's `type` and `scope`, as far as it has those, that the client may see. If
 * `with_ranges`, only those that have some. False if it was refused. */
bool own_records_walk(task *task, bool with_ranges, series_visit *visit, void *context);

/* Has each row's `type` and `scope`, which are keys, as people spell them. */
void own_records_show_names(task *task, json_t *rows);
