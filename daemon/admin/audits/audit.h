/* What the audits of one counter and of many share. */
#pragma once

#include "daemon/admin/series/series.h"

/* Gives `whole`, `rewound` and the counts. */
json_t *audit_summary(const ledger_sums *sums, bool rewound);

/* Whether the counter, which may be NULL, or the whole store may have lost numbers that no recovery
 * has accounted for yet. */
bool audit_is_rewound(const task *task, const row_set *set);

/* Whether the scope, which may be none, has lost its ledger on purpose. */
bool audit_is_erased(task *task, name scope);

/* What a client needs to hold its own list against an audit `by_counter`. `records` has scopes' own
 * definitions, by their names as they are shown. */
void audit_add_context(const task *task, const series *series, json_t *records, json_t *reply);

/* audit_numbers.c */

/* Up to `most` rows for the counter's numbers from after + 1 to last. Each number has one, except
 * that skipped numbers share theirs. */
json_t *audit_numbers(task *task, const series *series, const char *counter, int64_t after,
                      int64_t last, size_t most);

json_t *audit_skipped_row(int64_t first, int64_t last, const char *reason);
int64_t audit_rows_end(const json_t *rows); /* the last number that they cover, or 0 */

/* A page of rows of the counters whose keys follow this one's, by key. It has only those that fit
 * whole and have no hole, and leaves out the earlier numbers that they begin with. */
json_t *audit_following(task *task, const series *series, const char *counter);

/* audit_find.c */

/* Which counters, of the request's scope or of all. With nothing set, every one. */
typedef struct {
    const char *period;       /* those of this name */
    const day_window *window; /* or else those that may have documents within it */
    bool by_date; /* or those in which each series counts on the request's `date`, or today */
} audit_choice;

enum { AUDIT_COUNTERS_MAX = 1000000 };

typedef struct {
    json_t *names;   /* by key. A range that was never used has no row, and is among them. */
    json_t *reached; /* by a scope's key, the first number of the highest range that it has used */
} found_counters;

/* It stops soon after AUDIT_COUNTERS_MAX. False if it was refused; to be freed even then. */
bool audit_find(task *task, const series *series, const audit_choice *choice,
                found_counters *found);
void audit_found_free(found_counters *found);

/* The period and the scope in the name or the key of one of the type's counters. */
void audit_split(const series *series, const char *row, counter_parts *parts);

/* audit_wide.c */
json_t *audit_many(task *task, const series *series, audit_choice choice);
