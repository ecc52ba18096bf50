/* A file that is written under another name, and gets its own only when it is whole and on disk.
 * A failure or an interruption thus leaves whatever had that name as it was. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/types.h>

typedef enum { OUTPUT_NEW, OUTPUT_REPLACING } output_kind;

typedef struct {
    FILE *file;
    output_kind kind;
    char path[PATH_MAX];
    char draft[PATH_MAX];
} output_file;

/* Both set errno if they fail, to EEXIST if a new file's name is taken. The mode is `mode` less the
 * umask, whatever a file that is replaced had. Keeping closes it, whether or not that fails. */
bool output_open(output_file *self, const char *path, mode_t mode, output_kind kind);
bool output_keep(output_file *self);

void output_discard(output_file *self); /* leaves errno as it is */
