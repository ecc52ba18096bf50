/* Rows as JSON, from a list of named columns that ends with a NULL name. */
#pragma once

#include "daemon/store/store.h"

#include "common/model/name_places.h"
#include "common/protocol/arguments.h"

typedef enum { COLUMN_TEXT, COLUMN_NUMBER, COLUMN_FLAG, COLUMN_TIME, COLUMN_JSON } column_type;

typedef struct {
    const char *name;
    column_type type;
    const char *sql;  /* if it is not the name */
    bool searched;    /* by a listing's filter */
    name_place place; /* of the names in it, if it holds their keys */
    bool nullable;
    bool incidental; /* an import keeps the one that is here */
} column;

size_t columns_count(const column *columns);
void columns_add_names(buffer *out, const column *columns, size_t count);
json_t *columns_to_json(const column *columns, const db_rows *rows, size_t row);

/* {rows, more}, by the request's filter, offset and limit. `condition` may be NULL. */
json_t *columns_page(store *store, const column *columns, const char *table, const char *condition,
                     const char *order, const list_arguments *page);
