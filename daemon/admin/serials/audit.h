/* What the audits of one counter and of many share. */
#pragma once

#include "daemon/admin/serials/series.h"

/* Gives `whole`, `rewound` and the counts. */
json_t *audit_summary(const ledger_sums *sums, bool rewound);

/* Whether the counter, which may be NULL, or the whole store may have lost numbers that no recovery
 * has accounted for yet. */
bool audit_is_rewound(const task *task, const row_set *set);

/* What a client needs to hold its own list against an audit `by_counter`. */
void audit_add_context(const task *task, const series *series, json_t *reply);

/* A row for each number of the counter from after + 1 to last. */
json_t *audit_numbers(task *task, const series *series, const char *counter, int64_t after,
                      int64_t last);

/* audit_wide.c: every counter of the request's scope, or of all. Those of one `period`, or else
 * with documents in the `window`; either may be NULL. */
json_t *audit_many(task *task, const series *series, const char *period, const day_window *window);
