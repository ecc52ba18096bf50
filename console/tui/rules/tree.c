#include "console/tui/rules/tree.h"

#include <sys/param.h>

#include "common/model/code_text.h"
#include "console/tui/rules/outline.h"

static outline tree;
static rule grades;
static bool is_open;
static char selected[PKSEED_VALUE_SIZE + 16],
    awaited[PKSEED_VALUE_SIZE]; /* the latter has no line yet */
static int position, scroll_by, height;
static json_t *found; /* a search's lines, while they are shown */

static const json_t *lines(void) {
    return found ? found : tree.lines;
}

static const json_t *selected_line(void) {
    return json_array_get(lines(), (size_t)position);
}

static const char *selected_code(void) {
    return get_text(json_object_get(selected_line(), "row"), "code", NULL);
}

static void end_search(void) {
    json_decref(found);
    found = NULL;
}

static void show_scope(const char *type, const char *scope) {
    outline_open(&tree, json_pack("{ss ss*}", "type", type, "scope", scope));
    end_search();
    selected[0] = awaited[0] = '\0';
    position = 0;
}

void tree_open(const json_t *rule_row) {
    fault why;
    if ((is_open = rule_row && rule_from_json(rule_row, &grades, &why)))
        show_scope(get_text(rule_row, "type", ""), NULL);
}

bool tree_is_open(void) {
    return is_open;
}

static void reveal(const char *printed) {
    grade_code code;
    fault why;
    text_copy(awaited, sizeof awaited, printed);
    for (int depth = 1; code_read(&grades, awaited, &code, &why) && depth < code.depth; depth++) {
        char text[PKSEED_VALUE_SIZE];
        grade_code ancestor = code_ancestor(&grades, &code, depth);
        code_print(&grades, &ancestor, text);
        outline_set_unfolded(&tree, text, true);
    }
    end_search();
}

static void changed(const json_t *request, const json_t *reply) {
    const char *issued = json_string_value(json_array_get(json_object_get(reply, "ids"), 0));
    const char *moved = get_text(json_array_get(json_object_get(reply, "map"), 0), "to", NULL);
    (void)request;
    outline_refresh(&tree);
    end_search();
    if (!issued && !moved)
        return;

    reveal(issued ? issued : moved);
    app_notify(STYLE_GOOD, issued ? "Issued %s." : "Moved to %s. Apply the map to your own tables.",
               awaited);
}

static void unfold(int key) {
    const char *code = selected_code();
    if (found && code)
        reveal(code);
    else if (selected_line() && !code)
        outline_fetch_more(&tree, get_text(selected_line(), "parent", ""));
    else if (get_number(selected_line(), "level", 0) + 1 == grades.levels)
        app_notify(STYLE_WARNING, "These codes are at the last level.");
    else if (code)
        outline_set_unfolded(&tree, code, key != KEY_RETURN || !outline_is_unfolded(&tree, code));
}

static void fold(int key) {
    const char *code = selected_code(), *parent = get_text(selected_line(), "parent", "");
    (void)key;
    if (code && outline_is_unfolded(&tree, code))
        outline_set_unfolded(&tree, code, false);
    else if (*parent)
        text_copy(awaited, sizeof awaited, parent);
}

static void leave(int key) {
    (void)key;
    is_open = found != NULL;
    end_search();
}

static void move_by(int key) {
    position = list_move(position, (int)json_array_size(lines()), height, key);
    text_copy(selected, sizeof selected, get_text(selected_line(), "code", ""));
    awaited[0] = '\0';
}

static void open_with(form *dialog, json_t *TAKEN hidden, json_t *TAKEN values) {
    json_object_update(hidden, tree.base);
    json_decref(dialog->hidden);
    dialog->hidden = hidden;
    form_fill(dialog, values);
    json_decref(values);
    app_open_form(dialog);
}

static void issue(int key) {
    static form labelled = {"Add a code", OP_CODE, {"label"}, .done = changed};
    const char *under = key == 'n' ? get_text(selected_line(), "parent", "") : selected_code();
    if (under && grades.registered)
        open_with(&labelled, json_pack("{ss}", "parent", under), NULL);
    else if (under)
        app_send(outline_request(&tree, "code", json_pack("{ss}", "parent", under)), changed);
}

static void warn_claim(const json_t *request, buffer *out) {
    buffer_add_text(out, "Claim ");
    value_add(out, json_object_get(request, "code"));
    buffer_add_text(out, grades.registered ? "?"
                                           : "? Unless it is above its level's max, the free codes "
                                             "below it are skipped for good.");
}

