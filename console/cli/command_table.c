#include "console/commands/command.h"

#include "console/cli/guide.h"

// clang-format off
#define OPTIONS(...) (const field[]){__VA_ARGS__, {0}}
#define FILE_OPTION(name, text) {name, FIELD_GRAMMAR, false, 0, 0, .help = (text)}
#define SWITCH(name, text) {name, FIELD_FLAG, false, 0, 0, .help = (text)}
#define SHEET_OPTIONS FILE_OPTION("encoding", "the files' encoding, such as GBK or UTF-16 (UTF-8)"), \
    SWITCH("no_header", "the first row is data, and columns go by number")
#define SERIAL_OPTIONS FILE_OPTION("column", "the numbers' column: its header, or its place from 1"), \
    FILE_OPTION("scope_column", "the scopes' column"), FILE_OPTION("scope", "or the one scope"), SHEET_OPTIONS

const field global_options[] = {
    {"endpoint", FIELD_GRAMMAR, false, 0, 0, .help = "the daemon; several with commas between (PKSEED_ENDPOINT)"},
    {"json", FIELD_FLAG, false, 0, 0, .help = "print the reply as JSON"},
    {"readonly", FIELD_FLAG, false, 0, 0, .help = "allow no issuing and no change"},
    {"timeout", FIELD_NUMBER, false, 1, INT32_MAX, .help = "ms to wait (2000 for the daemon, 10000 for its reply)"},
    FILE_OPTION("server_key", "the file of the daemon's public key (PKSEED_SERVER_KEY)"),
    FILE_OPTION("client_key", "the file of this client's secret key (PKSEED_CLIENT_KEY)"),
    {"help", FIELD_FLAG, false, 0, 0, .help = "this help, or a command's"},
    {"version", FIELD_FLAG, false, 0, 0, .help = "print the version"},
    {0},
};

const command commands[] = {
    {"import-codes", run_import_codes, NULL, "FILE...", 1, INT32_MAX,
        .options = OPTIONS(
        {"column", FIELD_LIST, false, 0, 0, .help = "the codes' column, by header or place (code); or one for each level"},
        FILE_OPTION("label_column", "the labels' column"), SHEET_OPTIONS,
        SWITCH("skip_bad_rows", "list the rows that do not fit, and import the rest"),
        SWITCH("not_padded", "levels of zeros are real, and not padding"))},
    {"export-codes", run_export_codes, .options = NULL},
    {"widen-codes", run_widen_codes, .options = NULL},
    {"import-serials", run_import_serials, NULL, "FILE...", 1, INT32_MAX, .options = OPTIONS(SERIAL_OPTIONS)},
    {"reconcile", run_reconcile, "Hold a gapless ledger against the application's own list", "TYPE FILE...", 2,
     INT32_MAX, OPTIONS(SERIAL_OPTIONS,
        FILE_OPTION("from", "the list covers only documents from this day"), FILE_OPTION("to", "and up to this day"),
        SWITCH("void_unused", "void what was issued an hour before the list, and is not in it"),
        SWITCH("restore", "enter listed numbers that the ledger has lost"),
        FILE_OPTION("key_column", "their keys' column, for --restore"),
        FILE_OPTION("date_column", "their dates' column, for --restore")), .slow = true},
    {"take-over", run_take_over, .options = OPTIONS(
        FILE_OPTION("from", "the Redis, as HOST:PORT or a socket's path; REDISCLI_AUTH has its password"),
        FILE_OPTION("match", "its counters' keys, as a pattern such as 'id:*'"),
        FILE_OPTION("user", "its user (default)"), {"db", FIELD_NUMBER, false, 0, 1000000, .help = "its database (0)"})},
    {"definitions", run_definitions, .summary = "Print every definition as one file"},
    {"apply", run_apply, NULL, "FILE", 1, 1, .options = NULL},
    {"export", run_export, NULL, "FILE", 1, 1, .options = NULL},
    {"import", run_import, NULL, "FILE", 0, 1,
        .options = OPTIONS({"abandon", FIELD_FLAG, false, 0, 0, .help = "in place of FILE: issue again, without finishing an import"})},
    {"audit", run_audit, .options = OPTIONS(FILE_OPTION("csv", "write every number to this file; - prints them"))},
    {"status", run_status, .options = NULL},
    {"doctor", run_doctor, .options = NULL},
    {"check", run_check, .summary = "Report health as a Nagios plugin does (exit 0 to 3)"},
    {"keygen", run_keygen, "Make a CURVE key: NAME.key is secret, NAME.pub public", "NAME", 1, 1, .options = NULL},
    {"bench", run_bench, "Measure a daemon under load; this uses numbers up", .options = OPTIONS(
        {"generator", FIELD_GRAMMAR, false, 0, 0, .help = "serial, id or code (serial)"},
        {"type", FIELD_GRAMMAR, false, 0, 0, .help = "the type to use up (pkseed-bench)"},
        {"types", FIELD_NUMBER, false, 1, 1000000, .help = "spread over this many, TYPE-0 and on (1)"},
        {"tenants", FIELD_NUMBER, false, 1, 1000000, .help = "or over this many scopes or parents of the type"},
        {"tags", FIELD_FLAG, false, 0, 0, .help = "send a new tag each time"},
        {"count", FIELD_NUMBER, false, 1, COUNT_MAX, .help = "values in a request (1)"},
        {"clients", FIELD_NUMBER, false, 1, 1000, .help = "connections (1)"},
        {"pipeline", FIELD_NUMBER, false, 1, 1000, .help = "requests in flight on each (1)"},
        {"keys", FIELD_FLAG, false, 0, 0, .help = "send a new key each time, as a gapless type needs"},
        {"seconds", FIELD_NUMBER, false, 1, 86400, .help = "how long (5)"})},
    {0},
};
// clang-format on

