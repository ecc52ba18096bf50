/* The commands as the help presents them: in groups, each with an example. */
#pragma once

#include "console/commands/command.h"

typedef struct {
    const char *name;    /* a command's, or a group's title */
    const char *example; /* what follows the name; NULL for a title */
} guide_entry;

extern const guide_entry guide[]; /* ends with a NULL name */

/* The known name that a mistyped one is closest to. Start it zeroed, with `typed` set. */
typedef struct {
    const char *typed, *best; /* `best` stays NULL if none is close */
    size_t distance;
} nearest_name;

void nearest_offer(nearest_name *search, const char *name);

void guide_add_spelled(buffer *out, const char *field_name, bool as_operand);

/* Copies a message, with each 'field' that it quotes spelled as on the command line. */
void guide_add_message(buffer *out, const invocation *call, const char *message);
