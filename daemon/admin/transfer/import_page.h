/* One page of an import, and how each table's rows are merged. */
#pragma once

#include "daemon/admin/task.h"

typedef struct {
    const table *table;
    json_t *rows; /* a copy, in the present format */

    int changed;
    json_t *defined;     /* "kind/key" of this store's definitions that the rows come under */
    json_t *lands;       /* see import_names */
    json_t *new_serials; /* the keys of those that it defines */

    /* For the file of one scope. */
    tenant scope;     /* it has no names otherwise */
    bool has_begun;   /* an import of it, perhaps one that was interrupted */
    bool replaces;    /* its records are newer than those here */
    bool has_own_key; /* it may have issued under this store's scramble keys */
} page;

/* import_margin.c */

bool import_check_margin(task *task);

/* import_scope.c */

json_t *import_scope_pass_stage(task *task);
bool import_scope_open_page(task *task, page *page);
bool import_is_of_scope(const page *page, name scope);

/* Refuses rows that would bring back what has been erased here. */
bool import_check_not_erased(task *task, const name_cell *cells, size_t count);

/* import_names.c */

/* pk_name. Each row's `lands` is the key of the name that it has or would have here, or else
 * something that is equal for rows that this store would take for one new name. */
bool import_names(task *task, page *page);

/* Resolves a text of each row, which `place_of` finds names in. */
name_cell *import_resolve(task *task, const page *page, const char *column,
                          name_place (*place_of)(const json_t *row));

/* Puts this store's keys into each column that holds some. */
bool import_rekey(task *task, page *page);

/* import_definitions.c */

/* A type must come on an earlier page than its closings: it says which of those are a scope's. */
bool import_definitions(task *task, page *page);

/* import_pruned.c */

/* For a page of definitions, before any of it is merged. */
bool import_check_pruned(task *task, page *page, const name_cell *cells);

/* import_types.c. Each gives the body to store, which may be `ours`, or NULL if it refuses. */

/* `ours` is NULL for a type that is new here. */
json_t *import_serial_type(task *task, const page *page, name type, json_t *ours, json_t *theirs);

/* Likewise for a series' own record. */
json_t *import_series(task *task, const page *page, const name_cell *cell, json_t *ours,
                      json_t *theirs);
