#include "console/screens/tree.h"

#include "common/model/rule.h"

static char type[NAME_SIZE], parent[CODE_LENGTH + 1];
static rule grades;
static int depth = -1; /* of the parent; -1 while closed */

static style write_origin(const json_t *row, const json_t *value, buffer *out) {
    (void)row;
    buffer_add_text(out, json_is_true(value) ? "by hand" : "counter");
    return STYLE_FAINT;
}

static const column columns[] = {
    {"CODE", -1, false, "code", NULL, NULL},
    {"FROM", 8, false, "by_hand", write_origin, NULL},
    {"CHILDREN", 10, true, "children", NULL, NULL},
    {"ROOM FOR", 10, true, "children_left", NULL, NULL},
    {0},
};

static table rows = {"code.children", "code", columns,
                     "No codes here yet. Press n to issue the first.", .unfiltered = true};

static void go_to(const char *code, int levels) {
    depth = levels;
    text_copy(parent, rule_length(&grades, MAX(depth, 0)) + 1, code);
    table_retarget(&rows, json_pack("{ss ss}", "type", type, "parent", parent));
}

void tree_open(const json_t *rule_row) {
    fault why;
    if (!rule_row || !rule_from_json(rule_row, &grades, &why))
        return;
    text_copy(type, sizeof type, get_text(rule_row, "type", ""));
    go_to("", 0);
}

bool tree_is_open(void) {
    return depth >= 0;
}

static const char *selected_code(void) {
    return get_text(table_selected(&rows), "code", NULL);
}

static void descend(int key) {
    (void)key;
    if (depth + 1 == grades.levels)
        app_notify(STYLE_WARNING, "These codes are at the last level.");
    else if (selected_code())
        go_to(selected_code(), depth + 1);
}

static void ascend(int key) {
    json_t *came_from = json_string(parent);
    (void)key;
    go_to(parent, depth - 1);
    rows.selected_key = came_from;
}

static void announce(const json_t *request, const json_t *reply) {
    (void)request;
    app_notify(STYLE_GOOD, "Issued %s.",
               json_string_value(json_array_get(json_object_get(reply, "ids"), 0)));
}

static void issue(int key) {
    const char *under = key == 'n' ? parent : selected_code();
    if (under)
        app_send(json_pack("{ss ss ss}", "op", "code", "type", type, "parent", under), announce);
}

static void explain(int key) {
    (void)key;
    if (selected_code())
        app_send(
            json_pack("{ss ss ss}", "op", "code.explain", "type", type, "code", selected_code()),
            app_show_reply);
}

static void warn_claim(const json_t *request, buffer *out) {
    buffer_add_text(out, "Claim ");
    value_add(out, json_object_get(request, "code"));
    buffer_add_text(
        out, "? Unless it is above its level's max, the free codes below it are skipped for good.");
}

static form claim_form = {
    "Claim a code", OP_CODE_CLAIM, {"type", "code"}, .warn = warn_claim, .done = announce};

static void claim(int key) {
    json_auto_t *values = json_pack("{ss ss}", "type", type, "code", parent);
    (void)key;
    form_fill(&claim_form, values);
    claim_form.focus = 1;
    app_open_form(&claim_form);
}

// clang-format off
static const binding keys[] = {
    {{KEY_RETURN, SPECIAL(KEY_RIGHT)}, "Enter", "Open", "show the selected code's children", descend, false},
    {{KEY_ESCAPE, SPECIAL(KEY_LEFT)}, "Esc", "Up", "go up a level, or back to the rules", ascend, false},
    {{'c'}, "c", "Child", "issue a child of the selected code", issue, true},
    {{'n'}, "n", "New", "issue a code at this level", issue, true},
    {{'C'}, "C", "Claim", "take one particular code", claim, true},
    {{'x'}, "x", "Explain", "show the selected code's level, ancestors and room", explain, false},
    {{0}, NULL, NULL, NULL, NULL, false},
};
// clang-format on

static void draw(area box) {
    SCOPED_BUFFER path = {0};
    table_draw(&rows, (area){box.top + 1, 0, box.height - 1, box.width}, true);
    buffer_add_text(&path, type);
    for (int levels = 1; levels <= depth; levels++)
        buffer_printf(&path, " > %.*s", (int)rule_length(&grades, levels), parent);
    int x = 1 + draw_text(box.top, 1, box.width - 32, STYLE_STRONG, path.data);
    draw_format(box.top, x, box.width - x, STYLE_FAINT, "   level %d of %d, room for %jd",
                depth + 1, grades.levels, get_number(rows.data.reply, "children_left", 0));
}

const screen tree_view = {"Tree", draw, {keys, &rows}, NULL};
