/* Reading every number that an audit covers, a page at a time. */
#pragma once

#include "console/base/invocation.h"

/* Each row also has its `scope` and `counter`. Skipped numbers share a row, which has their `last`.
 * Returns an exit status. */
typedef int number_visitor(void *context, json_t *row, bool within_dates);

/* `summary` is the reply to `request`, which had `by_counter`. */
json_t *audit_counters(const json_t *summary);
int audit_visit(const invocation *call, const json_t *request, const json_t *summary,
                number_visitor *visit, void *context);

bool audit_is_within_dates(const json_t *summary, const json_t *row);
int64_t audit_end_of(const json_t *row); /* its last number */
