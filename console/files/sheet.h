/* Reads some columns of CSV files, as people and spreadsheets save them. */
#pragma once

#include "console/base/invocation.h"

enum { SHEET_COLUMNS = 24 };

typedef struct sheet sheet;

/* `cells` follows `columns`, trimmed, and may be changed. One that is not there is empty. */
typedef void row_taker(sheet *self, char **cells);

struct sheet {
    const char *columns[SHEET_COLUMNS]; /* a header, a number from 1, or NULL if it is not wanted */

    row_taker *take;
    bool (*is_data)(sheet *self, char **cells); /* so it cannot be a header */
    void (*finish)(sheet *self); /* once all is read, before problems are listed; may be NULL */

    const char *path; /* as messages name it */
    size_t line;
    json_t *problems; /* as "FILE:LINE: why" */
    size_t problem_count, most_shown;
    bool unreadable; /* some problem is not one row's own */
};

/* Reads the command's operands from `first` on, by its --encoding and --no-header. Returns an exit
 * status, having listed any problems. With --skip-bad-rows, those of single rows are no failure. */
int sheet_read_all(sheet *self, const invocation *call, size_t first);

/* Of the row in hand. */
void sheet_report(sheet *self, const char *format, ...) PRINTF_LIKE(2);
