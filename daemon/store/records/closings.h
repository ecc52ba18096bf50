/* The days that serial types are closed before. Each is a KIND_CLOSED row of pk_definition, under
 * the store_key of a counter_scope_name. A scope is closed as far as it or its type is. */
#pragma once

#include "daemon/store/records/rows.h"

typedef struct {
    int before;        /* nothing is issued or voided on an earlier day */
    int pruned;        /* periods that end earlier may have lost their counters; at most `before` */
    int scopes_pruned; /* of a type: the furthest `pruned` of any of its scopes */
} closing;

closing closing_from_json(const json_t *body); /* all zero for NULL */

void closings_key(name type, name scope, char key[NAME_SIZE]);
closing closings_read(store *store, const char *key);
void closings_write(store *store, int64_t revision, const char *key, closing closed); /* queued */

/* Closes as far as either does. False if that changes nothing. */
bool closings_merge(store *store, int64_t revision, const char *key, closing other);

int closings_read_before(store *store, name type, name scope); /* the later of the two, or 0 */
void closings_refuse(const char *type, int before, fault *why);

json_t *closings_of_type(store *store, name type); /* bodies by key */

/* Sets `pruned` on the counters whose rows are gone because they were pruned. It asks the store
 * nothing unless one is missing that this daemon remembers, or that `may_be_pruned`. */
void closings_find_pruned(store *store, row_set **sets, size_t count);
