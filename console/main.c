#include <locale.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/base/lines.h"
#include "console/base/ask.h"
#include "console/base/print.h"
#include "console/cli/arguments.h"
#include "console/cli/command_table.h"
#include "console/cli/help.h"
#include "console/tui/app.h"

enum { CONNECT_MS = 2000, REPLY_MS = 10000 };

static const char *option_or_variable(const invocation *call, const char *name,
                                      const char *variable) {
    return get_text(call->options, name, getenv(variable));
}

static bool use_keys(const invocation *call, fault *why) {
    const char *server_file = option_or_variable(call, "server_key", "PKSEED_SERVER_KEY");
    const char *client_file = option_or_variable(call, "client_key", "PKSEED_CLIENT_KEY");
    if (!server_file && !client_file)
        return true;
    if (!server_file || !client_file)
        return fail(why, PKSEED_BAD_REQUEST, "--server-key and --client-key go together");

    char *server_key = lines_read_secret(server_file, why);
    if (!server_key)
        return false;

    char *client_key = lines_read_secret(client_file, why);
    if (!client_key) {
        free(server_key);
        return false;
    }

    pkseed_status status = pkseed_set_keys(call->client, server_key, client_key);
    free(server_key);
    free(client_key);
    if (status != PKSEED_OK)
        return fail(why, PKSEED_BAD_REQUEST, "%s", pkseed_message());

    return true;
}

static bool is_slow(const invocation *call) {
    if (call->op)
        return call->op->traits & TRAIT_SLOW;

    return call->special && call->special->slow;
}

static bool connect_client(invocation *call, fault *why) {
    call->client = pkseed_open(get_text(call->options, "endpoint", NULL));
    if (!call->client)
        return fail(why, PKSEED_BAD_REQUEST, "%s", pkseed_message());

    int usual_ms = is_slow(call) ? SLOW_DEADLINE_MS : REPLY_MS;
    int reply_ms = (int)get_number(call->options, "timeout", usual_ms);
    int connect_ms = (int)get_number(call->options, "timeout", CONNECT_MS);
    pkseed_set_deadline(call->client, reply_ms, connect_ms);

    return use_keys(call, why);
}

static int run(invocation *call, int argc, char **argv) {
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
