#include "console/tui/rules/serial_forms.h"

#include "console/tui/rules/ledger.h"
#include "console/tui/services/subcommand.h"

static void warn_void(const json_t *request, buffer *out) {
    value_add(out, json_object_get(request, "value"));
    buffer_add_text(out, " will be marked void, and is never issued to another key.");
}

static void warn_continue(const json_t *request, buffer *out) {
    buffer_add_text(out, "The numbers up to ");
    value_add(out, json_object_get(request, "last"));
    buffer_add_text(out, " are skipped for good.");
}

static void warn_close(const json_t *request, buffer *out) {
    buffer_add_text(out, "Nothing can then be issued or voided on a date before ");
    value_add(out, json_object_get(request, "before"));
    buffer_add_text(out, ". An earlier date reopens it.");
}

static bool preview_prune(const json_t *request, buffer *out, fault *why) {
    if (!text_equal(get_text(request, "confirm", NULL), get_text(request, "type", "")))
        return fail(why, PKSEED_BAD_REQUEST,
                    "Its closed periods can then never be reopened. Type its name again to go on.");

    buffer_add_text(out, "The name matches.");
    return true;
}

static void prune(const json_t *request) {
    action_send(
        json_pack("{ss sO}", "op", "serial.prune", "type", json_object_get(request, "type")),
        popup_show_reply);
}

static const field prune_fields[] = {
    {"type", FIELD_NAME, true, 0, 0, .help = "a type with closed periods"},
    {"confirm", FIELD_NAME, true, 0, 0, .help = "the name once more"},
};

static const field file_fields[] = {
    {"type", FIELD_NAME, true, 0, 0, .help = "the serial type"},
    {"file", FIELD_TEXT, true, 0, 0, .help = "a CSV file of the application's numbers"},
    {"column", FIELD_TEXT, true, 0, 0, .help = "the header of the numbers' column"},
    {"scope_column", FIELD_TEXT, false, 0, 0, .help = "the header of the scopes' column"},
};

static void import(const json_t *request) {
    subcommand_run("import-serials", request);
}

static void reconcile(const json_t *request) {
    subcommand_run("reconcile", request);
}

static struct {
    int key;
    form dialog;
} forms[] = {
    {'a',
     {"Audit a gapless type",
      OP_SERIAL_AUDIT,
      {"type", "scope", "period", "from", "to"},
      .submit = ledger_open}},
    {'v',
     {"Void a gapless number",
      OP_SERIAL_VOID,
      {"type", "value", "reason", "scope"},
      .warn = warn_void}},
    {'u',
     {"Unvoid a gapless number",
      OP_SERIAL_UNVOID,
      {"type", "value", "reason", "scope"},
      .done = popup_show_reply}},
    {'C', {"Closings", OP_CLOSINGS, {"type", "scope"}, .done = popup_show_reply}},
    {'p',
     {"Peek at the next number",
      OP_SERIAL_PEEK,
      {"type", "scope", "date"},
      .done = popup_show_reply}},
    {'l',
     {"Look a number up",
      OP_SERIAL_LOOKUP,
      {"type", "value", "key", "scope"},
      .done = popup_show_reply}},
    {'c',
     {"Continue a series",
      OP_SERIAL_CONTINUE,
      {"type", "last", "scope"},
      .warn = warn_continue,
      .done = popup_show_reply}},
    {'L',
     {"Close earlier dates",
      OP_SERIAL_CLOSE,
      {"type", "before", "scope", "exempt", "confirm"},
      .warn = warn_close,
      .done = popup_show_reply}},
    {'X',
     {"Prune closed periods",
      OP_SERIAL_PRUNE,
      {"type", "confirm"},
      prune_fields,
      .preview = preview_prune,
      .submit = prune}},
    {'I',
     {"Import serials",
      OP_SERIAL_IMPORT,
      {"type", "file", "column", "scope_column"},
      file_fields,
      .submit = import}},
    {'R',
     {"Reconcile",
      OP_SERIAL_AUDIT,
      {"type", "file", "column", "scope_column"},
      file_fields,
      .submit = reconcile}},
    {'E',
     {"Enter a lost number",
      OP_SERIAL_RESTORE,
      {"type", "value", "key", "scope", "date", "confirm"},
      .done = popup_show_reply}},
    {'t', {"The last number of a plain type", OP_SERIAL_LAST, {"type"}, .done = popup_show_reply}},
    {'T', {"Start a plain type", OP_SERIAL_START, {"type", "after"}, .done = popup_show_reply}},
};

form *serial_form(int key) {
    for (size_t i = 0; i < COUNT_OF(forms); i++)
        if (forms[i].key == key)
            return &forms[i].dialog;

    return NULL;
}
