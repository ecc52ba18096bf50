/* The days that serial types are closed before. Each is a KIND_CLOSED row of pk_definition, under
 * the store_key of a counter_scope_name. A scope is closed as far as it or its type is, unless it
 * is exempt. */
#pragma once

#include "daemon/store/records/rows.h"

#include "common/protocol/arguments.h"

typedef struct {
    int before;        /* nothing is issued or voided on an earlier day */
    int pruned;        /* periods that end earlier may have lost their counters; at most `before` */
    int scopes_pruned; /* of a type: the furthest `pruned` of any of its scopes */
    bool exempt;       /* of a scope: its own `before` wins over its type's */
} closing;

/* The first day that is open for the scope. What has been pruned stays closed for all. */
int closing_first_open_day(closing of_type, closing of_scope);

closing closing_from_json(const json_t *body); /* all zero for NULL */

void closings_key(name type, name scope, char key[NAME_SIZE]);
closing closings_read(store *store, const char *key);

/* Queued. `signature` gives `who` and `at_ms`, as a stored body does, and may be NULL. */
void closings_write(store *store, int64_t revision, const char *key, closing closed,
                    const json_t *signature);

/* Closes as far as either does. False if that changes nothing. */
bool closings_merge(store *store, int64_t revision, const char *key, const json_t *body);

int closings_read_before(store *store, name type, name scope); /* or 0 */
void closings_refuse(const char *type, int before, fault *why);

json_t *closings_of_type(store *store, name type); /* bodies by key */

/* A page of {key, body}: of every type, of one, or those that bear on one scope of it. */
json_t *closings_list(store *store, name type, name scope, const list_arguments *page);

/* Sets `pruned` on the counters whose rows are gone because they were pruned. It asks the store
 * nothing unless one is missing that this daemon remembers, or that `may_be_pruned`. */
void closings_find_pruned(store *store, row_set **sets, size_t count);
