#include "console/files/sheet_parser.h"

#include <csv.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistr.h>

#include "console/files/cells.h"
#include "console/files/text_file.h"

#define NOWHERE SIZE_MAX

enum { CSV_OPTIONS = CSV_APPEND_NULL | CSV_REPALL_NL };

void sheet_add_problem(sheet *self, size_t line, const char *why) {
    self->problem_count++;
    if (self->problem_count > self->most_shown)
        return;

    SCOPED_BUFFER text = {0};
    if (line)
        buffer_printf(&text, "%s:%zu: %s", self->path, line, why);
    else
        buffer_printf(&text, "%s: %s", self->path, why);

    json_array_append_new(self->problems, text_json(text.data));
}

void parser_give_up(sheet_parser *self, size_t line, const char *why) {
    sheet_add_problem(self->sheet, line, why);
    self->sheet->unreadable = true;
    self->stopped = true;
}

static size_t numbered_place(const char *column) {
    if (!column)
        return NOWHERE;

    int64_t number;
    if (!text_number(column, &number) || number == 0)
        return NOWHERE;

    return (size_t)number - 1;
}

bool column_is_named(const char *column) {
    return column && numbered_place(column) == NOWHERE;
}

void parser_start(sheet_parser *self, sheet *sheet, bool no_header) {
    *self = (sheet_parser){.sheet = sheet, .in_body = no_header};

    for (size_t i = 0; i < SHEET_COLUMNS; i++) {
        self->places[i] = numbered_place(sheet->columns[i]);
        if (column_is_named(sheet->columns[i]))
            self->by_name = true;
    }
}

static bool is_heading_of(const char *cell, const char *name) {
    if (*cell == '\'')
        cell++;

    return strcasecmp(cell, name) == 0;
}

/* How many of the row's cells have the name. */
static size_t count_headings(const sheet_parser *self, char **cells, const char *name) {
    size_t count = 0;
    for (size_t at = 0; at < self->cells; at++)
        if (is_heading_of(cells[at], name))
            count++;

    return count;
}

static bool has_every_name(const sheet_parser *self, char **cells) {
    for (size_t i = 0; i < SHEET_COLUMNS; i++) {
        const char *name = self->sheet->columns[i];
        if (column_is_named(name) && count_headings(self, cells, name) == 0)
            return false;
    }

    return true;
}

static void place_named_columns(sheet_parser *self, char **header) {
    for (size_t i = 0; i < SHEET_COLUMNS; i++) {
        const char *name = self->sheet->columns[i];
        if (!column_is_named(name))
            continue;

        for (size_t at = 0; at < self->cells; at++)
            if (is_heading_of(header[at], name))
                self->places[i] = at;

        if (count_headings(self, header, name) > 1)
            self->doubled = name;
    }
}

/* The wanted cells of a row. */
typedef struct {
    char *cells[SHEET_COLUMNS];
    char empty[1]; /* for those that the row does not have */
} picked_row;

/* False if one is not UTF-8. Other columns may be in any encoding. */
static bool pick_cells(const sheet_parser *self, char **cells, picked_row *picked) {
    picked->empty[0] = '\0';

    for (size_t i = 0; i < SHEET_COLUMNS; i++) {
        char *cell = picked->empty;
        if (self->places[i] < self->cells)
            cell = cells[self->places[i]];

        if (u8_check((const uint8_t *)cell, strlen(cell)))
            return false;
        picked->cells[i] = cell;
    }

    return true;
}

static bool is_total(sheet *sheet, char **cells, char **picked) {
    size_t first = 0;
    while (!*cells[first])
        first++;

    if (!cell_is_total(cells[first]))
        return false;

    /* In another column, the word may be just the name of something. */
    return picked[0] == cells[first] || !sheet->is_data(sheet, picked);
}

/* A stray separator shifts every cell after it. That cannot harm the first of several columns. */
static bool stray_separator_matters(const sheet_parser *self) {
    for (size_t i = 0; i < SHEET_COLUMNS; i++)
        if (self->places[i] != NOWHERE && self->places[i] > 0)
            return true;

    return self->header_cells == 1;
}

