/* pkseed export. The file is JSON lines: {"pkseed_export":FORMAT,"collation":...,"margin":...},
 * then
 * {"table":...,"row":...} for each row, then {"end":ROWS}, without which it is known to be cut. */
#include "common/base/output_file.h"
#include "console/commands/command.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

static void write_line(FILE *file, json_t *line) {
    json_dumpf(line, file, JSON_COMPACT);
    fputc('\n', file);
    json_decref(line);
}

static int export_table(const invocation *call, json_t *table, FILE *file, json_int_t *count) {
    json_auto_t *request = json_pack("{ss sO}", "op", call->op->name, "table", table);
    for (;;) {
        json_auto_t *reply = NULL;
        int status = command_ask(call, request, &reply);

        json_t *row;
        size_t index;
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

/* Counts the rows in `*count`. */
static int export_tables(const invocation *call, const json_t *contents, FILE *file,
                         json_int_t *count) {
    write_line(file, json_pack("{sO sO* sO*}", "pkseed_export", json_object_get(contents, "format"),
                               "collation", json_object_get(contents, "collation"), "margin",
                               json_object_get(contents, "margin")));

    int status = EXIT_DONE;
    const json_t *tables = json_object_get(contents, "tables");
    for (size_t i = 0; i < json_array_size(tables) && status == EXIT_DONE; i++)
        status = export_table(call, json_array_get(tables, i), file, count);

    if (status == EXIT_DONE)
        write_line(file, json_pack("{sI}", "end", *count));

    print_count("exporting", (size_t)*count, true);
    return status;
}

static int cannot_write(const invocation *call) {
    if (errno == EEXIST)
        return command_file_error(call, 0, "it exists, and an export never overwrites a file");

    return command_file_error(call, 0, strerror(errno));
}

int run_export(invocation *call) {
    json_auto_t *contents = NULL;
    int status = command_ask(call, call->request, &contents);
    if (status != EXIT_DONE)
        return status;

    output_file out; /* private, since it holds scramble keys */
    bool opened = output_open(&out, operand(call, 0), 0600, OUTPUT_NEW);
    if (!opened)
        return cannot_write(call);

    json_int_t count = 0;
    status = export_tables(call, contents, out.file, &count);
    if (status != EXIT_DONE) {
        output_discard(&out);
        return status;
    }

    bool kept = output_keep(&out);
    if (!kept)
        return cannot_write(call);

    json_auto_t *reply = json_pack("{sb sI}", "ok", true, "exported", count);
    print_reply(call, reply);
    return EXIT_DONE;
}
