#include "console/cli/command_table.h"

#include "console/commands/command.h"

// clang-format off
#define OPTIONS(...) (const field[]){__VA_ARGS__, {0}}
#define TEXT_OPTION(name, text) {name, FIELD_GRAMMAR, false, 0, 0, .help = (text)}
#define SWITCH(name, text) {name, FIELD_FLAG, false, 0, 0, .help = (text)}
#define SHEET_OPTIONS TEXT_OPTION("encoding", "the files' encoding, such as GBK or UTF-16 (UTF-8)"), \
    SWITCH("no_header", "the first row is data, and columns go by number")
#define SERIAL_OPTIONS TEXT_OPTION("column", "the numbers' column: its header, or its place from 1"), \
    TEXT_OPTION("scope_column", "the scopes' column"), TEXT_OPTION("scope", "or the one scope"), SHEET_OPTIONS

static const command commands[] = {
    {"import-codes", run_import_codes, NULL, "FILE...", 1, INT32_MAX,
        .options = OPTIONS(
        {"column", FIELD_LIST, false, 0, 0, .help = "the codes' column, by header or place (code); or one for each level"},
        TEXT_OPTION("label_column", "the labels' column"), SHEET_OPTIONS,
        SWITCH("skip_bad_rows", "list the rows that do not fit, and import the rest"),
        SWITCH("not_padded", "levels of zeros are real, and not padding"))},
    {"export-codes", run_export_codes, .options = NULL},
    {"widen-codes", run_widen_codes, .options = NULL},
    {"import-serials", run_import_serials, NULL, "FILE...", 1, INT32_MAX, .options = OPTIONS(SERIAL_OPTIONS)},
    {"reconcile", run_reconcile, "Hold a gapless ledger against the application's own list", "TYPE FILE...", 2,
     INT32_MAX, OPTIONS(SERIAL_OPTIONS,
        TEXT_OPTION("from", "the list covers only documents from this day"), TEXT_OPTION("to", "and up to this day"),
        TEXT_OPTION("period", "or only those of this period, as 2025-02"),
        SWITCH("void_unused", "void what was issued an hour before the list, and is not in it"),
        SWITCH("restore", "enter listed numbers that the ledger has lost"),
        TEXT_OPTION("key_column", "the keys' column, which is compared; --restore needs it"),
        TEXT_OPTION("date_column", "the dates' column, which is compared"),
        SWITCH("dry_run", "show what would change, and change nothing"),
        {"confirm", FIELD_NUMBER, false, 0, INT64_MAX, .help = "the count that a run without it has named"}), .slow = true},
    {"take-over", run_take_over, .options = OPTIONS(
        TEXT_OPTION("from", "the Redis, as HOST:PORT or a socket's path; REDISCLI_AUTH has its password"),
        TEXT_OPTION("match", "its counters' keys, as a pattern such as 'id:*'"),
        TEXT_OPTION("user", "its user (default)"), {"db", FIELD_NUMBER, false, 0, 1000000, .help = "one of its databases (all)"})},
    {"definitions", run_definitions, .summary = "Print every definition as one file"},
    {"apply", run_apply, NULL, "FILE", 1, 1, .options = NULL},
    {"export", run_export, NULL, "FILE", 1, 1, .options = NULL},
    {"import", run_import, NULL, "FILE", 0, 1,
        .options = OPTIONS({"abandon", FIELD_FLAG, false, 0, 0, .help = "in place of FILE: issue again, without finishing an import"})},
    {"audit", run_audit, .options = OPTIONS(TEXT_OPTION("csv", "write every number to this file; - prints them"))},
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

const command *command_find(const char *name) {
    for (const command *each = commands; each->name; each++)
        if (text_equal(each->name, name))
            return each;

    return NULL;
}

static bool only_reads(const invocation *call) {
    if (!call->op)
        return !text_equal(call->name, "bench");

    return call->op->rights & RIGHT_READ || call->op->traits & TRAIT_LOOKS;
}

int command_run(invocation *call) {
    if (get_flag(call->options, "readonly") && !only_reads(call))
        return command_refuse_readonly(call);

    if (call->special)
        return call->special->run(call);

    return command_send(call);
}
