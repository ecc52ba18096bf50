/* Whose counter a row is, for rows that an operator, an export or another service has named. */
#pragma once

#include "daemon/store/records/rows.h"

/* In a transaction: gives each `unresolved` spec its names' own spellings, and the definition that
 * it comes under. New names are recorded, unless `only_look`. */
bool owners_resolve(store *store, row_set **sets, size_t count, bool only_look, fault *why);
