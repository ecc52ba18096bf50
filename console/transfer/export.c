/* pkseed export. The file is JSON lines: {"pkseed_export":FORMAT,"collation":...}, then
 * {"table":...,"row":...} for each row, then {"end":ROWS}, without which it is known to be cut. */
#include "console/commands/command.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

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
        print_count("exporting", (size_t)*count, false);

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
        return command_file_error(
            call, 0,
            errno == EEXIST ? "it exists, and an export never overwrites a file" : strerror(errno));

    const json_t *tables = json_object_get(contents, "tables");
    write_line(file, json_pack("{sO sO*}", "pkseed_export", json_object_get(contents, "format"),
                               "collation", json_object_get(contents, "collation")));
    for (size_t i = 0; i < json_array_size(tables) && status == EXIT_DONE; i++)
        status = export_table(call, json_array_get(tables, i), file, &count);
    write_line(file, json_pack("{sI}", "end", count));
    print_count("exporting", (size_t)count, true);

    if (status == EXIT_DONE && (fflush(file) != 0 || ferror(file) || fsync(fileno(file)) != 0))
        status = command_file_error(call, 0, strerror(errno));
    fclose(file);
    json_auto_t *reply = json_pack("{sb sI}", "ok", true, "exported", count);
    if (status == EXIT_DONE)
        print_reply(call, reply);
    else
        unlink(operand(call, 0));
    return status;
}
