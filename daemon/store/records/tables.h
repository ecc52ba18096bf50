/* The tables that an export holds, and moving their rows in and out as JSON, a page at a time. */
#pragma once

#include "daemon/store/records/tenants.h"

enum { EXPORT_ROWS = 1000 };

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

/* A key column, as it is compared and sorted, and what that is compared with. */
const char *tables_key_column(const store *store, const table *table, size_t key);
void tables_add_key_value(const store *store, buffer *out, const table *table, size_t key,
                          const json_t *value);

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
