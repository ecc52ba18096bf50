/* pkseed audit: whether a gapless period is whole, and every number of it as CSV. */
#include "console/commands/command.h"

#include <csv.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>

static const char *const columns[] = {"number", "value",     "state",     "key",      "issued_at",
                                      "reason", "voided_by", "voided_at", "other_key"};

/* A spreadsheet would run a cell that begins like a formula, so such text gets a leading quote. */
static void write_row(FILE *file, const json_t *row) {
    for (size_t i = 0; i < COUNT_OF(columns); i++) {
        const json_t *value = json_object_get(row, columns[i]);
        const char *text = row ? json_string_value(value) : columns[i];
        SCOPED_BUFFER cell = {0};
        if (text)
            buffer_printf(&cell, "%s%s", *text && strchr("=+-@", *text) ? "'" : "", text);
        else if (value)
            value_add(&cell, value);
        fputs(i ? "," : "", file);
        if (strpbrk(buffer_text(&cell), ",\";"))
            csv_fwrite(file, cell.data, cell.length);
        else
            fputs(buffer_text(&cell), file);
    }
    fputs("\r\n", file);
}

/* Stops where the summary did, and keeps to its period even if midnight passes. */
static int write_numbers(const invocation *call, const json_t *summary, FILE *file) {
    json_auto_t *request = json_copy(call->request);
    int64_t after = MAX(get_number(summary, "first", 1) - 1, get_number(request, "after", 0));
    int64_t last = get_number(summary, "last", 0);
    int status = EXIT_DONE;
    json_object_del(request, "date");

    if (*get_text(summary, "period", ""))
        json_object_set(request, "period", json_object_get(summary, "period"));
    write_row(file, NULL);

    for (; after < last && status == EXIT_DONE; after += PAGE_MAX) {
        json_auto_t *page = NULL;
        const json_t *row;
        size_t index;
        json_object_set_new(request, "after", json_integer(after));
        json_object_set_new(request, "limit", json_integer(MIN(last - after, PAGE_MAX)));
        status = command_ask(call, request, &page);
        json_array_foreach (json_object_get(page, "rows"), index, row) {
            write_row(file, row);
        }
        if (file != stdout)
            print_progress("writing", (size_t)MIN(after + PAGE_MAX, last), (size_t)last);
    }
    return status;
}

static int write_file(const invocation *call, const json_t *summary, const char *path) {
    FILE *file = fopen(path, "we");
    int status = file ? write_numbers(call, summary, file) : EXIT_DONE;
    bool written = file && !ferror(file);
    if (file && fclose(file) != 0)
        written = false;

    if (written)
        return status;

    complain("cannot write %s: %s", path, strerror(errno));
    return EXIT_REFUSED;
}

int run_audit(invocation *call) {
    const char *path = get_text(call->options, "csv", NULL);
    json_auto_t *request = json_copy(call->request), *summary = NULL;
    json_object_del(request, "after");
    client_on_waiting(call->client, print_waiting);
    int status = command_ask(call, request, &summary);

    print_waiting(0);
    if (status == EXIT_DONE && path)
        status = text_equal(path, "-") ? write_numbers(call, summary, stdout)
                                       : write_file(call, summary, path);
    if (status != EXIT_DONE)
        return status;

    json_object_del(summary, "rows");
    json_object_del(summary, "more");
    if (!text_equal(path, "-"))
        print_reply(call, summary);
    return get_flag(summary, "whole") ? EXIT_DONE : EXIT_REFUSED;
}
