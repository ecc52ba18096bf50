/* Rules: the definitions of grade codes, serial types and snowflake layouts. */
#include "console/tui/rules/rules.h"

#include "console/tui/rules/any_form.h"
#include "console/tui/rules/serial_forms.h"
#include "console/tui/rules/tree.h"
#include "console/tui/services/subcommand.h"

enum { RULES, SERIALS, LAYOUTS, TABS };

static int tab;

static style write_capacity(const json_t *row, const json_t *value, buffer *out) {
    const json_t *starts = json_object_get(row, "start");

    for (size_t level = 0; level < json_array_size(value); level++) {
        json_int_t first = json_integer_value(json_array_get(starts, level));
        json_int_t last = json_integer_value(json_array_get(value, level));

        if (level > 0)
            buffer_add_text(out, " x ");
        buffer_add_number(out, last - first + 1);
    }

    return STYLE_PLAIN;
}

static const column rule_columns[] = {
    {"TYPE", -3, false, "type", NULL, NULL},
    {"RULE", -2, false, "rule", NULL, NULL},
    {"CAPACITY", -4, false, "max", write_capacity, NULL},
    {"START", -2, false, "start", NULL, NULL},
    {"NEEDS PARENT", 12, false, "require_parent", NULL, NULL},
    {0},
};

static const column serial_columns[] = {
    {"TYPE", -2, false, "type", NULL, NULL}, {"FORMAT", -4, false, "format", NULL, NULL},
    {"MODE", 7, false, "mode", NULL, NULL},  {"ZONE", -2, false, "zone", NULL, NULL},
    {"START", 5, true, "start", NULL, NULL}, {0},
};

static const column layout_columns[] = {
    {"LAYOUT", -1, false, "layout", NULL, NULL},
    {"FIELDS", -3, false, "fields", NULL, NULL},
    {"TICK MS", 7, true, "tick_ms", NULL, NULL},
    {"LAST DAY", 10, true, "last_day", NULL, NULL},
    {"TOP RATE", 8, true, "top_rate", column_amount, NULL},
    {0},
};

static table tables[TABS] = {
    {"rules", "type", rule_columns,
     .empty = "No rule is defined yet. Press n to define one, such as 2|2|2."},
    {"serials", "type", serial_columns,
     .empty =
         "No serial type is defined, and none has to be. Press n to give one a format or a mode."},
    {"layouts", "layout", layout_columns, .empty = ""},
};

static bool preview_import(const json_t *request, buffer *out, fault *why) {
    if (!json_object_get(request, "type") || !json_object_get(request, "file"))
        return fail(why, PKSEED_BAD_REQUEST, "Give the type and the file.");

    buffer_add_text(out, "The whole file is checked before anything changes.");
    return true;
}

static void import_codes(const json_t *request) {
    subcommand_run("import-codes", request);
}

static const field import_fields[] = {
    {"type", FIELD_NAME, true, 0, 0, .help = "a type with a defined rule"},
    {"file", FIELD_TEXT, true, 0, 0, .help = "a CSV file of existing codes"},
    {"column", FIELD_TEXT, false, 0, 0, .help = "the header of the codes' column (code)"},
    {"label_column", FIELD_TEXT, false, 0, 0, .help = "the header of the labels' column"},
    {"scope", FIELD_TEXT, false, 0, 0, .help = "the tenant whose tree it is"},
    {"dry_run", FIELD_FLAG, false, 0, 0, .help = "yes to check and change nothing"},
};

static form import_form = {"Import codes",
                           OP_CODE_IMPORT,
                           {"type", "file", "column", "label_column", "scope", "dry_run"},
                           import_fields,
                           .preview = preview_import,
                           .submit = import_codes};

static void widen_codes(const json_t *request) {
    subcommand_run("widen-codes", request);
}

static form widen_form = {
    "Copy a tree to wider levels", OP_CODE_WIDEN, {"type", "to", "scope"}, .submit = widen_codes};
static form decode_form = {"Decode an ID", OP_DECODE, {"layout", "id"}, .done = popup_show_reply};

static form *form_of_key(int key) {
    static const operation_id defining[TABS] = {OP_RULE_DEFINE, OP_SERIAL_DEFINE, OP_LAYOUT_DEFINE};
    if (key == 'n' || key == 'e')
        return any_form(defining[tab]);

    if (key == 'o')
        return tenant_definition_form();
    if (tab == LAYOUTS)
        return &decode_form;

    return key == 'I' ? &import_form : &widen_form;
}

