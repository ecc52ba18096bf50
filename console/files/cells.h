/* What spreadsheets do to a cell, and what must be done for them. */
#pragma once

#include <stdio.h>

#include "common/base/text.h"

/* Each of the first four works in place. */

char *cell_trim(char *cell);

/* Drops the ="01" and '01 with which spreadsheets are made to keep leading zeros. */
char *cell_bare(char *cell);

/* Undoes what cells_write_row does to text that looks like a formula. */
char *cell_text(char *cell);

/* 1101.0 is how a column of whole numbers comes out of some tools. */
void cell_drop_zero_fraction(char *cell);

bool cell_is_total(const char *cell);

/* Such as NaN, which a program writes where it has no number. */
bool cell_is_missing_number(const char *cell);

/* A line of CSV. `names` ends with NULL. */
void cells_write_header(FILE *file, const char *const *names);
void cells_write_row(FILE *file, const char *const *names, const json_t *row);
