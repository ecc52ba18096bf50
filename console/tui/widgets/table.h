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

    source data;
    json_t *selected_key;
    int selected, scroll, height;
    int64_t offset;
    int sort;
    bool reverse, filtering;
    input filter;
} table;

void table_draw(table *self, area box, bool focused);
const json_t *table_selected(const table *self); /* or NULL */

/* Starts again from the top with other arguments, which it takes. */
void table_retarget(table *self, json_t *arguments);

void table_rewind(table *self); /* to the top, whatever row is there */
void table_move(table *self, int key);
void table_cycle_sort(table *self);
void table_reverse(table *self);
void table_filter_key(table *self, int key); /* while `filtering` */
void table_clear_filter(table *self);

style column_amount(const json_t *row, const json_t *value, buffer *out);
style column_time(const json_t *row, const json_t *value, buffer *out);
