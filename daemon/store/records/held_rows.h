/* One scope's rows in the exported tables, for its export and its erasure. */
#pragma once

#include "daemon/store/records/tables.h"

/* The table's rows that the holdings have, as runs of an index: {name, where, by_number}, in the
 * order of their names. `where` is SQL. */
json_t *held_rows_parts(store *store, const table *table, const holding *held, size_t count);

/* As tables_export, for those rows alone. */
json_t *held_rows_export(store *store, const table *table, const holding *held, size_t count,
                         const json_t *after);

/* How many of those rows have something in the column. */
int64_t held_rows_count(store *store, const table *table, const char *column, const holding *held);