/* Every form but that of a new definition starts from the selected row. */
static void open_form(int key) {
    const json_t *row = NULL;
    if (key != 'n')
        row = table_selected(&tables[tab]);

    if (tab == SERIALS && serial_form(key)) {
        serial_form_open(key, table_fields(&tables[tab]));
        return;
    }

    form *dialog = form_of_key(key);
    form_fill(dialog, row);
    if (row)
        dialog->focus = 1; /* past the name */

    action_open_form(dialog);
}

static void next_tab(int key) {
    if (key == KEY_TAB)
        tab = (tab + 1) % TABS;
    else
        tab = (tab + TABS - 1) % TABS;
}

static void show_definition(int key) {
    (void)key;
    popup_show_details(table_selected(&tables[tab]));
}

static void browse(int key) {
    (void)key;
    tree_open(table_selected(&tables[RULES]));
}

// clang-format off
#define SHARED_KEYS \
    {{KEY_TAB, SPECIAL(KEY_BTAB)}, "Tab", "Next list", "rules, serial types or layouts", next_tab, false}, \
    {{'n'}, "n", "New", "define a new one", open_form, true}, \
    {{'e'}, "e", "Edit", "change the selected one, as far as is safe", open_form, true}
#define DETAILS {{KEY_RETURN}, "Enter", NULL, "show the whole definition", show_definition, false}

static const binding keys[TABS][24] = {
    {SHARED_KEYS,
     {{KEY_RETURN}, "Enter", "Browse", "browse the type's tree of codes", browse, false},
     {{'I'}, "I", "Import", "import existing codes from CSV", open_form, true},
     {{'W'}, "W", NULL, "copy its tree into a type with wider levels", open_form, true}},
    {SHARED_KEYS, DETAILS,
     {{'a'}, "a", "Audit", "account for every number of a gapless type", open_form, false},
     {{'v'}, "v", "Void", "mark a gapless number as void", open_form, true},
     {{'p'}, "p", "Peek", "show the next number, without taking it", open_form, false},
     {{'o'}, "o", NULL, "give one tenant its own numbering", open_form, true},
     {{'g'}, "g", NULL, "add a range that was granted", open_form, true},
     {{'K'}, "K", NULL, "skip ahead, with a reason", open_form, true},
     {{'l'}, "l", NULL, "look a number up, by its value or key", open_form, false},
     {{'c'}, "c", NULL, "continue a series from elsewhere", open_form, true},
     {{'I'}, "I", NULL, "continue from the numbers in a CSV file", open_form, true},
     {{'R'}, "R", NULL, "reconcile the ledger with a CSV file", open_form, false},
     {{'E'}, "E", NULL, "enter a number that a restore lost", open_form, true},
     {{'t'}, "t", NULL, "show how far a plain type has got", open_form, false},
     {{'T'}, "T", NULL, "start a new plain type after a number", open_form, true},
     {{'u'}, "u", NULL, "give a void number back to its key", open_form, true},
     {{'C'}, "C", NULL, "list how far it and its scopes are closed", open_form, false},
     {{'L'}, "L", NULL, "close earlier dates", open_form, true},
     {{'X'}, "X", NULL, "prune the counters of closed periods", open_form, true}},
    {SHARED_KEYS, DETAILS, {{'d'}, "d", "Decode", "split an ID into its fields", open_form, false}},
};
// clang-format on

static const char *keys_that_do_nothing(void) {
    const json_t *row = table_selected(&tables[tab]);
    if (!row)
        return "\neWoaKvuRElgpcICLXtT";
    if (tab == RULES && !get_flag(row, "register"))
        return "W";
    if (tab == SERIALS && !text_equal(get_text(row, "mode", ""), "gapless"))
        return "aKvuRE";

    return "";
}

static view current(void) {
    return (view){keys_without(keys[tab], keys_that_do_nothing()), &tables[tab]};
}

void rules_show_list(operation_id listing) {
    for (int i = 0; i < TABS; i++) {
        if (text_equal(tables[i].op, operations[listing].name))
            tab = i;
    }
}

static void draw_tabs(area box) {
    static const char *const titles[TABS] = {"Grade-code rules", "Serial types",
                                             "Snowflake layouts"};

    int x = 0;
    for (int i = 0; i < TABS; i++) {
        if (i == tab)
            x += draw_format(box.top, x, box.width - x, STYLE_STRONG, "[%s] ", titles[i]);
        else
            x += draw_format(box.top, x, box.width - x, STYLE_FAINT, " %s  ", titles[i]);
    }
}

static void draw(area box) {
    draw_tabs(box);
    table_draw(&tables[tab], (area){box.top + 1, 0, box.height - 1, box.width}, true);
}

const screen rules_screen = {"Rules", draw, .current = current};
