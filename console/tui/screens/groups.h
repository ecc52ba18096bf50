/* For the listings of counters, where one row stands for a type's many scopes, periods or parents.
 */
#pragma once

#include "console/tui/services/screen.h"

style groups_write_name(const json_t *row, const json_t *value, buffer *out);
void groups_draw(table *rows, area box);

/* Opens the selected group, or shows a counter's details. */
void groups_open(table *rows);
void groups_leave(table *rows);

/* A counter's `type`, `scope`, and `period` or `parent`, from the name of its row. */
json_t *groups_as_fields(const json_t *row);
style groups_write_part(const json_t *row, const char *part, buffer *out);
