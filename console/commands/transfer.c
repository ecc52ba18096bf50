/* pkseed export and import. The file is JSON lines: {"pkseed_export":FORMAT}, then
 * {"table":...,"row":...} for each row, then {"end":ROWS}, without which it is known to be cut. */
#include "console/commands/command.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { EXPORT_FORMAT = 1, BATCH_BYTES = REQUEST_BYTES / 2 };

static int file_error(const invocation *call, size_t line, const char *problem) {
    fault why;
    if (line)
        fault_set(&why, PKSEED_BAD_REQUEST, "%.300s:%zu: %s", operand(call, 0), line, problem);
    else
        fault_set(&why, PKSEED_BAD_REQUEST, "%.300s: %s", operand(call, 0), problem);
    return command_fail(call, &why);
}

static void write_line(FILE *file, json_t *line) {
    json_dumpf(line, file, JSON_COMPACT);
    fputc('\n', file);
    json_decref(line);
}

static int export_table(const invocation *call, json_t *table, FILE *file, json_int_t *count) {
    json_auto_t *request = json_pack("{ss sO}", "op", call->op->name, "table", table);
    for (;;) {
        json_auto_t *reply = NULL;
        json_t *row;
        size_t index;
        int status = command_ask(call, request, &reply);
        json_array_foreach (json_object_get(reply, "rows"), index, row) {
            write_line(file, json_pack("{sO sO}", "table", table, "row", row));
            ++*count;
        }
        json_t *after = json_object_get(reply, "after");
        if (!json_is_array(after))
            return status;
        json_object_set(request, "after", after);
    }
}

int run_export(invocation *call) {
    json_auto_t *contents = NULL;
    json_int_t count = 0;
    int status = command_ask(call, call->request, &contents);
    if (status != EXIT_DONE)
        return status;
    umask(0077);
    FILE *file = fopen(operand(call, 0), "wxe");
    if (!file)
        return file_error(call, 0, strerror(errno));
    const json_t *tables = json_object_get(contents, "tables");
    write_line(file, json_pack("{sO}", "pkseed_export", json_object_get(contents, "format")));
    for (size_t i = 0; i < json_array_size(tables) && status == EXIT_DONE; i++)
        status = export_table(call, json_array_get(tables, i), file, &count);
    write_line(file, json_pack("{sI}", "end", count));
    if (status == EXIT_DONE && (fflush(file) != 0 || ferror(file) || fsync(fileno(file)) != 0))
        status = file_error(call, 0, strerror(errno));
    fclose(file);
    json_auto_t *reply = json_pack("{sb sI}", "ok", true, "exported", count);
    if (status == EXIT_DONE)
        print_reply(call, reply);
    else
        unlink(operand(call, 0));
    return status;
}

typedef struct {
    const invocation *call;
    bool dry_run, begun, ended;
    json_t *table, *rows;
    size_t bytes, line;
    json_int_t count, changed;
} import_pass;

static int send_rows(import_pass *pass) {
    if (json_array_size(pass->rows) == 0)
        return EXIT_DONE;
    json_auto_t *reply = NULL;
    json_auto_t *request = json_pack("{ss sO sO sb}", "op", pass->call->op->name, "table",
                                     pass->table, "rows", pass->rows, "dry_run", pass->dry_run);
    int status = command_ask(pass->call, request, &reply);
    pass->changed += get_number(reply, "changed", 0);
    pass->bytes = 0;
    json_array_clear(pass->rows);
    return status;
}

static int take_header(import_pass *pass, const json_t *line) {
    int64_t format = get_number(line, "pkseed_export", 0);
    pass->begun = true;
    if (format > EXPORT_FORMAT)
        return file_error(pass->call, 0, "a later pkseed wrote this export: upgrade to read it");
    return format > 0 ? EXIT_DONE : file_error(pass->call, 0, "this is not from 'pkseed export'");
}

static int take_line(import_pass *pass, const char *text) {
    json_auto_t *line = json_loads(text, 0, NULL);
    json_t *table = json_object_get(line, "table"), *row = json_object_get(line, "row");
    int status = EXIT_DONE;
    if (!pass->begun)
        return take_header(pass, line);
    if (!pass->ended && json_object_get(line, "end")) {
        pass->ended = true;
        return get_number(line, "end", -1) == pass->count
                   ? send_rows(pass)
                   : file_error(pass->call, pass->line, "rows have been added or lost");
    }
    if (pass->ended || !table || !row)
        return file_error(pass->call, pass->line, "this is not a row of the export");
    if (!json_equal(table, pass->table) || pass->bytes > BATCH_BYTES ||
        json_array_size(pass->rows) == IMPORT_MAX)
        status = send_rows(pass);
    json_decref(pass->table);
    pass->table = json_incref(table);
    json_array_append(pass->rows, row);
    pass->bytes += strlen(text);
    pass->count++;
    return status;
}

static int read_through(import_pass *pass, FILE *file, size_t size) {
    char *text = allocate(BATCH_BYTES);
    int status = EXIT_DONE;
    pass->rows = json_array();
    while (status == EXIT_DONE && fgets(text, BATCH_BYTES, file)) {
        const char *line =
            text + (text_starts(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0);
        pass->line++;
        if (line[strspn(line, " \t\r\n")])
            status = take_line(pass, line);
        if (pass->ended || pass->line % 1000 == 0)
            print_progress(pass->dry_run ? "checking" : "importing", (size_t)ftell(file), size);
    }
    if (status == EXIT_DONE && !pass->ended)
        status = file_error(pass->call, 0, "the export has been cut short");
    json_decref(pass->table);
    json_decref(pass->rows);
    free(text);
    return status;
}

int run_import(invocation *call) {
    struct stat about;
    FILE *file = stat(operand(call, 0), &about) == 0 ? fopen(operand(call, 0), "re") : NULL;
    if (!file)
        return file_error(call, 0, strerror(errno));
    import_pass pass = {.call = call, .dry_run = true};
    int status = read_through(&pass, file, (size_t)about.st_size);
    if (status == EXIT_DONE && !get_flag(call->request, "dry_run")) {
        pass = (import_pass){.call = call};
        status = fseek(file, 0, SEEK_SET) == 0
                     ? read_through(&pass, file, (size_t)about.st_size)
                     : file_error(call, 0, "it must be a file, not a pipe");
    }
    fclose(file);
    json_auto_t *reply = json_pack("{sb sI sI sb}", "ok", true, "read", pass.count, "changed",
                                   pass.changed, "dry_run", pass.dry_run);
    if (status == EXIT_DONE)
        print_reply(call, reply);
    return status;
}
