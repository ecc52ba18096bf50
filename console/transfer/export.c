/* pkseed export. The file is JSON lines: {"pkseed_export":FORMAT,"collation":...,"margin":...},
 * then {"table":...,"row":...} for each row, then {"end":ROWS}, without which it is known to be
 * cut. The first line of one scope's file also has `scope`, and `move` or `erased` unless it is a
 * copy. */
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

static int export_table(const invocation *call, const json_t *contents, json_t *table, FILE *file,
                        json_int_t *count) {
    json_auto_t *request =
        json_pack("{ss sO sO* sO*}", "op", call->op->name, "table", table, "scope",
                  json_object_get(contents, "scope"), "move", json_object_get(contents, "move"));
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
    static const char *const stated[] = {"collation", "margin", "scope", "move", "erased"};

    json_t *header = json_pack("{sO}", "pkseed_export", json_object_get(contents, "format"));
    for (size_t i = 0; i < COUNT_OF(stated); i++)
        json_object_set(header, stated[i], json_object_get(contents, stated[i]));
    write_line(file, header);

    int status = EXIT_DONE;
    const json_t *tables = json_object_get(contents, "tables");
    for (size_t i = 0; i < json_array_size(tables) && status == EXIT_DONE; i++)
        status = export_table(call, contents, json_array_get(tables, i), file, count);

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
    /* Private, since it holds scramble keys. It is opened first: asking marks a scope as moved. */
    output_file out;
    bool opened = output_open(&out, operand(call, 0), 0600, OUTPUT_NEW);
    if (!opened)
        return cannot_write(call);

    json_auto_t *contents = NULL;
    json_int_t count = 0;
    int status = command_ask(call, call->request, &contents);
    if (status == EXIT_DONE)
        status = export_tables(call, contents, out.file, &count);
    if (status != EXIT_DONE) {
        output_discard(&out);
        return status;
    }

    bool kept = output_keep(&out);
    if (!kept)
        return cannot_write(call);

    json_auto_t *reply = json_pack("{sb sI}", "ok", true, "exported", count);
    if (json_object_get(contents, "scope"))
        json_object_update_new(reply,
                               json_pack("{sO sb}", "scope", json_object_get(contents, "scope"),
                                         "move", json_object_get(contents, "move") != NULL));

    json_object_set(reply, "warnings", json_object_get(contents, "warnings"));
    print_reply(call, reply);
    return EXIT_DONE;
}
