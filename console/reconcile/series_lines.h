/* The definition of each scope and date, by which the list's values and dates are read. */
#pragma once

#include "common/model/serial/timeline.h"

typedef struct {
    const json_t *of_type;
    const json_t *of_scopes; /* by their names, as the audit spells them */
    const json_t *own;       /* that `line` was read with */
    bool is_read;
    timeline line;
} series_lines;

/* `summary` is the reply to an audit `by_counter`, and must last as long as this is used. */
void series_lines_init(series_lines *self, const json_t *summary);
void series_lines_free(series_lines *self);

/* It lasts until the next call. NULL if the definitions are damaged. */
const timeline *series_lines_of(series_lines *self, const char *scope);

/* The stage that prints the value, or NULL. Of several, one that holds on its date; else the last.
 */
const serial_type *series_line_read(const timeline *line, const char *value, const char *scope,
                                    value_reading *reading);
