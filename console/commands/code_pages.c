/* pkseed export-codes and widen-codes, which print an operation's pages as CSV. */
#include <unistd.h>

#include "console/files/sheet.h"

static int print_pages(const invocation *call, const char *field, const char *const *columns) {
    json_auto_t *request = json_copy(call->request);
    for (size_t count = 0, pages = 0;; pages++) {
        json_auto_t *reply = NULL;
        int status = command_ask(call, request, &reply);
        if (status != EXIT_DONE)
            return status;

        const json_t *rows = json_object_get(reply, field);
        if (pages == 0)
            sheet_write_row(stdout, columns, NULL);
        for (size_t i = 0; i < json_array_size(rows); i++, count++)
            sheet_write_row(stdout, columns, json_array_get(rows, i));

        json_t *after = json_object_get(reply, "after");
        if (!isatty(STDOUT_FILENO))
            print_count("codes", count, !json_is_string(after));
        if (!json_is_string(after))
            return EXIT_DONE;
        json_object_set(request, "after", after);
    }
}

int run_export_codes(invocation *call) {
    return print_pages(call, "rows", (const char *[]){"code", "label", "parent", NULL});
}

int run_widen_codes(invocation *call) {
    return print_pages(call, "map", (const char *[]){"from", "to", NULL});
}