static void claim(int key) {
    static form dialog = {
        "Claim a code", OP_CODE_CLAIM, {"code"}, .warn = warn_claim, .done = changed};
    (void)key;
    dialog.names[1] = grades.registered ? "label" : NULL;
    open_with(&dialog, json_object(),
              json_pack("{ss}", "code", get_text(selected_line(), "parent", "")));
}

static void warn_retire(const json_t *request, buffer *out) {
    value_add(out, json_object_get(request, "code"));
    buffer_add_text(out,
                    " and all under it will be hidden, and take no children. U brings it back.");
}

static json_t *planned_map;

static void warn_move(const json_t *request, buffer *out) {
    size_t count = json_array_size(planned_map);
    (void)request;
    buffer_printf(out, "%zu codes are retired for good, and get new ones:\n", count);
    for (size_t i = 0; i < MIN(count, 12); i++) {
        value_add(out, json_object_get(json_array_get(planned_map, i), "from"));
        buffer_add_text(out, " -> ");
        value_add(out, json_object_get(json_array_get(planned_map, i), "to"));
        buffer_add_text(out, "\n");
    }
    buffer_add_text(out, count > 12 ? "and more. 'pkseed move' prints the whole map." : "");
}

static void confirm_move(const json_t *request, const json_t *reply) {
    static form dialog = {"Move", OP_CODE_MOVE, {"parent"}, .warn = warn_move, .done = changed};
    json_decref(planned_map);
    planned_map = json_incref(json_object_get(reply, "map"));
    open_with(&dialog, json_pack("{ss}", "code", get_text(request, "code", "")),
              json_deep_copy(request));
    dialog.confirming = true;
    dialog.confirmed = false;
}

static void edit(int key) {
    static form renaming = {"Rename", OP_CODE_LABEL, {"label"}, .done = changed};
    static form moving = {"Move under another parent; the map is shown first",
                          OP_CODE_MOVE,
                          {"parent"},
                          .done = confirm_move};
    static form retiring = {
        "Retire", OP_CODE_RETIRE, {"code"}, .warn = warn_retire, .done = changed};
    static form restoring = {"Restore a retired code", OP_CODE_RESTORE, {"code"}, .done = changed};

    const char *code = selected_code(),
               *label = get_text(json_object_get(selected_line(), "row"), "label", NULL);
    if (key == 'U')
        open_with(&restoring, json_object(), NULL);
    else if (code && key == 'e')
        open_with(&renaming, json_pack("{ss}", "code", code), json_pack("{ss*}", "label", label));
    else if (code && key == 'm')
        open_with(&moving, json_pack("{ss sb}", "code", code, "dry_run", true), NULL);
    else if (code && key == 'R')
        open_with(&retiring, json_object(), json_pack("{ss}", "code", code));
    else if (code)
        app_send(outline_request(&tree, "code.explain", json_pack("{ss}", "code", code)),
                 app_show_reply);
}

static void show_found(const json_t *request, const json_t *reply) {
    json_t *row;
    size_t index;
    (void)request;
    end_search();
    found = json_array();
    json_array_foreach (json_object_get(reply, "rows"), index, row) {
        json_array_append_new(found,
                              json_pack("{sO sO sO}", "code", json_object_get(row, "code"), "row",
                                        row, "parent", json_object_get(row, "parent")));
    }

    position = 0;
    app_notify(STYLE_GOOD, "%s%zu found. Enter shows one in the tree.",
               get_flag(reply, "more") ? "The first " : "", json_array_size(found));
}

static void take_scope(const json_t *request) {
    show_scope(get_text(request, "type", ""), get_text(request, "scope", NULL));
}

static void look(int key) {
    static form searching = {"Find a label or code", OP_CODE_FIND, {"text"}, .done = show_found};
    static form scoping = {
        "Show another scope's tree", OP_CODE_CHILDREN, {"scope"}, .submit = take_scope};
    if (key == 'g')
        outline_refresh(&tree);
    else
        open_with(key == '/' ? &searching : &scoping, json_object(), NULL);
    json_object_del(scoping.hidden, "scope");
}

