/* A line that is being typed into a shell. Quotes are understood, and nothing is ever expanded. */
#pragma once

#include <glib.h>

typedef struct {
    GPtrArray *words; /* the finished ones, without their quotes */
    GString *last;    /* the one at the cursor, which may be empty */
    char quote;       /* that is open at the cursor, or 0 */
} shell_line;

shell_line shell_line_read(const char *text, size_t length);
void shell_line_free(shell_line *line);

/* Prints text that the shell will take literally, when it is put at the line's cursor. */
void shell_line_print_literal(const shell_line *line, const char *text);
