/* pkseed audit: whether gapless numbers are whole, and every one of them as CSV. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "common/base/output_file.h"
#include "console/commands/audit_reader.h"
#include "console/commands/command.h"
#include "console/files/cells.h"

static const char *const columns[] = {
    "number",    "value", "state", "key",         "issued_at", "reason", "voided_by", "voided_at",
    "other_key", "date",  "scope", "later_value", "reference", "last",   "count",     NULL};

static int write_row(void *file, json_t *row, bool within_dates) {
    if (within_dates)
        cells_write_row(file, columns, row);

    return EXIT_DONE;
}

static int cannot_write(const char *path) {
    complain("cannot write %s: %s", path, strerror(errno));

    return EXIT_REFUSED;
}

static void write_erased_scope(FILE *file, const char *scope) {
    json_auto_t *row = json_pack("{ss ss}", "state", "erased", "scope", scope);
    cells_write_row(file, columns, row);
}

/* An erased scope has no numbers left, and a line that says so. */
static void write_erased(const invocation *call, const json_t *summary, FILE *file) {
    if (get_flag(summary, "erased"))
        write_erased_scope(file, get_text(call->request, "scope", ""));

    const json_t *rows = json_object_get(summary, "rows");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        if (get_flag(row, "erased"))
            write_erased_scope(file, get_text(row, "scope", ""));
    }
}

static int write_rows(const invocation *call, const json_t *summary, FILE *file) {
    cells_write_header(file, columns);
    write_erased(call, summary, file);
    return audit_visit(call, call->request, summary, write_row, file);
}

/* A pipe or a device has nothing to lose, and cannot be replaced. */
static int write_to_stream(const invocation *call, const json_t *summary, const char *path) {
    FILE *file = fopen(path, "we");
    if (!file)
        return cannot_write(path);

    int status = write_rows(call, summary, file);

    bool write_failed = ferror(file);
    int closed = fclose(file);
    if (write_failed || closed != 0)
        return cannot_write(path);

    return status;
}

static int write_to_file(const invocation *call, const json_t *summary, const char *path,
                         mode_t mode) {
    output_file out;
    bool opened = output_open(&out, path, mode, OUTPUT_REPLACING);
    if (!opened)
        return cannot_write(path);

    int status = write_rows(call, summary, out.file);
    if (status != EXIT_DONE) {
        output_discard(&out);
        return status;
    }

    bool kept = output_keep(&out);
    if (!kept)
        return cannot_write(path);

    return EXIT_DONE;
}

static bool is_empty_or_an_audit(const char *path) {
    static const char header[] = "number,value,";
    FILE *file = fopen(path, "re");
    if (!file)
        return false;

    char start[sizeof header] = "";
    size_t length = fread(start, 1, strlen(header), file);
    fclose(file);

    return length == 0 || text_equal(start, header);
}

static int write_numbers(const invocation *call, const json_t *summary, const char *path) {
    if (text_equal(path, "-"))
        return write_rows(call, summary, stdout);

    struct stat found;
    if (stat(path, &found) != 0)
        return write_to_file(call, summary, path, 0666);
    if (!S_ISREG(found.st_mode))
        return write_to_stream(call, summary, path);

    if (!is_empty_or_an_audit(path)) {
        complain("%s is not from an earlier audit, and is left as it is", path);
        return EXIT_REFUSED;
    }

    char target[PATH_MAX]; /* so that a symbolic link stays one */
    if (!realpath(path, target))
        return cannot_write(path);

    return write_to_file(call, summary, target, found.st_mode & 0666);
}

/* Leaves what a person wants to read. `path` is that of the CSV file, if there is one. */
static void trim_summary(json_t *summary, const char *path) {
    const json_t *first_row = json_array_get(json_object_get(summary, "rows"), 0);
    bool lists_numbers = json_object_get(first_row, "number");
    if (path && lists_numbers)
        json_object_del(summary, "rows");

    json_object_del(summary, "more");
    json_object_del(summary, "counters");
    json_object_del(summary, "definition");
    json_object_del(summary, "definitions");
    json_object_del(summary, "now_ms");
    json_object_del(summary, "last_earlier");
}

/* A reply to `after` may have no counts, so its rows are put into the summary that has them. */
static int list_after(const invocation *call, json_t *summary) {
    json_auto_t *page = NULL;
    int status = command_ask(call, call->request, &page);
    if (status != EXIT_DONE)
        return status;

    json_object_set(summary, "rows", json_object_get(page, "rows"));
    json_object_set(summary, "more", json_object_get(page, "more"));
    return EXIT_DONE;
}

int run_audit(invocation *call) {
    const char *path = get_text(call->options, "csv", NULL);

    json_auto_t *request = json_copy(call->request);
    json_object_del(request, "after");
    if (path)
        json_object_set_new(request, "by_counter", json_true());

    json_auto_t *summary = NULL;
    client_on_waiting(call->client, print_waiting);
    int status = command_ask(call, request, &summary);
    print_waiting(0);
    if (status != EXIT_DONE)
        return status;

    if (path)
        status = write_numbers(call, summary, path);
    else if (json_object_get(call->request, "after"))
        status = list_after(call, summary);
    if (status != EXIT_DONE)
        return status;

    if (!path && get_flag(summary, "more") && !wants_json(call))
        complain("there are more numbers: --after lists them, and --csv FILE writes them all");

    trim_summary(summary, path);
    if (!text_equal(path, "-"))
        print_reply(call, summary);

    if (get_flag(summary, "rewound"))
        complain("a counter is rewound: the store has lost numbers that were issued. Run 'pkseed "
                 "recover'");

    return get_flag(summary, "whole") ? EXIT_DONE : EXIT_REFUSED;
}
