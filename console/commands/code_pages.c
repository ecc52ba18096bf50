/* pkseed export-codes and widen-codes, which print an operation's pages as CSV. */
#include <unistd.h>

#include "console/commands/command.h"
#include "console/files/cells.h"

static int print_pages(const invocation *call, const char *field, const char *const *columns) {
    json_auto_t *request = json_copy(call->request);
    size_t count = 0;

    for (size_t page = 0;; page++) {
        json_auto_t *reply = NULL;
        int status = command_ask(call, request, &reply);
        if (status != EXIT_DONE)
            return status;

        if (page == 0)
            cells_write_header(stdout, columns);

        const json_t *rows = json_object_get(reply, field);
        for (size_t i = 0; i < json_array_size(rows); i++)
            cells_write_row(stdout, columns, json_array_get(rows, i));
        count += json_array_size(rows);

        json_t *after = json_object_get(reply, "after");
        bool last = !json_is_string(after);
        if (!isatty(STDOUT_FILENO))
            print_count("codes", count, last);
        if (last)
            return EXIT_DONE;

        json_object_set(request, "after", after);
    }
}

int run_export_codes(invocation *call) {
    static const char *const columns[] = {"code", "label", "parent", NULL};

    return print_pages(call, "rows", columns);
}

int run_widen_codes(invocation *call) {
    static const char *const columns[] = {"from", "to", NULL};

    return print_pages(call, "map", columns);
}
