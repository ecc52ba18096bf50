/* Runs the console's own export and import. These stand in for the rest of the console and for the
 * client library, and take its requests to a simulated daemon. */
#include "console/commands/command.h"
#include "tests/sim/sim.h"

#include <stdio.h>
#include <unistd.h>

static sim_daemon *endpoint;
static char *folder, *path;

fault *client_fault(void) {
    static fault last;
    return &last;
}

pkseed_status client_ask(pkseed_client *client, const json_t *request, unsigned flags,
                         json_t **reply) {
    (void)client;
    (void)flags;
    *reply = json_deep_copy(sim_ask(endpoint, request)->reply);
    if (get_flag(*reply, "ok"))
        return PKSEED_OK;

    fault_set(client_fault(), status_from_name(get_text(*reply, "error", "unavailable")), "%s",
              get_text(*reply, "message", "no reply"));
    return client_fault()->status;
}

pkseed_status client_ask_text(pkseed_client *client, const char *request, unsigned flags,
                              json_t **reply) {
    json_auto_t *parsed = must_have(json_loads(request, 0, NULL));
    return client_ask(client, parsed, flags, reply);
}

int command_fail(const invocation *call, const fault *why) {
    sim_trace("pkseed %s fails: %s", call->name, why->message);
    return EXIT_REFUSED;
}

int command_ask(const invocation *call, const json_t *request, json_t **reply) {
    if (client_ask(call->client, request, 0, reply) != PKSEED_OK)
        return command_fail(call, client_fault());
    return EXIT_DONE;
}

int command_usage_error(const invocation *call, const fault *why) {
    return command_fail(call, why);
}

int command_file_error(const invocation *call, size_t line, const char *problem) {
    sim_trace("pkseed %s fails at line %zu: %s", call->name, line, problem);
    return EXIT_REFUSED;
}

const char *operand(const invocation *call, size_t index) {
    return json_string_value(json_array_get(call->operands, index));
}

void complain(const char *format, ...) {
    sim_trace("pkseed says: %s", format);
}

void print_reply(const invocation *call, const json_t *reply) {
    (void)call;
    (void)reply;
}

void print_progress(const char *doing, size_t done, size_t total) {
    (void)doing;
    (void)done;
    (void)total;
}

void print_count(const char *doing, size_t done, bool last) {
    (void)doing;
    (void)done;
    (void)last;
}

static bool run_command(sim_daemon *at, const char *op_name, const char *scope,
                        int (*run_it)(invocation *)) {
    const operation *op = &operations[operation_find(op_name)];
    json_auto_t *request = json_pack("{ss ss*}", "op", op_name, "scope", scope);
    json_auto_t *options = json_object();
    json_auto_t *operands = json_pack("[s]", path);
    invocation call = {.name = op->command,
                       .op = op,
                       .request = request,
                       .options = options,
                       .operands = operands};

    endpoint = at;
    return run_it(&call) == EXIT_DONE;
}

bool sim_export(sim_daemon *from, const char *scope) {
    sim_remove_export();
    folder = must_have(g_dir_make_tmp("pkseed-explorer-XXXXXX", NULL));
    path = g_build_filename(folder, "export.jsonl", NULL);

    return run_command(from, "store.export", scope, run_export);
}

bool sim_import(sim_daemon *into) {
    return path && run_command(into, "store.import", NULL, run_import);
}

void sim_remove_export(void) {
    if (!folder)
        return;

    unlink(path);
    rmdir(folder);
    g_clear_pointer(&path, g_free);
    g_clear_pointer(&folder, g_free);
}
