/* Tenants: every scope, and all that one of them has. */
#include "console/tui/screens/screen_list.h"

#include "console/tui/rules/any_form.h"
#include "console/tui/rules/serial_forms.h"
#include "console/tui/rules/tree.h"
#include "console/tui/rules/tree_browser.h"
#include "console/tui/widgets/words.h"

enum { RANGE_LINES = 6, TABLE_FRAME = 2 };

static style write_alert(const json_t *row, const json_t *value, buffer *out) {
    (void)row;
    if (json_is_string(value))
        words_add_label(out, json_string_value(value));
    return STYLE_BAD;
}

static style write_state(const json_t *row, const json_t *value, buffer *out) {
    (void)row;
    value_add(out, value);

    bool is_usual = text_equal(out->data, "active") || text_equal(out->data, "valid");
    return is_usual ? STYLE_PLAIN : STYLE_WARNING;
}

static style write_definition(const json_t *row, const json_t *value, buffer *out) {
    text_add_visible(out, value ? json_string_value(value) : get_text(row, "rule", ""));
    if (get_flag(row, "own"))
        buffer_add_text(out, " (own)");
    return STYLE_PLAIN;
}

static style write_kind(const json_t *row, const json_t *value, buffer *out) {
    (void)value;
    buffer_add_text(out, get_text(row, "mode", "codes"));
    return STYLE_FAINT;
}

static const column tenant_columns[] = {
    {"TENANT", -2, false, "scope", NULL, NULL},
    {"STATE", 9, false, "state", write_state, NULL},
    {"TYPES", -3, false, "types", NULL, NULL},
    {"LAST USE (UTC)", 14, false, "last_used", column_time, NULL},
    {"ALERT", 15, false, "alert", write_alert, NULL},
    {0},
};

static const column series_columns[] = {
    {"TYPE", -2, false, "type", NULL, "type"},
    {"KIND", 7, false, "mode", write_kind, NULL},
    {"LAST VALUE", -3, false, "last", NULL, NULL},
    {"NUMBERING", -4, false, "format", write_definition, NULL},
    {"ALERT", -2, false, "alert", write_alert, NULL},
    {0},
};

static const column range_columns[] = {
    {"RANGE OF", -1, false, "type", NULL, NULL},
    {"FIRST", 6, true, "first", NULL, NULL},
    {"LAST", 6, true, "last", NULL, NULL},
    {"LEFT", 6, true, "left", NULL, NULL},
    {"STATE", 13, false, "state", write_state, NULL},
    {"UNTIL", 10, false, "valid_until", NULL, NULL},
    {"REFERENCE", -1, false, "reference", NULL, NULL},
    {0},
};

static table tenants = {
    "scopes", "scope", tenant_columns,
    .empty = "No tenant yet. One appears with its first number; or press n to add one."};
static table series = {
    "scope.show", "type", series_columns, .is_local = true,
    .empty = "This tenant has issued nothing yet. Press o to give it its own numbering."};
static table ranges = {"ranges", "reference", range_columns, .empty = "", .unfiltered = true};

static const char *open_tenant(void) {
    return get_text(series.arguments, "scope", NULL);
}

static void open_selected(int key) {
    (void)key;
    json_auto_t *only =
        json_pack("{sO}", "scope", json_object_get(table_selected(&tenants), "scope"));
    table_retarget(&series, json_copy(only));
    table_retarget(&ranges, json_copy(only));
}

static void go_back(int key) {
    (void)key;
    if (series.filter.length > 0)
        table_clear_filter(&series);
    else
        table_retarget(&series, NULL);
}

void tenants_show_list(const char *filter) {
    table_retarget(&series, NULL);
    input_set(&tenants.filter, filter);
    table_rewind(&tenants);
}

static void change_tenant(int key) {
    if (key == 'n')
        any_form_open(OP_SCOPE_ADD, json_object());
    else if (key == 'R')
        any_form_open(OP_SCOPE_RETIRE, table_fields(&tenants));
    else if (key == 'U')
        any_form_open(OP_SCOPE_RESTORE, table_fields(&tenants));
    else
        any_form_open(OP_SCOPE_ERASE, table_fields(&tenants));
}

static void define_own(int key) {
    (void)key;
    action_open_filled(tenant_definition_form(), table_fields(&series));
}

static void act_on_series(int key) {
    serial_form_open(key, table_fields(&series));
}

static bool is_tree(const json_t *row) {
    return text_equal(get_text(row, "kind", ""), "rule");
}

