/* Replies as people read them: values one a line, rows as a table, and the rest as name: value. */
#include "console/commands/command.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

enum { BAR_CELLS = 30 };

void complain(const char *format, ...) {
    char message[2 * MESSAGE_SIZE];
    SCOPED_BUFFER visible = {0};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    text_add_visible(&visible, message);
    fprintf(stderr, "pkseed: %s\n", visible.data);
}

void print_json(const json_t *reply) {
    json_dumpf(reply, stdout, JSON_COMPACT | JSON_REAL_PRECISION(15));
    putchar('\n');
}

/* `columns` maps each name to its width. With no row, prints the header. */
static void print_line(json_t *columns, const json_t *row) {
    SCOPED_BUFFER line = {0};
    const char *name;
    const json_t *width;
    int pad = 0;

    json_object_foreach (columns, name, width) {
        buffer_printf(&line, "%*s", pad, "");
        size_t start = line.length;
        if (row)
            value_add(&line, json_object_get(row, name));
        else
            text_add_visible(&line, name);
        pad = (int)json_integer_value(width) - text_cells(line.data + start) + 2;
    }
    puts(buffer_text(&line));
}

static void print_table(const json_t *rows) {
    json_auto_t *columns = json_object();
    const char *name;
    json_t *row, *value;
    size_t index;

    json_array_foreach (rows, index, row) {
        json_object_foreach (row, name, value) {
            SCOPED_BUFFER cell = {0};
            value_add(&cell, value);
            int64_t widest = get_number(columns, name, (int64_t)strlen(name));
            json_object_set_new(columns, name, json_integer(MAX(widest, text_cells(cell.data))));
        }
    }

    if (json_array_size(rows) > 0)
        print_line(columns, NULL);
    json_array_foreach (rows, index, row) {
        print_line(columns, row);
    }
}

static bool is_plumbing(const char *name) {
    return text_equal(name, "ok") || text_equal(name, "rows") || text_equal(name, "more") ||
           text_equal(name, "total") || text_equal(name, "history") ||
           text_equal(name, "warnings") || text_equal(name, "map");
}

void print_reply(const invocation *call, const json_t *reply) {
    const json_t *ids = json_object_get(reply, "ids"), *rows = json_object_get(reply, "rows"),
                 *value;
    const char *name;
    if (wants_json(call)) {
        print_json(reply);
        return;
    }

    for (size_t i = 0; i < json_array_size(ids); i++)
        puts(json_string_value(json_array_get(ids, i)));
    print_table(rows ? rows : json_object_get(reply, "map"));

    json_object_foreach ((json_t *)reply, name, value) {
        SCOPED_BUFFER text = {0};
        if (ids || is_plumbing(name))
            continue;
        value_add(&text, value);
        printf("%s: %s\n", name, text.data);
    }

    const json_t *warnings = json_object_get(reply, "warnings");
    for (size_t i = 0; i < json_array_size(warnings); i++)
        complain("warning: %s", json_string_value(json_array_get(warnings, i)));
    if (get_flag(reply, "more"))
        complain("there are more rows: add --offset %jd",
                 get_number(call->request, "offset", 0) + (int64_t)json_array_size(rows));
}

void print_progress(const char *doing, size_t done, size_t total) {
    char bar[BAR_CELLS + 1] = "";
    if (!isatty(STDERR_FILENO) || total == 0)
        return;
    memset(bar, '#', MIN(done, total) * BAR_CELLS / total);
    fprintf(stderr, "\r%-10s [%-*s] %3zu%%%s", doing, BAR_CELLS, bar, done * 100 / total,
            done >= total ? "\n" : "");
}

void print_count(const char *doing, size_t done, bool last) {
    if (isatty(STDERR_FILENO))
        fprintf(stderr, "\r%-10s %zu%s", doing, done, last ? "\n" : "");
}

void print_waiting(int seconds) {
    static bool shown;
    if (isatty(STDERR_FILENO) && seconds > 0)
        fprintf(stderr, "\rworking    %d s", seconds);
    else if (shown)
        fprintf(stderr, "\r%20s\r", "");
    shown = isatty(STDERR_FILENO) && seconds > 0;
}

int command_file_error(const invocation *call, size_t line, const char *problem) {
    fault why;
    if (line)
        fault_set(&why, PKSEED_BAD_REQUEST, "%.300s:%zu: %s", operand(call, 0), line, problem);
    else
        fault_set(&why, PKSEED_BAD_REQUEST, "%.300s: %s", operand(call, 0), problem);
    return command_fail(call, &why);
}
