/* One pass over a CSV text with one separator: finds the header, and gives each row after it to the
 * sheet. For sheet.c alone. */
#pragma once

#include "console/files/sheet.h"

enum { HEADER_WITHIN = 100, CELLS_COUNTED = 256 };

typedef struct {
    sheet *sheet;
    bool by_name; /* some column is wanted by name, so the names tell which row is the header */
    bool probing; /* only trying a separator: it takes no rows and reports nothing */
    size_t places[SHEET_COLUMNS]; /* of the wanted columns in a row */

    size_t line, row_line; /* where the parser is, and where its row began */
    size_t header_line, header_cells;
    size_t total_line; /* of a row that reads like a total, while no other has followed it */
    bool in_body, stopped;
    const char *doubled;             /* a name that the header has twice */
    size_t rows_with[CELLS_COUNTED]; /* by their number of cells */
    size_t usual_cells;

    buffer row; /* its cells, each with a NUL */
    size_t cells;
} sheet_parser;

void parser_start(sheet_parser *self, sheet *sheet, bool no_header);
void parser_run(sheet_parser *self, const char *text, char separator);

/* For a problem that spoils the whole file. `line` may be 0. */
void parser_give_up(sheet_parser *self, size_t line, const char *why);

bool column_is_named(const char *column);
void sheet_add_problem(sheet *self, size_t line, const char *why);
