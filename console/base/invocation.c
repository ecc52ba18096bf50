#include "console/base/invocation.h"

// clang-format off
const field global_options[] = {
    {"endpoint", FIELD_GRAMMAR, false, 0, 0, .help = "the daemon; several with commas between (PKSEED_ENDPOINT)"},
    {"json", FIELD_FLAG, false, 0, 0, .help = "print the reply as JSON"},
    {"readonly", FIELD_FLAG, false, 0, 0, .help = "allow no issuing and no change"},
    {"timeout", FIELD_NUMBER, false, 1, INT32_MAX, .help = "ms to wait (2000 for the daemon, 10000 for its reply)"},
    {"server_key", FIELD_GRAMMAR, false, 0, 0, .help = "the file of the daemon's public key (PKSEED_SERVER_KEY)"},
    {"client_key", FIELD_GRAMMAR, false, 0, 0, .help = "the file of this client's secret key (PKSEED_CLIENT_KEY)"},
    {"help", FIELD_FLAG, false, 0, 0, .help = "this help, or a command's"},
    {"version", FIELD_FLAG, false, 0, 0, .help = "print the version"},
    {0},
};
// clang-format on

static const field no_fields[] = {{0}};

const field *invocation_op_fields(const invocation *call) {
    if (!call->op || !call->op->fields)
        return no_fields;

    return call->op->fields;
}

const field *invocation_own_options(const invocation *call) {
    if (!call->special || !call->special->options)
        return no_fields;

    return call->special->options;
}

const field *option_find(const field *list, const char *name) {
    for (const field *each = list; each->name; each++)
        if (each->help && text_equal(each->name, name))
            return each;

    return NULL;
}

const field *invocation_field(const invocation *call, const char *name) {
    const field *spec = option_find(invocation_op_fields(call), name);
    if (!spec)
        spec = option_find(invocation_own_options(call), name);
    if (!spec)
        spec = option_find(global_options, name);

    return spec;
}

const char *operand(const invocation *call, size_t index) {
    return json_string_value(json_array_get(call->operands, index));
}

bool wants_json(const invocation *call) {
    return get_flag(call->options, "json");
}

void invocation_free(invocation *call) {
    json_decref(call->request);
    json_decref(call->options);
    json_decref(call->operands);
    pkseed_close(call->client);
}
