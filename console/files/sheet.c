#include "console/files/sheet.h"

#include <csv.h>
#include <errno.h>
#include <glib.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistr.h>

#define NOT_UTF8 \
    "not UTF-8 text: save it as CSV in UTF-8, or give --encoding, such as GBK or UTF-16"

enum { FILE_BYTES = 256 << 20, HEADER_WITHIN = 100, PROBLEMS_SHOWN = 20, CELLS_COUNTED = 256 };
#define NOWHERE SIZE_MAX

typedef struct {
    sheet *sheet;
    bool by_name; /* some column is, so that tells the header */
    bool probing; /* only looking for the header and the separator */
    size_t places[SHEET_COLUMNS];

    size_t line, row_line; /* where the parser is, and where its row began */
    size_t header_line, header_cells, total_line;
    bool in_body, stopped;
    const char *doubled;             /* a name that the header has twice */
    size_t rows_with[CELLS_COUNTED]; /* by their number of cells */
    size_t usual_cells;

    buffer row; /* its cells, each with a NUL */
    size_t cells;
} reader;

static void report(sheet *self, size_t line, const char *why) {
    if (self->problem_count++ >= self->most_shown)
        return;

    SCOPED_BUFFER text = {0};
    buffer_printf(&text, line ? "%s:%zu" : "%s", self->path, line);
    buffer_printf(&text, ": %s", why);
    json_array_append_new(self->problems, text_json(text.data));
}

void sheet_report(sheet *self, const char *format, ...) {
    char why[MESSAGE_SIZE];
    va_list values;
    va_start(values, format);
    vsnprintf(why, sizeof why, format, values);
    va_end(values);
    report(self, self->line, why);
}

static void give_up(reader *self, size_t line, const char *why) {
    report(self->sheet, line, why);
    self->stopped = self->sheet->unreadable = true;
}

static size_t numbered_place(const char *column) {
    int64_t number;
    return column && text_number(column, &number) && number > 0 ? (size_t)number - 1 : NOWHERE;
}

static bool is_named(const char *column) {
    return column && numbered_place(column) == NOWHERE;
}

/* Whether the row has every column that is wanted by name. If so, it gives their places. */
static bool match_names(reader *self, char **cells) {
    size_t places[SHEET_COLUMNS];
    const char *doubled = NULL;
    for (size_t i = 0; i < SHEET_COLUMNS; i++) {
        const char *name = self->sheet->columns[i];
        places[i] = numbered_place(name);
        for (size_t at = 0; is_named(name) && at < self->cells; at++)
            if (strcasecmp(cells[at] + (*cells[at] == '\''), name) == 0) {
                doubled = places[i] == NOWHERE ? doubled : name;
                places[i] = at;
            }
        if (name && places[i] == NOWHERE)
            return false;
    }

    if (!self->in_body) {
        memcpy(self->places, places, sizeof places);
        self->doubled = doubled;
    }
    return true;
}

/* False if one is not UTF-8. Other columns may be in any encoding. */
static bool pick_cells(const reader *self, char **cells, char *empty, char **picked,
                       size_t *furthest) {
    bool valid = true;
    for (size_t i = 0; i < SHEET_COLUMNS; i++) {
        picked[i] = self->places[i] < self->cells ? cells[self->places[i]] : empty;
        valid &= !u8_check((const uint8_t *)picked[i], strlen(picked[i]));
        *furthest = self->places[i] == NOWHERE ? *furthest : MAX(*furthest, self->places[i]);
    }
    return valid;
}

/* `filled` is one past its last cell with text. */
static void take_row(reader *self, char **cells, size_t filled) {
    sheet *sheet = self->sheet;
    char *picked[SHEET_COLUMNS], empty[1] = "";
    size_t furthest = 0, first = 0;
    while (!*cells[first])
        first++;

    if (self->total_line)
        report(sheet, self->total_line, "a total may stand only at the end");
    self->total_line = 0;
    sheet->line = self->row_line;

    if (!pick_cells(self, cells, empty, picked, &furthest))
        give_up(self, self->row_line, NOT_UTF8);
    else if (sheet_is_total(cells[first]) &&
             (picked[0] == cells[first] || !sheet->is_data(sheet, picked)))
        self->total_line = self->row_line;
    else if (filled > self->header_cells && (furthest > 0 || self->header_cells == 1))
        sheet_report(sheet, "more cells than the %s, so the columns' places are unsure",
                     self->header_line ? "header has" : "other rows have");
    else
        sheet->take(sheet, picked);
}

