/* Completes commands and flags, and the names of types, scopes and layouts that the daemon has. */
#pragma once

/* `line` ends at the cursor. Prints what could replace `end`, its last part: one choice a line,
 * quoted for the shell. It never complains, and soon gives up on a daemon that does not answer. */
void completion_print(const char *line, const char *end);
