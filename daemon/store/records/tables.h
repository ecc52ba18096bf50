/* The tables that an export holds, and moving their rows in and out as JSON, a page at a time. */
#pragma once

#include "daemon/store/records/tenants.h"

typedef struct table {
    const char *name;
    size_t keys; /* the first columns are the primary key */
    const column *columns;
    const char *exported; /* an SQL condition, if not every row is */
} table;

/* In the order in which they must be imported. Ends with a NULL name. */
extern const table tables[];

const table *tables_find(const char *name);

void tables_add_columns(buffer *out, const table *table);

/* {rows, after}: those past the key `after`, which may be NULL, and the key to go on from. */
json_t *tables_export(store *store, const table *table, const json_t *after);

/* Whether the row has the table's columns. One that may be null may be left out. */
bool tables_is_row(const table *table, const json_t *row);

/* Returns the rows that the table lacks. A row that is there with other contents is a conflict. */
json_t *tables_missing(store *store, const table *table, const json_t *rows, fault *why);

/* Adds the row's columns from `first` to before `end`, as SQL. */
void tables_add_values(const store *store, buffer *out, const table *table, const json_t *row,
                       size_t first, size_t end);

bool tables_is_empty(store *store, const table *table);

/* The table's rows that the holdings have, as runs of an index: {name, where, by_number}, in the
 * order of their names. `where` is SQL. */
json_t *tables_parts(store *store, const table *table, const holding *held, size_t count);

/* As tables_export, for those rows alone. */
json_t *tables_export_held(store *store, const table *table, const holding *held, size_t count,
                           const json_t *after);

/* How many of those rows have something in the column. */
int64_t tables_count_held(store *store, const table *table, const char *column,
                          const holding *held);
