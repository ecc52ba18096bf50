/* pk_tenant: the counters of each scope, whose rows in pk_seed have the scope at the end of their
 * names, where no index finds it. A row that can be read in two ways is listed under both scopes.
 */
#pragma once

#include "daemon/store/store.h"

#include "common/model/name.h"

/* Queued. Rows that have no scope are passed over. */
void tenants_add_rows(store *store, const char *const *rows, size_t count);

/* Queued, for what is no row: "" for a scope that is only known. */
void tenants_add(store *store, name scope, const char *counter);

bool tenants_has(store *store, name scope);

/* The keys of the scope's counters that begin with `start`. */
size_t tenants_counters(store *store, name scope, const char *start, const char ***counters);

/* For a store of an earlier format. */
void tenants_add_all(store *store);