// clang-format off
static const binding keys[] = {
    {{KEY_RETURN, SPECIAL(KEY_RIGHT)}, "Enter", "Unfold", "unfold the selected code, or fold it again", unfold, false},
    {{SPECIAL(KEY_LEFT)}, "Left", NULL, "fold it, or go to its parent", fold, false},
    {{'/'}, "/", "Find", "find codes by label or code", look, false},
    {{'c'}, "c", "Child", "add a child of the selected code", issue, true},
    {{'n'}, "n", "New", "add a code beside the selected one", issue, true},
    {{'e'}, "e", "Rename", "change its label", edit, true},
    {{'m'}, "m", "Move", "move it and its subtree, after seeing the map", edit, true},
    {{'R'}, "R", NULL, "retire it and its subtree", edit, true},
    {{'U'}, "U", NULL, "restore a retired code", edit, true},
    {{'C'}, "C", NULL, "claim one particular code", claim, true},
    {{'x'}, "x", NULL, "explain its level, ancestors and room", edit, false},
    {{'S'}, "S", NULL, "show another scope's tree", look, false},
    {{'g'}, "g", NULL, "get what others have changed", look, false},
    {{KEY_ESCAPE}, "Esc", NULL, "leave the search, or the tree", leave, false},
    LIST_KEYS(move_by),
    {{0}, NULL, NULL, NULL, NULL, false},
};
// clang-format on

/* The selection follows its code. */
static void settle_position(void) {
    const json_t *line;
    size_t index;
    json_array_foreach (found ? NULL : tree.lines, index, line) {
        const char *code = get_text(line, "code", "");
        if (text_equal(code, awaited)) {
            text_copy(selected, sizeof selected, awaited);
            awaited[0] = '\0';
        }
        position = text_equal(code, selected) ? (int)index : position;
    }

    position = MAX(MIN(position, (int)json_array_size(lines()) - 1), 0);
    scroll_by = MAX(MIN(scroll_by, position), position - height + 1);
}

static void draw_line(int y, int width, const json_t *line, bool chosen) {
    const json_t *row = json_object_get(line, "row");
    const char *code = get_text(line, "code", "");
    bool last_level = get_number(line, "level", 0) + 1 == grades.levels;
    style look = chosen                             ? STYLE_SELECTED
                 : !row || get_flag(row, "implied") ? STYLE_FAINT
                                                    : STYLE_PLAIN;

    SCOPED_BUFFER text = {0};
    buffer_printf(&text, "%c%*s%s ", chosen ? '>' : ' ', 2 * (int)get_number(line, "level", 0), "",
                  !get_number(row, "children", 0)    ? " "
                  : outline_is_unfolded(&tree, code) ? "-"
                                                     : "+");
    buffer_printf(&text, "%s  %s", row ? code : "more...",
                  get_text(row, "label", get_flag(row, "implied") ? "(not listed itself)" : ""));
    draw_cell(y, 0, width - 22, look, text.data, false);

    buffer_cut(&text, 0);
    if (json_object_get(row, "children") && !last_level)
        buffer_printf(&text, "%jd %10jd ", get_number(row, "children", 0),
                      get_number(row, "children_left", 0));
    draw_cell(y, width - 22, 22, look, buffer_text(&text), true);
}

static void draw(area box) {
    height = box.height - 2;
    outline_update(&tree);
    settle_position();

    const json_t *top = json_object_get(tree.families, "");
    const char *scope = get_text(tree.base, "scope", NULL);
    int x = 1 + draw_format(box.top, 1, box.width - 32, STYLE_STRONG, "%s%s%s",
                            get_text(tree.base, "type", ""), scope ? ", scope " : "",
                            scope ? scope : "");
    draw_format(box.top, x, box.width - x, STYLE_FAINT, "   %d levels, room for %jd at the top",
                grades.levels, get_number(top, "children_left", 0));
    draw_cell(box.top + 1, 0, box.width - 22, STYLE_HEADING, found ? "   FOUND" : "   CODE", false);
    draw_cell(box.top + 1, box.width - 22, 22, STYLE_HEADING, "CHILDREN   ROOM FOR ", true);

    for (int i = scroll_by; i < scroll_by + height && i < (int)json_array_size(lines()); i++)
        draw_line(box.top + 2 + i - scroll_by, box.width, json_array_get(lines(), (size_t)i),
                  i == position);
    if (tree.data.problem.status)
        draw_cell(box.top + box.height - 1, 0, box.width, STYLE_BAD, tree.data.problem.message,
                  false);
    else if (top && json_array_size(lines()) == 0)
        draw_text(box.top + 3, 1, box.width - 1, STYLE_PLAIN,
                  found ? "Nothing was found. Esc goes back."
                        : "No codes here yet. Press n to issue the first.");
}

const screen tree_view = {"Tree", draw, {keys, NULL}, NULL};
