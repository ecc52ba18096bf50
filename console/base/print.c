#include "console/base/print.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "console/base/spelling.h"

enum { BAR_CELLS = 30, COLUMN_GAP = 2 };

void complain(const char *format, ...) {
    char message[2 * MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);

    SCOPED_BUFFER visible = {0};
    text_add_visible(&visible, message);
    fprintf(stderr, "pkseed: %s\n", visible.data);
}

void print_json(const json_t *reply) {
    json_dumpf(reply, stdout, JSON_COMPACT | JSON_REAL_PRECISION(15));
    putchar('\n');
}

/* Each column's width by its name, in the order that the rows first have them. */
static json_t *measure_columns(const json_t *rows) {
    json_t *widths = json_object();
    json_t *row;
    size_t index;

    json_array_foreach (rows, index, row) {
        const char *name;
        const json_t *value;

        json_object_foreach (row, name, value) {
            SCOPED_BUFFER cell = {0};
            value_add(&cell, value);

            int64_t widest = get_number(widths, name, (int64_t)strlen(name));
            json_object_set_new(widths, name, json_integer(MAX(widest, text_cells(cell.data))));
        }
    }

    return widths;
}

/* With no row, prints the header. */
static void print_line(json_t *widths, const json_t *row) {
    SCOPED_BUFFER line = {0};
    const char *name;
    const json_t *width;
    int padding = 0; /* added only if another cell follows, so that no line ends in blanks */

    json_object_foreach (widths, name, width) {
        buffer_printf(&line, "%*s", padding, "");

        size_t start = line.length;
        if (row)
            value_add(&line, json_object_get(row, name));
        else
            text_add_visible(&line, name);

        padding = (int)json_integer_value(width) - text_cells(line.data + start) + COLUMN_GAP;
    }

    puts(buffer_text(&line));
}

static void print_table(const json_t *rows) {
    if (json_array_size(rows) == 0)
        return;

    json_auto_t *widths = measure_columns(rows);
    print_line(widths, NULL);

    for (size_t i = 0; i < json_array_size(rows); i++)
        print_line(widths, json_array_get(rows, i));
}

/* Those that are printed in another way, or are only for programs. */
static bool is_unlisted(const char *name) {
    static const char *const names[] = {"ok",      "rows",     "more", "total",
                                        "history", "warnings", "map"};

    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (text_equal(name, names[i]))
            return true;

    return false;
}

static void print_fields(const json_t *reply) {
    const char *name;
    const json_t *value;

    json_object_foreach ((json_t *)reply, name, value) {
        if (is_unlisted(name))
            continue;

        SCOPED_BUFFER text = {0};
        value_add(&text, value);
        printf("%s: %s\n", name, text.data);
    }
}

void print_reply(const invocation *call, const json_t *reply) {
    if (wants_json(call)) {
        print_json(reply);
        return;
    }

    const json_t *ids = json_object_get(reply, "ids");
    for (size_t i = 0; i < json_array_size(ids); i++)
        puts(json_string_value(json_array_get(ids, i)));

    const json_t *rows = json_object_get(reply, "rows");
    if (rows)
        print_table(rows);
    else
        print_table(json_object_get(reply, "map"));

    if (!ids)
        print_fields(reply);

    const json_t *warnings = json_object_get(reply, "warnings");
    for (size_t i = 0; i < json_array_size(warnings); i++) {
        SCOPED_BUFFER text = {0};
        spelling_add_message(&text, call, json_string_value(json_array_get(warnings, i)));
        complain("warning: %s", buffer_text(&text));
    }

    if (get_flag(reply, "more")) {
        int64_t next = get_number(call->request, "offset", 0) + (int64_t)json_array_size(rows);
        complain("there are more rows: add --offset %jd", next);
    }
}

void print_progress(const char *doing, size_t done, size_t total) {
    if (!isatty(STDERR_FILENO) || total == 0)
        return;

    char bar[BAR_CELLS + 1] = "";
    memset(bar, '#', MIN(done, total) * BAR_CELLS / total);

    fprintf(stderr, "\r%-10s [%-*s] %3zu%%", doing, BAR_CELLS, bar, done * 100 / total);
    if (done >= total)
        fputc('\n', stderr);
}

void print_import_progress(bool dry_run, size_t done, size_t total) {
    print_progress(dry_run ? "checking" : "importing", done, total);
}

void print_count(const char *doing, size_t done, bool last) {
    if (!isatty(STDERR_FILENO))
        return;

    fprintf(stderr, "\r%-10s %zu", doing, done);
    if (last)
        fputc('\n', stderr);
}

void print_waiting(int seconds) {
    static bool shown;

    if (isatty(STDERR_FILENO) && seconds > 0) {
        fprintf(stderr, "\rworking    %d s", seconds);
        shown = true;
    } else if (shown) {
        fprintf(stderr, "\r%20s\r", "");
        shown = false;
    }
}
