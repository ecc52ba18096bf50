/* The rows' part of a migration. */
#pragma once

#include "daemon/store/store.h"

/* Once the tables are the present format's: converts what they hold, and raises the format, in one
 * transaction. Rows that are converted already stay as they are. */
void convert_rows(store *store);

/* Afterwards, likewise for this daemon's guard.db. */
void convert_high_water(store *store);
