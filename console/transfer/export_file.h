/* Reading the file that export.c describes, as often as an import needs to. */
#pragma once

#include "console/commands/command.h"

#include <stdio.h>

typedef struct {
    const invocation *call;
    FILE *file;

    /* These are known once it has been read. */
    int64_t format;
    int64_t margin;        /* that was in force in its store */
    char collation[64];    /* of the store that it came from; "" if format 1 does not say */
    char scope[NAME_SIZE]; /* "" for a whole store */
    int64_t move;          /* which of that scope's moves it is; 0 for a copy */
    bool erased;
    json_int_t rows;
    int64_t stamp; /* the same for the same file, so that only it can finish its import */
} export_file;

/* `row` is JSON text, with no '\0' at its end. Returns an exit status, as all of these do. */
typedef int row_visitor(void *context, const char *table, const char *row, size_t size);

int export_file_open(export_file *self, const invocation *call);
int export_file_read(export_file *self, const char *doing, row_visitor *visit, void *context);
void export_file_close(export_file *self);
