#include "common/base/lines.h"
#include "console/commands/command.h"
#include "console/tui/app.h"

#include <locale.h>
#include <stdio.h>
#include <stdlib.h>

enum { CONNECT_MS = 2000 };

static const char *option_or_variable(const invocation *call, const char *name,
                                      const char *variable) {
    return get_text(call->options, name, getenv(variable));
}

static bool use_keys(const invocation *call, fault *why) {
    const char *server_file = option_or_variable(call, "server_key", "PKSEED_SERVER_KEY");
    const char *client_file = option_or_variable(call, "client_key", "PKSEED_CLIENT_KEY");
    if (!server_file || !client_file)
        return server_file == client_file ||
               fail(why, PKSEED_BAD_REQUEST, "--server-key and --client-key go together");

    char *server = lines_read_secret(server_file, why);
    char *client = server ? lines_read_secret(client_file, why) : NULL;
    bool used = client && (pkseed_set_keys(call->client, server, client) == PKSEED_OK ||
                           fail(why, PKSEED_BAD_REQUEST, "%s", pkseed_message()));
    free(server);
    free(client);
    return used;
}

static bool connect_client(invocation *call, fault *why) {
    call->client = pkseed_open(get_text(call->options, "endpoint", NULL));
    if (!call->client)
        return fail(why, PKSEED_BAD_REQUEST, "%s", pkseed_message());
    bool slow = call->op ? call->op->traits & TRAIT_SLOW : call->special && call->special->slow;
    pkseed_set_deadline(call->client,
                        (int)get_number(call->options, "timeout", slow ? SLOW_DEADLINE_MS : 10000),
                        (int)get_number(call->options, "timeout", CONNECT_MS));
    return use_keys(call, why);
}

static int run(invocation *call, int argc, char **argv) {
    fault why;
    if (!invocation_parse(call, argc, argv, &why))
        return command_usage_error(call, &why);
    if (help_print(call))
        return EXIT_DONE;
    if (!connect_client(call, &why))
        return command_usage_error(call, &why);
    if (call->name)
        return command_run(call);
    return app_run(call->client, get_flag(call->options, "readonly"));
}

int main(int argc, char **argv) {
    invocation call = {0};
    setlocale(LC_CTYPE, "");
    json_object_seed(0);
    int status = run(&call, argc, argv);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        complain("cannot write the output");
        status = text_equal(call.name, "check") ? NAGIOS_UNKNOWN : EXIT_REFUSED;
    }

    invocation_free(&call);
    return status;
}