/* `filled` is one past the row's last cell with text. */
static void take_row(sheet_parser *self, char **cells, size_t filled) {
    sheet *sheet = self->sheet;
    if (self->by_name && has_every_name(self, cells))
        return; /* the header again, as on each page of a report */

    if (self->total_line)
        sheet_add_problem(sheet, self->total_line, "a total may stand only at the end");
    self->total_line = 0;
    sheet->line = self->row_line;

    picked_row picked;
    if (!pick_cells(self, cells, &picked)) {
        parser_give_up(self, self->row_line, NOT_UTF8);
        return;
    }

    if (is_total(sheet, cells, picked.cells)) {
        self->total_line = self->row_line;
        return;
    }

    if (filled > self->header_cells && stray_separator_matters(self)) {
        const char *why = "more cells than the other rows have, so the columns' places are unsure";
        if (self->header_line)
            why = "more cells than the header has, so the columns' places are unsure";

        sheet_add_problem(sheet, self->row_line, why);
        return;
    }

    sheet->take(sheet, picked.cells);
}

static void begin_body(sheet_parser *self) {
    self->in_body = true;
    self->header_line = self->line;
    self->header_cells = self->cells;
}

static bool holds_data(const sheet_parser *self, char **cells) {
    picked_row picked;
    if (!pick_cells(self, cells, &picked))
        return false;

    return self->sheet->is_data(self->sheet, picked.cells);
}

static void look_for_header(sheet_parser *self, char **cells, size_t filled) {
    if (self->by_name) {
        if (has_every_name(self, cells)) {
            place_named_columns(self, cells);
            begin_body(self);
        }
        return;
    }

    if (self->probing)
        return;

    if (holds_data(self, cells))
        parser_give_up(self, self->row_line,
                       "this row holds data, and no header has come before it: give --no-header");

    /* Where columns go by number, the header is the first row that is more than a title. */
    if (filled >= MIN(self->usual_cells, 2))
        begin_body(self);
}

static void on_cell(void *data, size_t size, void *context) {
    sheet_parser *self = context;

    if (size > 0)
        buffer_add(&self->row, data, size);
    buffer_add(&self->row, "", 1);
    self->cells++;
}

/* Points to each of the row's cells, trimmed. Returns one past the last that has text. */
static size_t split_row(sheet_parser *self, char **cells) {
    char *next = self->row.data;
    size_t filled = 0;

    for (size_t i = 0; i < self->cells; i++) {
        char *cell = next;
        next += strlen(cell) + 1;

        cells[i] = cell_trim(cell);
        if (*cells[i])
            filled = i + 1;
    }

    return filled;
}

static void on_row(int terminator, void *context) {
    sheet_parser *self = context;
    (void)terminator;

    char **cells = allocate((self->cells + 1) * sizeof *cells);
    size_t filled = split_row(self, cells);

    if (filled > 0) {
        self->rows_with[MIN(self->cells, CELLS_COUNTED - 1)]++;

        if (!self->in_body)
            look_for_header(self, cells, filled);
        else if (!self->probing)
            take_row(self, cells, filled);
    }

    free(cells);
    buffer_cut(&self->row, 0);
    self->cells = 0;
    self->row_line = self->line + 1;
}

static bool has_read_enough(const sheet_parser *self) {
    if (self->stopped)
        return true;
    if (!self->probing)
        return false;

    return self->header_line || self->line == HEADER_WITHIN;
}

/* Fed a line at a time, to know the line numbers. A quote that never closes would swallow the rows
 * after it, so that is an error; a stray one in a cell without quotes is harmless. */
void parser_run(sheet_parser *self, const char *text, char separator) {
    struct csv_parser csv;
    csv_init(&csv, CSV_OPTIONS);
    csv_set_delim(&csv, (unsigned char)separator);
    self->row_line = 1;

    while (*text && !has_read_enough(self)) {
        self->line++;

        /* Strict about quotes only in a row that has run over a line. */
        if (self->row_line < self->line)
            csv_set_opts(&csv, CSV_OPTIONS | CSV_STRICT);
        else
            csv_set_opts(&csv, CSV_OPTIONS);

        size_t length = strcspn(text, "\r\n");
        size_t parsed = csv_parse(&csv, text, length, on_cell, on_row, self);
        if (parsed != length)
            break;

        csv_parse(&csv, "\n", 1, on_cell, on_row, self);
        text = text_after_line_end(text + length);
    }

    bool row_unfinished = self->row_line <= self->line;
    if (row_unfinished && !self->probing && !self->stopped)
        parser_give_up(self, self->row_line, "a quote is opened and not properly closed");

    csv_free(&csv);
    buffer_free(&self->row);
}
