/* The line that `:` opens, which reaches every screen and action by name. */
#pragma once

#include "console/tui/services/screen.h"

/* `fields` are those of the selected row, for the forms that it opens. */
void command_line_open(json_t *TAKEN fields, bool readonly);
bool command_line_is_open(void);
void command_line_draw(void);

typedef struct {
    const screen *go_to; /* or NULL */
    bool quits;
} command_outcome;

command_outcome command_line_key(int key);
