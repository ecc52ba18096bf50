/* Serial numbers in CSV files, as import-serials and reconcile read them. */
#pragma once

#include "common/model/counter_name.h"
#include "console/files/sheet.h"

enum { SERIAL_VALUE, SERIAL_SCOPE, SERIAL_KEY, SERIAL_DATE };

typedef struct {
    sheet sheet; /* first, so that its callbacks can find the rest */
    serial_type type;
    const char *scope; /* of rows that have no column for it; or NULL */
} serial_file;

/* From the command's options, and the type's definition. Returns an exit status. */
int serial_file_open(serial_file *file, const invocation *call, const json_t *definition,
                     row_taker *take);

/* The row's value and scope. False, with the row reported, if one that is needed is empty. */
bool serial_file_row(serial_file *file, char **cells, const char **value, const char **scope);

/* False if the type does not print that. */
bool serial_file_read(const serial_file *file, const char *value, const char *scope,
                      value_reading *reading);
