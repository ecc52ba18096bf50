/* A scope's record of KIND_SCOPE. Each of a tenant's names has one.
 *
 *   retired, erased
 *   retired_in      the revision of scope.retire, which every daemon must have seen
 *   moved           it may be issuing in another store
 *   copy            and this store has only had a copy of it
 *   without_secret  which lacked the scramble key of one of its types
 *   issued_here     it had counters of its own before the last import
 *   moves           how often it has left a store, so that an old file cannot bring it back
 *   arriving        the stamp of an import that has not finished
 *   replacing       that import brings back a scope that had left
 *   arrived         that of the last move that has */
#pragma once

#include "daemon/admin/task.h"

bool scope_name_is_used(task *task, name scope); /* it has a counter or a tree */

bool scope_check_exists(task *task, const tenant *named);
bool scope_check_not_erased(task *task, const tenant *named);

/* Its names' records as one: a flag that either has, and the higher of two numbers. */
json_t *scope_state(task *task, const tenant *named);

/* Sets these fields in each record. Null takes one out. */
void scope_write_state(task *task, const tenant *named, json_t *TAKEN fields);

/* Refuses a scope that is not retired, or that some daemon may still serve from its cache. */
bool scope_check_stopped(task *task, const tenant *named);
