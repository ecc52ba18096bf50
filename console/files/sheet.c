#include "console/files/sheet.h"

#include <glib.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistr.h>

#include "console/base/ask.h"
#include "console/base/print.h"
#include "console/files/sheet_parser.h"
#include "console/files/text_file.h"

enum { PROBLEMS_SHOWN = 20 };

void sheet_report(sheet *self, const char *format, ...) {
    char why[MESSAGE_SIZE];
    va_list values;
    va_start(values, format);
    vsnprintf(why, sizeof why, format, values);
    va_end(values);

    sheet_add_problem(self, self->line, why);
}

/* What the start of the text looks like with one separator. */
typedef struct {
    char separator;
    size_t header_line, header_cells; /* 0 if no header was found by name */
    const char *doubled;              /* a name that the header has twice */
    size_t usual_cells, usual_rows;   /* the commonest number of cells, and the rows that have it */
} trial;

static trial try_separator(const sheet_parser *fresh, const char *text, char separator) {
    sheet_parser probe = *fresh;
    probe.probing = true;
    parser_run(&probe, text, separator);

    trial result = {
        .separator = separator,
        .header_line = probe.header_line,
        .header_cells = probe.header_cells,
        .doubled = probe.doubled,
    };
    if (probe.by_name)
        return result;

    /* These count for less, since any separator that is not there splits every row alike. */
    result.usual_cells = 1;
    result.usual_rows = probe.rows_with[1] / 4;

    for (size_t cells = 2; cells < CELLS_COUNTED; cells++) {
        if (probe.rows_with[cells] > result.usual_rows) {
            result.usual_cells = cells;
            result.usual_rows = probe.rows_with[cells];
        }
    }

    return result;
}

/* The header that comes first, and then the one with the most cells. */
static bool has_better_header(const trial *next, const trial *best) {
    if (!next->header_line)
        return false;
    if (!best->header_line)
        return true;

    if (next->header_line != best->header_line)
        return next->header_line < best->header_line;

    return next->header_cells > best->header_cells;
}

/* Its `separator` is NUL if none gives a header. */
static trial best_by_header(const sheet_parser *fresh, const char *text) {
    trial best = {0};

    for (const char *separator = ",;\t|"; *separator; separator++) {
        trial next = try_separator(fresh, text, *separator);
        if (has_better_header(&next, &best))
            best = next;
    }

    return best;
}

/* The one that splits the most rows alike. In a tie the later one wins. */
static trial best_by_rows(const sheet_parser *fresh, const char *text) {
    trial best = try_separator(fresh, text, '|');

    for (const char *separator = ",;\t"; *separator; separator++) {
        trial next = try_separator(fresh, text, *separator);
        if (next.usual_cells > 1 && next.usual_rows >= best.usual_rows)
            best = next;
    }

    return best;
}

static void explain_no_header(sheet_parser *parser, const char *text) {
    if (u8_check((const uint8_t *)text, strlen(text))) {
        parser_give_up(parser, 0, NOT_UTF8);
        return;
    }

    SCOPED_BUFFER why = {0};
    buffer_printf(&why, "no header in the first %d lines has a column", HEADER_WITHIN);

    const char *joint = "";
    for (size_t i = 0; i < SHEET_COLUMNS; i++) {
        const char *column = parser->sheet->columns[i];
        if (column_is_named(column)) {
            buffer_printf(&why, "%s '%s'", joint, column);
            joint = " and";
        }
    }

    int shown = (int)MIN(strcspn(text, "\r\n"), 80);
    buffer_printf(&why, " (see --column and --no-header); the file begins: %.*s", shown, text);
    parser_give_up(parser, 0, why.data);
}

static void read_text(sheet_parser *parser, const char *text) {
    trial best;
    if (parser->by_name)
        best = best_by_header(parser, text);
    else
        best = best_by_rows(parser, text);

    if (!best.separator) {
        explain_no_header(parser, text);
        return;
    }

    if (best.doubled) {
        SCOPED_BUFFER why = {0};
        buffer_printf(&why, "more than one column is called '%s'", best.doubled);
        parser_give_up(parser, best.header_line, why.data);
        return;
    }

    parser->usual_cells = best.usual_cells;
    parser->header_cells = best.usual_cells; /* until a header says otherwise */
    parser_run(parser, text, best.separator);

    if (parser->total_line)
        complain("%s:%zu: passed over, as a total", parser->sheet->path, parser->total_line);
}

static void read_file(sheet *self, const char *path, const char *encoding, bool no_header) {
    sheet_parser parser;
    parser_start(&parser, self, no_header);
    if (no_header && parser.by_name) {
        parser_give_up(&parser, 0, "with --no-header, give each column as a number, from 1");
        return;
    }

    SCOPED_BUFFER problem = {0};
    g_autofree char *text = text_file_read(path, encoding, &problem);
    if (!text) {
        parser_give_up(&parser, 0, buffer_text(&problem));
        return;
    }

    read_text(&parser, text_after_byte_order_mark(text));
}

int sheet_read_all(sheet *self, const invocation *call, size_t first) {
    const char *encoding = get_text(call->options, "encoding", NULL);
    bool no_header = get_flag(call->options, "no_header");
    bool skipping = get_flag(call->options, "skip_bad_rows");

    self->problems = json_array();
    self->most_shown = skipping ? SIZE_MAX : PROBLEMS_SHOWN;

    for (size_t i = first; operand(call, i); i++) {
        self->path = text_file_name(operand(call, i));
        read_file(self, operand(call, i), encoding, no_header);
    }

    if (self->finish)
        self->finish(self);

    for (size_t i = 0; i < json_array_size(self->problems); i++)
        complain("%s", json_string_value(json_array_get(self->problems, i)));
    json_decref(self->problems);
    self->problems = NULL;

    if (self->problem_count == 0 || (skipping && !self->unreadable))
        return EXIT_DONE;

    fault why;
    fault_set(&why, PKSEED_BAD_REQUEST, "%zu problem%s found; nothing was changed",
              self->problem_count, self->problem_count == 1 ? "" : "s");
    return command_fail(call, &why);
}
