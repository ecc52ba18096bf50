/* For the listings of counters, where one row stands for a type's many scopes, periods or parents.
 */
#pragma once

#include "console/tui/services/screen.h"

style groups_write_name(const json_t *row, const json_t *value, buffer *out);
void groups_draw(table *rows, area box);

/* Opens the selected group, or shows a counter's details. */
void groups_open(table *rows);
void groups_leave(table *rows);
