/* pk_tenant: the counters of each scope, whose rows in pk_seed have the scope at the end of their
 * names, where no index finds it. A row that can be read in two ways is listed under both scopes.
 */
#pragma once

#include "daemon/store/columns.h"
#include "daemon/store/names/names.h"

#include "common/model/definition.h"

/* A tree may have no counter, so it is listed too: as this and its type's key. */
#define TENANT_TREE "\t"

/* What one scope has under one type. */
typedef struct {
    definition_kind kind; /* of a series, or of a tree */
    name type;
    name scope;
    const char *key;       /* their counter_scope_name */
    json_t *stored;        /* the type's definition, or NULL */
    const char **counters; /* keys, from the oldest. A pruned one has no row. */
    size_t counter_count;
} holding;

/* Queued. Rows that have no scope are passed over. */
void tenants_add_rows(store *store, const char *const *rows, size_t count);

/* Queued, for what is no row: "" for a scope that is only known. */
void tenants_add(store *store, name scope, const char *counter);

/* Queued: each of the names that is a scope becomes known. */
void tenants_add_named(store *store, const name_question *names, size_t count);

/* Queued, for a tree's key or the name of a row of its register. */
void tenants_add_trees(store *store, const char *const *trees, size_t count);

/* Queued, for rows that are pruned. Those that the ledger still has stay. */
void tenants_drop_rows(store *store, const char *const *rows, size_t count);

/* Queued. `scopes` maps each one's own spelling to when it was used. */
void tenants_note_use(store *store, json_t *scopes);

int64_t tenants_last_use(store *store, name scope); /* or 0 */

/* A page of {scope}, with keys. One that also has a name under `exact_scopes` is left to that. */
json_t *tenants_list(store *store, const list_arguments *page);

/* Its counters and trees, from the oldest. */
size_t tenants_entries(store *store, name scope, const char ***entries);

/* The next entries of pk_log with this action, as {at_ms, revision, subject, before, after}.
 * `after` is the last of the page before, or NULL. */
json_t *tenants_log_page(store *store, const char *action, const json_t *after);

bool tenants_has(store *store, name scope);

/* The keys of the scope's counters that begin with `start`. */
size_t tenants_counters(store *store, name scope, const char *start, const char ***counters);

/* For a store of an earlier format. */
void tenants_add_all(store *store);

/* For a scope's export: adds to `rows` those of pk_name for each spelling of the name. */
void tenants_add_spellings(store *store, name_kind kind, name known, json_t *rows);