/* Where columns go by number, the header is the first row that is more than a title. */
static void look_for_header(reader *self, char **cells, size_t filled) {
    char *picked[SHEET_COLUMNS], empty[1] = "";
    size_t furthest = 0;
    if (!self->by_name && !self->probing && pick_cells(self, cells, empty, picked, &furthest) &&
        self->sheet->is_data(self->sheet, picked))
        give_up(self, self->row_line,
                "this row holds data, and no header has come before it: give --no-header");

    if (self->by_name ? match_names(self, cells)
                      : !self->probing && filled >= MIN(self->usual_cells, 2)) {
        self->in_body = true;
        self->header_line = self->line;
        self->header_cells = self->cells;
    }
}

static void on_cell(void *data, size_t size, void *context) {
    reader *self = context;
    buffer_add(&self->row, size ? data : "", size + 1);
    self->cells++;
}

static void on_row(int terminator, void *context) {
    reader *self = context;
    char **cells = allocate((self->cells + 1) * sizeof *cells), *at = self->row.data;
    size_t filled = 0;
    (void)terminator;
    for (size_t i = 0; i < self->cells; i++) {
        char *cell = at;
        at += strlen(at) + 1;
        cells[i] = sheet_trim(cell);
        filled = *cells[i] ? i + 1 : filled;
    }

    self->rows_with[MIN(self->cells, CELLS_COUNTED - 1)] += filled > 0;
    if (filled > 0 && !self->in_body)
        look_for_header(self, cells, filled);
    else if (filled > 0 && !self->probing && !(self->by_name && match_names(self, cells)))
        take_row(self, cells, filled);

    free(cells);
    buffer_cut(&self->row, 0);
    self->cells = 0;
    self->row_line = self->line + 1;
}

/* Fed a line at a time, to know the line numbers. A quote that never closes would swallow the rows
 * after it, so that is an error; a stray one in a cell without quotes is harmless. */
static void parse(reader *self, const char *text, char separator) {
    struct csv_parser parser;
    csv_init(&parser, CSV_APPEND_NULL | CSV_REPALL_NL);
    csv_set_delim(&parser, (unsigned char)separator);

    self->row_line = 1;
    while (*text && !self->stopped &&
           !(self->probing && (self->header_line || self->line == HEADER_WITHIN))) {
        size_t length = strcspn(text, "\r\n");
        self->line++;

        /* Strict about quotes only in a row that has run over a line. */
        csv_set_opts(&parser, CSV_APPEND_NULL | CSV_REPALL_NL |
                                  (self->row_line < self->line ? CSV_STRICT : 0));
        if (csv_parse(&parser, text, length, on_cell, on_row, self) != length)
            break;

        csv_parse(&parser, "\n", 1, on_cell, on_row, self);
        text += length;
        text += text_starts(text, "\r\n") ? 2 : *text != '\0';
    }

    if (!self->probing && !self->stopped && self->row_line <= self->line)
        give_up(self, self->row_line, "a quote is opened and not properly closed");
    csv_free(&parser);
    buffer_free(&self->row);
}

/* By name: the header that comes first, and then has the most cells. By number: the most rows that
 * split alike. */
static bool is_better(reader *probe, const reader *best, bool first) {
    if (probe->by_name)
        return probe->header_line && (first || probe->header_line < best->header_line ||
                                      (probe->header_line == best->header_line &&
                                       probe->header_cells > best->header_cells));

    size_t *rows = probe->rows_with;
    probe->usual_cells = 1;
    rows[1] /= 4; /* since any separator that is not there splits every row alike */
    for (size_t cells = 2; cells < CELLS_COUNTED; cells++)
        probe->usual_cells = rows[cells] > rows[probe->usual_cells] ? cells : probe->usual_cells;
    return first || rows[probe->usual_cells] >= best->rows_with[best->usual_cells];
}

static char find_separator(const reader *blank, const char *text, reader *best) {
    char chosen = '\0';
    for (const char *separator = blank->by_name ? ",;\t|" : "|,;\t"; *separator; separator++) {
        reader probe = *blank;
        probe.probing = true;
        parse(&probe, text, *separator);
        if (is_better(&probe, best, !chosen) &&
            (!chosen || probe.by_name || probe.usual_cells > 1)) {
            chosen = *separator;
            *best = probe;
        }
    }
    return chosen;
}