bool wants_json(const invocation *call) {
    return get_flag(call->options, "json");
}

int command_fail(const invocation *call, const fault *why) {
    const char *name = pkseed_status_name(why->status);
    json_auto_t *reply =
        json_pack("{sb ss so sb}", "ok", false, "error", name, "message", text_json(why->message),
                  "retry", status_allows_retry(why->status));
    SCOPED_BUFFER message = {0};
    guide_add_message(&message, call, why->message);
    if (wants_json(call))
        print_json(reply);
    else
        complain("%s: %s", name, buffer_text(&message));
    return why->status >= PKSEED_UNREACHABLE ? EXIT_UNREACHABLE : EXIT_REFUSED;
}

int command_usage_error(const invocation *call, const fault *why) {
    bool known = call->op || call->special;
    SCOPED_BUFFER message = {0};
    guide_add_message(&message, call, why->message);
    complain("%s (see 'pkseed %s%s--help')", buffer_text(&message), known ? call->name : "",
             known ? " " : "");
    return text_equal(call->name, "check") ? NAGIOS_UNKNOWN : EXIT_USAGE;
}

int command_ask(const invocation *call, const json_t *request, json_t **reply) {
    unsigned flags = !call->op || call->op->traits & TRAIT_REPEATABLE ? PKSEED_REPEATABLE : 0;
    if (client_ask(call->client, request, flags, reply) == PKSEED_OK)
        return EXIT_DONE;
    return command_fail(call, client_fault());
}

int command_run(invocation *call) {
    bool reads = call->op ? call->op->rights & RIGHT_READ || call->op->traits & TRAIT_LOOKS
                          : !text_equal(call->name, "bench");
    if (get_flag(call->options, "readonly") && !reads)
        return command_fail(call,
                            &(fault){PKSEED_FORBIDDEN, "--readonly allows no issuing or change"});
    return call->special ? call->special->run(call) : command_send(call);
}

int command_send(const invocation *call) {

    json_auto_t *reply = NULL;
    if (call->op && call->op->traits & TRAIT_SLOW)
        client_on_waiting(call->client, print_waiting);
    int status = command_ask(call, call->request, &reply);
    print_waiting(0);
    if (status != EXIT_DONE)
        return status;

    print_reply(call, reply);
    const json_t *ids = json_object_get(reply, "ids");
    if (!ids || !json_object_get(reply, "state") || wants_json(call))
        return EXIT_DONE;

    complain(KEY_IS_VOID, json_string_value(json_array_get(ids, 0)));
    return EXIT_REFUSED;
}
