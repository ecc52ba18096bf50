/* The commands as the help presents them: in groups, each with an example. */
#pragma once

typedef struct {
    const char *name;    /* a command's, or a group's title */
    const char *example; /* what follows the name; NULL for a title */
} guide_entry;

extern const guide_entry guide[]; /* ends with a NULL name */

typedef struct {
    const char *usage, *purpose;
} guide_favourite;

/* The commands that most people need. Ends with a NULL usage. */
extern const guide_favourite guide_favourites[];
