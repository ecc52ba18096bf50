/* Giving a name to every spelling that a store of an earlier format, or an adopted pk_seed, holds.
 *
 * Spellings that pk_seed took for the same become one name, and all that was kept under any of them
 * moves to that name's key. No others are merged, however alike they fold. */
#pragma once

#include "daemon/store/store.h"

/* In the migration's transaction. It frees all that the job has read so far. */
void census_take(store *store, int64_t revision);
