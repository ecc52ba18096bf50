#include "console/commands/code_file.h"

#include <csv.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

enum { FILE_BYTES = 256 << 20, HEADER_WITHIN = 100, PROBLEMS_SHOWN = 20, CELL_SIZE = 256 };

typedef struct {
    code_list *list;
    const char *path;
    size_t line, row_line; /* where the parser is, and where its row began */
    size_t header_line, header_cells, column, matches;
    size_t cells, filled; /* of this row; `filled` is one past its last cell with text */
    char code[CELL_SIZE];
    bool probing; /* only looking for the header */
} reader;

static void PRINTF_LIKE(3) report(const reader *self, size_t line, const char *format, ...) {
    char why[MESSAGE_SIZE];
    SCOPED_BUFFER text = {0};
    va_list arguments;
    if (self->list->problem_count++ >= PROBLEMS_SHOWN)
        return;

    va_start(arguments, format);
    vsnprintf(why, sizeof why, format, arguments);
    va_end(arguments);
    buffer_add_text(&text, self->path);
    if (line)
        buffer_printf(&text, ":%zu", line);

    buffer_printf(&text, ": %s", why);
    json_array_append_new(self->list->problems, text_json(text.data));
}

/* Drops spaces, and the ="01" and '01 with which spreadsheets are made to keep leading zeros. */
static void copy_bare(char out[CELL_SIZE], const char *cell) {
    while (*cell == ' ' || *cell == '\t' || text_starts(cell, NO_BREAK_SPACE))
        cell += *cell == NO_BREAK_SPACE[0] ? 2 : 1;
    bool formula = text_starts(cell, "=\"");
    text_copy(out, CELL_SIZE, cell + (formula ? 2 : *cell == '\''));

    for (size_t end = strlen(out); end > 0; out[end] = '\0')
        if (strchr(formula ? " \t\"" : " \t", out[end - 1]))
            end--;
        else if (end > 1 && text_equal(out + end - 2, NO_BREAK_SPACE))
            end -= 2;
        else
            break;
}

/* 1101.0 is how a column of whole numbers comes out of some tools. */
static void drop_zero_fraction(char *code) {
    char *point = code + strspn(code, "0123456789");
    if (point > code && text_starts(point, ".0") && !point[1 + strspn(point + 1, "0")])
        *point = '\0';
}

static const char *spreadsheet_hint(const rule *grades, const char *code) {
    size_t length = strlen(code), digits = strspn(code, "0123456789");
    if (digits > 0 && digits < length && code[strspn(code, "0123456789.,Ee+ ")] == '\0')
        return "; a spreadsheet seems to have rewritten it as a number: save the column as text";

    for (int levels = 1; digits == length && levels <= grades->levels; levels++) {
        size_t wanted = rule_length(grades, levels);
        if (wanted > length && wanted - length < (size_t)grades->width[0] && *code != '0')
            return "; a spreadsheet seems to have dropped its leading zeros: save the column as "
                   "text";
    }
    return "";
}

static void take_row(reader *self) {
    code_list *list = self->list;
    fault why;
    int depth;
    drop_zero_fraction(self->code);
    if (self->filled == 0 ||
        strcasecmp(self->code, list->column) == 0) /* empty, or a header again */
        return;

    if (self->filled > self->header_cells && (self->column > 0 || self->header_cells == 1))
        report(self, self->row_line,
               "more cells than the header has, so the code's place is unsure");
    else if (!*self->code)
        report(self, self->row_line, "the column '%s' is empty", list->column);
    else if (!rule_depth(list->grades, self->code, &depth, &why))
        report(self, self->row_line, "%.400s%s", why.message,
               spreadsheet_hint(list->grades, self->code));
    else {
        buffer_add(&list->codes, self->code, strlen(self->code) + 1);
        list->count++;
    }
}

static void on_cell(void *data, size_t size, void *context) {
    reader *self = context;
    char cell[CELL_SIZE];
    copy_bare(cell, size ? data : "");
    if (*cell)
        self->filled = self->cells + 1;
    if (!self->header_line && strcasecmp(cell, self->list->column) == 0) {
        self->column = self->cells;
        self->matches++;
    } else if (self->cells == self->column) {
        text_copy(self->code, sizeof self->code, cell);
    }
    self->cells++;
}

static void on_row(int terminator, void *context) {
    reader *self = context;
    (void)terminator;
    if (self->header_line && !self->probing) {
        take_row(self);
    } else if (!self->header_line && self->matches > 0) {
        self->header_line = self->line;
        self->header_cells = self->cells;
    }

    self->cells = self->filled = 0;
    self->code[0] = '\0';
    self->row_line = self->line + 1;
}

/* Fed a line at a time, to know the line numbers. A quote that never closes would swallow the rows
 * after it, so that is an error; a stray one in a cell without quotes is harmless. */
static void parse(reader *self, const char *text, char separator) {
    struct csv_parser parser;
    csv_init(&parser, CSV_APPEND_NULL | CSV_REPALL_NL);
    csv_set_delim(&parser, (unsigned char)separator);
    self->row_line = 1;

    while (*text && !(self->probing && (self->header_line || self->line == HEADER_WITHIN))) {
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

    if (!self->probing && self->row_line <= self->line)
        report(self, self->row_line, "a quote is opened and not properly closed");
    csv_free(&parser);
}

/* The separator under which the header comes first, and then has the most cells. */
static char find_separator(const reader *blank, const char *text, reader *best) {
    char chosen = '\0';
    for (const char *separator = ",;\t|"; *separator; separator++) {
        reader probe = *blank;
        probe.probing = true;
        parse(&probe, text, *separator);
        if (probe.header_line &&
            (!chosen || probe.header_line < best->header_line ||
             (probe.header_line == best->header_line && probe.header_cells > best->header_cells))) {
            chosen = *separator;
            *best = probe;
        }
    }
    return chosen;
}

static bool read_whole(const reader *self, buffer *text) {
    char block[65536];
    FILE *file = fopen(self->path, "re");
    for (size_t size;
         file && text->length <= FILE_BYTES && (size = fread(block, 1, sizeof block, file));) {
        buffer_add(text, block, size);
        if (feof(file) || ferror(file))
            break;
    }

    const char *problem = !file || ferror(file)       ? strerror(errno)
                          : text->length > FILE_BYTES ? "larger than 256 MB: split it"
                          : strlen(buffer_text(text)) != text->length
                              ? "not UTF-8 text: save it as CSV in UTF-8"
                              : NULL;

    if (problem)
        report(self, 0, "%s", problem);
    if (file)
        fclose(file);
    return !problem;
}

void code_file_read(code_list *list, const char *path) {
    reader self = {.list = list, .path = path}, header = {0};
    SCOPED_BUFFER whole = {0};
    if (!read_whole(&self, &whole))
        return;

    const char *text = buffer_text(&whole);
    text += text_starts(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
    char separator = find_separator(&self, text, &header);
    if (!separator)
        report(&self, 0,
               "no header in the first %d lines has a column '%s' (see --column); the "
               "file begins: %.*s",
               HEADER_WITHIN, list->column, (int)MIN(strcspn(text, "\r\n"), 80), text);
    else if (header.matches > 1)
        report(&self, header.header_line, "more than one column is called '%s'", list->column);
    else
        parse(&self, text, separator);
}
