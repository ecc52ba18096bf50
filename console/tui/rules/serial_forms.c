#include "console/tui/rules/serial_forms.h"

#include "console/tui/rules/ledger.h"
#include "console/tui/services/subcommand.h"

static void add_series(buffer *out, const json_t *request) {
    value_add(out, json_object_get(request, "type"));
    if (!json_object_get(request, "scope"))
        return;

    buffer_add_text(out, ", tenant ");
    value_add(out, json_object_get(request, "scope"));
}

/* The key is looked up while the question is shown. */
static void add_number(buffer *out, const json_t *request) {
    static source found;
    json_auto_t *asked = json_pack(
        "{ss sO sO* sO*}", "op", "serial.lookup", "type", json_object_get(request, "type"), "scope",
        json_object_get(request, "scope"), "value", json_object_get(request, "value"));
    source_follow(&found, json_incref(asked));

    value_add(out, json_object_get(request, "value"));
    buffer_add_text(out, " (");
    add_series(out, request);
    if (json_equal(asked, found.answered) && json_object_get(found.reply, "key")) {
        buffer_add_text(out, ", key ");
        value_add(out, json_object_get(found.reply, "key"));
    }
    buffer_add_text(out, ")");
}

static void warn_void(const json_t *request, buffer *out) {
    add_number(out, request);
    buffer_add_text(out, " will be marked void, and is never issued to another key.");
}

static void warn_unvoid(const json_t *request, buffer *out) {
    add_number(out, request);
    buffer_add_text(out, " will count as issued again.");
}

static void warn_range(const json_t *request, buffer *out) {
    add_series(out, request);
    buffer_printf(out, ", gets the numbers %jd to %jd. A range cannot be taken back.",
                  get_number(request, "first", 0), get_number(request, "last", 0));
}

static void warn_continue(const json_t *request, buffer *out) {
    buffer_add_text(out, "The numbers up to ");
    value_add(out, json_object_get(request, "last"));
    buffer_add_text(out, " of ");
    add_series(out, request);
    buffer_add_text(out, " are skipped for good.");
}

static void warn_close(const json_t *request, buffer *out) {
    buffer_add_text(out, "Nothing can then be issued or voided on a date before ");
    value_add(out, json_object_get(request, "before"));
    buffer_add_text(out, " in ");
    add_series(out, request);
    if (!json_object_get(request, "scope"))
        buffer_add_text(out, ", by any tenant");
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
    {"scope_column", FIELD_TEXT, false, 0, 0, .help = "the header of the tenants' column"},

    /* To reconcile. */
    {"scope", FIELD_NAME, false, 0, 0, .help = "or the one tenant that the file is of"},
    {"period", FIELD_NAME, false, 0, 0, .help = "the file covers only this period, as 2025-02"},
    {"key_column", FIELD_TEXT, false, 0, 0, .help = "the header of the keys' column"},
    {"date_column", FIELD_TEXT, false, 0, 0,
     .help = "the header of the dates' column; give it to restore"},
    {"void_unused", FIELD_FLAG, false, 0, 0,
     .help = "void what was issued, and is not in the file"},
    {"restore", FIELD_FLAG, false, 0, 0,
     .help = "enter the file's numbers that the ledger has lost"},
    {"dry_run", FIELD_FLAG, false, 0, 0, .help = "show what would change, and change nothing"},
};

static void import(const json_t *request) {
    subcommand_run("import-serials", request);
}

static json_t *previewed; /* the last reconciling, if it was only a preview */

static void reconcile(const json_t *request) {
    json_decref(previewed);
    previewed = NULL;
    notice_clear();

    /* What changes the ledger may have to ask first, and so gets the terminal. */
    bool is_preview = get_flag(request, "dry_run");
    bool mends = get_flag(request, "void_unused") || get_flag(request, "restore");
    if (mends && !is_preview)
        subcommand_run("reconcile", request);
    else
        subcommand_show("reconcile", request, is_preview ? "Reconcile: preview" : "Reconcile");

    if (is_preview) {
        previewed = json_deep_copy(request);
        notice_show(STYLE_WARNING,
                    "That was a preview. Open the form again, and Enter carries it out.");
    }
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
      .warn = warn_unvoid}},
    {'g',
     {"Add a granted range",
      OP_RANGE_ADD,
      {"type", "scope", "first", "last", "reference", "valid_from", "valid_until"},
      .warn = warn_range}},
    {'K',
     {"Skip ahead", OP_SERIAL_SKIP, {"type", "scope", "next", "reason", "confirm"}, .done = NULL}},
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
      .warn = warn_close}},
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
      {"type", "file", "column", "scope_column", "scope", "period", "key_column", "date_column",
       "void_unused", "restore", "dry_run"},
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

form *serial_form_of(operation_id op) {
    for (size_t i = 0; i < COUNT_OF(forms); i++)
        if (forms[i].dialog.op == op)
            return &forms[i].dialog;

    return NULL;
}

static bool was_previewed(const json_t *fields) {
    static const char *const names[] = {"type", "scope", "period"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (!text_equal(get_text(fields, names[i], ""), get_text(previewed, names[i], "")))
            return false;
    }

    return previewed != NULL;
}

/* A row's `last` and `date` say where it stands, and are no answer to any form's question. */
void serial_form_open(int key, json_t *fields) {
    json_object_del(fields, "last");
    json_object_del(fields, "reason");
    if (key == 'l' && json_object_get(fields, "value"))
        json_object_del(fields, "key");
    if (key == 'R') {
        json_object_update_missing(fields, previewed);
        json_object_set_new(fields, "dry_run", json_boolean(!was_previewed(fields)));
    }

    action_open_filled(serial_form(key), fields);
}

form *serial_form(int key) {
    for (size_t i = 0; i < COUNT_OF(forms); i++)
        if (forms[i].key == key)
            return &forms[i].dialog;

    return NULL;
}