static void open_series(int key) {
    (void)key;
    const json_t *row = table_selected(&series);
    if (!is_tree(row)) {
        popup_show_details(row);
        return;
    }

    tree_open(row);
    browser_show_scope(get_text(row, "type", ""), open_tenant());
}

// clang-format off
static const binding tenant_keys[] = {
    {{KEY_RETURN}, "Enter", "Open", "show the tenant's series, trees, ranges and closings", open_selected, false},
    {{'n'}, "n", "Add", "add a tenant", change_tenant, true},
    {{'R'}, "R", "Retire", "stop it, under every type", change_tenant, true},
    {{'U'}, "U", "Restore", "bring it back", change_tenant, true},
    {{'X'}, "X", "Erase", "delete its ledger, keys and labels", change_tenant, true},
    END_OF_KEYS,
};

static const binding series_keys[] = {
    {{KEY_ESCAPE}, "Esc", "Back", "clear the filter, or go back to every tenant", go_back, false},
    {{KEY_RETURN}, "Enter", NULL, "show the whole definition, or browse the tree", open_series, false},
    {{'o'}, "o", "Own numbering", "give the tenant its own format, now or from a date", define_own, true},
    {{'a'}, "a", "Audit", "account for every number", act_on_series, false},
    {{'v'}, "v", "Void", "mark a number as void", act_on_series, true},
    {{'L'}, "L", "Close", "close earlier dates", act_on_series, true},
    {{'p'}, "p", NULL, "show the next number, without taking it", act_on_series, false},
    {{'l'}, "l", NULL, "look a number up, by its value or key", act_on_series, false},
    {{'g'}, "g", NULL, "add a range that was granted", act_on_series, true},
    {{'K'}, "K", NULL, "skip ahead, with a reason", act_on_series, true},
    END_OF_KEYS,
};
// clang-format on

static const char *idle_tenant_keys(const json_t *row) {
    const char *state = get_text(row, "state", "");
    if (!row)
        return "\nRUX";
    if (text_equal(state, "erased"))
        return "RUX";

    return text_equal(state, "active") ? "UX" : "R";
}

static const char *idle_series_keys(const json_t *row) {
    if (!row)
        return "\navLplgK";
    if (is_tree(row))
        return "oavLplgK";

    return text_equal(get_text(row, "mode", ""), "gapless") ? "" : "avK";
}

static view current(void) {
    if (!open_tenant())
        return (view){keys_without(tenant_keys, idle_tenant_keys(table_selected(&tenants))),
                      &tenants};

    return (view){keys_without(series_keys, idle_series_keys(table_selected(&series))), &series};
}

static void add_closing(buffer *out, const json_t *row) {
    static source closings;
    json_auto_t *request = json_pack("{ss sO ss}", "op", "closings", "type",
                                     json_object_get(row, "type"), "scope", open_tenant());
    source_follow(&closings, json_incref(request));

    const json_t *rows = json_object_get(closings.reply, "rows");
    for (size_t i = 0; i < json_array_size(rows) && json_equal(request, closings.answered); i++) {
        const json_t *closed = json_array_get(rows, i);
        buffer_printf(out, "   closed before %s%s", get_text(closed, "before", ""),
                      get_text(closed, "scope", NULL) ? "" : " for all");
    }
}

static void draw_tenant(area box) {
    SCOPED_BUFFER title = {0};
    buffer_printf(&title, "%s: %s", open_tenant(), get_text(series.data.reply, "state", ""));
    const json_t *row = table_selected(&series);
    if (row && !is_tree(row))
        add_closing(&title, row);
    if (json_object_get(row, "changes_on"))
        buffer_printf(&title, "   from %s: %s", get_text(row, "changes_on", ""),
                      get_text(row, "next_format", ""));
    draw_text(box.top, 1, box.width - 1, STYLE_STRONG, title.data);

    table_refresh(&ranges);
    int room = box.height - 1;
    int upper = room;
    if (table_count(&ranges) > 0)
        upper = clamp(table_count(&series) + TABLE_FRAME, TABLE_FRAME + 2, room - RANGE_LINES);

    table_draw(&series, (area){box.top + 1, 0, upper, box.width}, true);
    if (upper < room)
        table_draw(&ranges, (area){box.top + 1 + upper, 0, room - upper, box.width}, false);
}

static void draw(area box) {
    if (!open_tenant())
        table_draw(&tenants, box, true);
    else
        draw_tenant(box);
}

const screen tenants_screen = {"Tenants", draw, .current = current};
