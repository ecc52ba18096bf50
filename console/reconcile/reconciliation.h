/* pkseed reconcile holds a gapless ledger against the application's own list. It reads the list,
 * compares, and only then, knowing how much would change, puts right what it was asked to. */
#pragma once

#include "console/files/dates.h"
#include "console/files/serial_file.h"
#include "console/reconcile/scope_names.h"
#include "console/reconcile/series_lines.h"

/* The file's numbers of one counter. */
typedef struct {
    int64_t lowest;
    int64_t highest;
    int64_t floor;
    int64_t last_earlier; /* from before its ledger began */
} listed_counter;

/* A row of the application's list. */
typedef struct {
    const char *value;
    const char *scope, *key; /* may be empty */
    int days[DATE_ORDERS];
    const char *path;
    size_t line;

    listed_counter *counter; /* NULL if the type does not now print such a value */
    int64_t number;
    bool in_ledger;
} listed_number;

typedef struct {
    serial_file file; /* first, so that the sheet's callbacks can find the rest */
    const invocation *call;
    const char *type;
    scope_names scopes;
    series_lines lines;

    GPtrArray *listed;    /* of listed_number, in the order of the files */
    GHashTable *by_name;  /* the same, by scope and value */
    GHashTable *counters; /* listed_counter, by period and scope */
    GStringChunk *text;
    date_order order;
    char settled_before[TIME_SIZE]; /* numbers issued before this may be voided */

    json_t *findings;
    GPtrArray *lost;  /* of lost_number */
    json_t *unused;   /* the findings of numbers that could be voided */
    size_t erased;    /* listed numbers whose scopes have no ledger left */
    bool is_doubtful; /* a row of the list may be mistyped */
} reconciliation;

/* A listed number that the ledger does not have. */
typedef struct {
    const listed_number *listed;
    json_t *finding;
} lost_number;

/* Each `int` is an exit status. */

/* list.c */
int list_read(reconciliation *self, const json_t *summary);
listed_number *list_find(reconciliation *self, const char *value, const char *scope);
listed_counter *list_find_counter(reconciliation *self, const char *row, const char *scope);
bool list_surrounds(reconciliation *self, const char *value, const char *scope);

/* findings.c */
json_t *finding_add(reconciliation *self, const char *problem, const char *value, const char *scope,
                    const char *detail);
json_t *finding_add_at(reconciliation *self, const char *problem, const listed_number *number,
                       const char *remark); /* which may be NULL */

/* Sends a request about one number of the type. A refusal is shown unless it is `expected`. */
json_t *ask_about_number(const reconciliation *self, json_t *TAKEN request, const char *value,
                         const char *scope, pkseed_status expected);

/* compare.c */
int compare_with_ledger(reconciliation *self, const json_t *request, const json_t *summary);
int find_missing_numbers(reconciliation *self, const json_t *request, const json_t *summary);

/* remedies.c. `*needed` is the count to confirm, if nothing was changed for want of that. */
void apply_remedies(reconciliation *self, int64_t *needed);

/* Whether a preview has marked this number as one to restore. */
bool remedies_would_restore(const reconciliation *self, listed_counter *counter, int64_t number);
