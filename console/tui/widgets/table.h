/* A listing on screen. The daemon filters, sorts and pages; this holds a window of the rows. */
#pragma once

#include "console/tui/widgets/input.h"
#include "console/tui/widgets/source.h"

typedef struct {
    const char *title;
    int width; /* negative: that many shares of what the others leave */
    bool right;
    const char *field;
    style (*write)(const json_t *row, const json_t *value, buffer *out); /* NULL for plain text */
    const char *sort;
} column;

typedef struct {
    const char *op, *key;  /* `key` is the field that names a row */
    const column *columns; /* ends with a NULL title */
    const char *empty;     /* what to do first */
    bool unfiltered;       /* the operation takes no filter or order */
    json_t *arguments;     /* sent with every request */

    /* Its rows come all at once, and are filtered and sorted here. With no `op`, its owner sets
     * them. */
    bool is_local;

    /* A row as the fields of a form; NULL if it is that already. */
    json_t *(*as_fields)(const json_t *row);

    source data;
    json_t *selected_key;
    int selected, scroll, height;
    int64_t offset;
    int sort;
    bool reverse, filtering;
    input filter;
    int top; /* the line of its first row, as it was last drawn */

    json_t *all_rows, *shown_rows; /* of a local table */
    json_t *shown_for;             /* the filter and order that those have */
} table;

/* Of the window. A row that is not there is NULL. */
int table_count(const table *self);
const json_t *table_row(const table *self, int index);
const json_t *table_selected(const table *self);

/* Takes in a reply, keeps the selection in view, and asks again when that is due. */
void table_refresh(table *self);

/* Starts again from the top with other arguments, which it takes. */
void table_retarget(table *self, json_t *arguments);

void table_set_rows(table *self, json_t *rows); /* of a local table; they may be added to */

/* The selected row as the fields of a form, over the table's own type and scope. */
json_t *table_fields(const table *self);

void table_click(table *self, int y);
void table_rewind(table *self); /* to the top, whatever row is there */
void table_move(table *self, int key);
void table_cycle_sort(table *self);
void table_reverse(table *self);
void table_filter_key(table *self, int key); /* while `filtering` */
void table_clear_filter(table *self);

/* table_local.c: brings `shown_rows` up to date. */
void table_arrange(table *self);

/* table_draw.c */

void table_draw(table *self, area box, bool focused); /* refreshes it first */

style column_amount(const json_t *row, const json_t *value, buffer *out);
style column_time(const json_t *row, const json_t *value, buffer *out);
