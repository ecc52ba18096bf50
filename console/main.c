#include <locale.h>
#include <signal.h>
#include <stdio.h>

#include "common/protocol/openapi.h"
#include "console/base/ask.h"
#include "console/base/print.h"
#include "console/cli/arguments.h"
#include "console/cli/command_table.h"
#include "console/cli/completion.h"
#include "console/cli/connect.h"
#include "console/cli/help.h"
#include "console/cli/reference.h"
#include "console/tui/app.h"

/* The flags for scripts, which count only as the first word. Returns false if there is none. */
static bool run_tool(invocation *call, int argc, char **argv, int *status) {
    fault why;
    *status = EXIT_DONE;

    if (argc == 4 && text_equal(argv[1], "--complete")) {
        completion_print(argv[2], argv[3]);
        return true;
    }

    if (argc == 2 && text_equal(argv[1], "--reference")) {
        reference_print();
        return true;
    }

    if (argc == 2 && text_equal(argv[1], "--openapi")) {
        json_auto_t *description = openapi_describe();
        json_dumpf(description, stdout, JSON_INDENT(2));
        return true;
    }

    if (argc < 2 || !text_equal(argv[1], "--parse"))
        return false;

    if (!invocation_parse(call, argc - 1, argv + 1, &why))
        *status = command_usage_error(call, &why);

    return true;
}

static int run(invocation *call, int argc, char **argv) {
    int status;
    if (run_tool(call, argc, argv, &status))
        return status;

    fault why;
    if (!invocation_parse(call, argc, argv, &why))
        return command_usage_error(call, &why);

    if (help_is_wanted(call)) {
        help_print(call);
        return EXIT_DONE;
    }

    if (!connect_client(call, &why))
        return command_usage_error(call, &why);

    if (call->name)
        return command_run(call);

    return app_run(call->client, get_flag(call->options, "readonly"));
}

int main(int argc, char **argv) {
    setlocale(LC_CTYPE, "");
    json_object_seed(0);
    signal(SIGXFSZ, SIG_IGN); /* a file that may not grow is then an error like a full disk */

    invocation call = {0};
    int status = run(&call, argc, argv);

    int flushed = fflush(stdout);
    if (flushed != 0 || ferror(stdout)) {
        complain("cannot write the output");
        status = text_equal(call.name, "check") ? NAGIOS_UNKNOWN : EXIT_REFUSED;
    }

    invocation_free(&call);
    return status;
}
