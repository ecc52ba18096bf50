#include "console/cli/connect.h"

#include <stdlib.h>

#include "common/base/lines.h"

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

bool connect_client(invocation *call, fault *why) {
    call->client = pkseed_open(get_text(call->options, "endpoint", NULL));
    if (!call->client)
        return fail(why, PKSEED_BAD_REQUEST, "%s", pkseed_message());

    int usual_ms = is_slow(call) ? SLOW_DEADLINE_MS : REPLY_MS;
    int reply_ms = (int)get_number(call->options, "timeout", usual_ms);
    int connect_ms = (int)get_number(call->options, "timeout", CONNECT_MS);
    pkseed_set_deadline(call->client, reply_ms, connect_ms);

    return use_keys(call, why);
}