/* As UTF-8, to be freed with g_free. */
static char *read_whole(reader *self, const char *encoding) {
    SCOPED_BUFFER bytes = {0};
    char block[65536];
    FILE *file = fopen(self->sheet->path, "re");
    while (file && bytes.length <= FILE_BYTES && !feof(file) && !ferror(file))
        buffer_add(&bytes, block, fread(block, 1, sizeof block, file));

    const char *problem = !file || ferror(file)       ? strerror(errno)
                          : bytes.length > FILE_BYTES ? "larger than 256 MB: split it"
                                                      : NULL;
    if (file)
        fclose(file);

    size_t size = bytes.length;
    g_autoptr(GError) error = NULL;
    char *text = problem    ? NULL
                 : encoding ? g_convert(buffer_text(&bytes), (gssize)size, "UTF-8", encoding, NULL,
                                        &size, &error)
                            : g_memdup2(buffer_text(&bytes), size + 1);
    if (text && strlen(text) == size)
        return text;

    SCOPED_BUFFER why = {0};
    buffer_printf(&why, error ? "it cannot be read with this --encoding: %s" : "%s",
                  error     ? error->message
                  : problem ? problem
                            : NOT_UTF8);
    give_up(self, 0, why.data);
    g_free(text);
    return NULL;
}

static void explain_no_header(reader *self, const char *text) {
    SCOPED_BUFFER why = {0};
    buffer_printf(&why, "no header in the first %d lines has a column", HEADER_WITHIN);
    for (size_t i = 0, shown = 0; i < SHEET_COLUMNS; i++)
        if (is_named(self->sheet->columns[i]))
            buffer_printf(&why, "%s '%s'", shown++ ? " and" : "", self->sheet->columns[i]);

    buffer_printf(&why, " (see --column and --no-header); the file begins: %.*s",
                  (int)MIN(strcspn(text, "\r\n"), 80), text);
    give_up(self, 0, u8_check((const uint8_t *)text, strlen(text)) ? NOT_UTF8 : why.data);
}

static void read_file(sheet *sheet, const char *encoding, bool no_header) {
    reader self = {sheet, .in_body = no_header}, found = {0};
    for (size_t i = 0; i < SHEET_COLUMNS; i++) {
        self.places[i] = numbered_place(sheet->columns[i]);
        self.by_name |= is_named(sheet->columns[i]);
    }
    if (no_header && self.by_name) {
        give_up(&self, 0, "with --no-header, give each column as a number, from 1");
        return;
    }

    g_autofree char *whole = read_whole(&self, encoding);
    if (!whole)
        return;

    const char *text = whole + (text_starts(whole, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0);
    char separator = find_separator(&self, text, &found);
    self.header_cells = self.usual_cells = found.usual_cells;
    if (!separator) {
        explain_no_header(&self, text);
    } else if (found.doubled) {
        SCOPED_BUFFER why = {0};
        buffer_printf(&why, "more than one column is called '%s'", found.doubled);
        give_up(&self, found.header_line, why.data);
    } else {
        parse(&self, text, separator);
    }

    if (self.total_line)
        complain("%s:%zu: passed over, as a total", sheet->path, self.total_line);
}

int sheet_read_all(sheet *self, const invocation *call, size_t first) {
    json_auto_t *problems = json_array();
    bool skipping = get_flag(call->options, "skip_bad_rows");
    self->problems = problems;
    self->most_shown = skipping ? SIZE_MAX : PROBLEMS_SHOWN;
    for (size_t i = first; (self->path = operand(call, i)); i++)
        read_file(self, get_text(call->options, "encoding", NULL),
                  get_flag(call->options, "no_header"));
    if (self->judge)
        self->judge(self);

    for (size_t i = 0; i < json_array_size(problems); i++)
        complain("%s", json_string_value(json_array_get(problems, i)));
    self->problems = NULL;
    if (self->problem_count == 0 || (skipping && !self->unreadable))
        return EXIT_DONE;

    fault why;
    fault_set(&why, PKSEED_BAD_REQUEST, "%zu problem%s found; nothing was changed",
              self->problem_count, self->problem_count == 1 ? "" : "s");
    return command_fail(call, &why);
}
