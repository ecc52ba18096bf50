/* Reads some columns of CSV files, as people and spreadsheets save them; and writes CSV. */
#pragma once

#include <stdio.h>

#include "console/commands/command.h"

enum { SHEET_COLUMNS = 24 };

typedef struct sheet sheet;
struct sheet {
    const char *columns[SHEET_COLUMNS]; /* a header, a number from 1, or NULL if it is not wanted */

    /* `cells` follows `columns`, trimmed, and may be changed. One that is not there is empty. */
    void (*take)(sheet *self, char **cells);
    bool (*is_data)(sheet *self, char **cells); /* so it cannot be a header */
    void (*judge)(sheet *self); /* once all is read, before problems are listed; may be NULL */

    const char *path;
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

/* sheet_cells.c. Each of the first three works in place. */

char *sheet_trim(char *cell);

/* Drops the ="01" and '01 with which spreadsheets are made to keep leading zeros. */
char *sheet_bare(char *cell);

/* Undoes what sheet_write_row does to text that looks like a formula. */
char *sheet_text(char *cell);

/* 1101.0 is how a column of whole numbers comes out of some tools. False if it is not like that. */
bool sheet_drop_zero_fraction(char *cell);

bool sheet_is_total(const char *cell);

/* The row's fields, or the names themselves if it is NULL. `names` ends with NULL. */
void sheet_write_row(FILE *file, const char *const *names, const json_t *row);
