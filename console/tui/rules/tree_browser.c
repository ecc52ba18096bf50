#include "console/tui/rules/tree_browser.h"

#include <sys/param.h>

#include "common/model/codes/code_text.h"
#include "console/tui/rules/outline.h"

enum { COUNTS_WIDTH = 22 };

static outline tree;
static rule grades;
static json_t *found; /* a search's lines, while they are shown */

static char selected[PKSEED_VALUE_SIZE + 16]; /* the `code` of a line */
static char awaited[PKSEED_VALUE_SIZE];       /* is to be selected once it has a line */
static int position, scroll_by, height;

static const json_t *shown_lines(void) {
    return found ? found : tree.lines;
}

static int count_lines(void) {
    return (int)json_array_size(shown_lines());
}

static const json_t *selected_line(void) {
    return json_array_get(shown_lines(), (size_t)position);
}

static bool is_at_last_level(const json_t *line) {
    return get_number(line, "level", 0) + 1 == grades.levels;
}

const char *browser_selected_code(void) {
    return get_text(json_object_get(selected_line(), "row"), "code", NULL);
}

const char *browser_selected_label(void) {
    return get_text(json_object_get(selected_line(), "row"), "label", NULL);
}

const char *browser_selected_parent(void) {
    return get_text(selected_line(), "parent", "");
}

const rule *browser_rule(void) {
    return &grades;
}

json_t *browser_type_and_scope(void) {
    return tree.base;
}

json_t *browser_request(const char *op, json_t *fields) {
    return outline_request(&tree, op, fields);
}

void browser_refresh(void) {
    outline_refresh(&tree);
}

bool browser_shows_found(void) {
    return found != NULL;
}

void browser_end_search(void) {
    json_decref(found);
    found = NULL;
}

void browser_show_found(const json_t *rows) {
    browser_end_search();
    found = json_array();
    position = 0;

    json_t *row;
    size_t index;
    json_array_foreach (rows, index, row) {
        json_t *line = json_pack("{sO sO sO}", "code", json_object_get(row, "code"), "row", row,
                                 "parent", json_object_get(row, "parent"));
        json_array_append_new(found, line);
    }
}

void browser_show_scope(const char *type, const char *scope) {
    outline_open(&tree, json_pack("{ss ss*}", "type", type, "scope", scope));
    browser_end_search();

    selected[0] = '\0';
    awaited[0] = '\0';
    position = 0;
}

bool browser_open(const json_t *rule_row) {
    fault ignored;
    if (!rule_from_json(rule_row, &grades, &ignored))
        return false;

    browser_show_scope(get_text(rule_row, "type", ""), NULL);
    return true;
}

static void unfold_ancestors(const char *printed) {
    grade_code code;
    fault ignored;
    if (!code_read(&grades, printed, &code, &ignored))
        return;

    for (int depth = 1; depth < code.depth; depth++) {
        grade_code ancestor = code_ancestor(&grades, &code, depth);
        char text[PKSEED_VALUE_SIZE];
        code_print(&grades, &ancestor, text);

        outline_set_unfolded(&tree, text, true);
    }
}

void browser_reveal(const char *printed) {
    text_copy(awaited, sizeof awaited, printed);
    unfold_ancestors(awaited);

    browser_end_search(); /* last, since `printed` may be of its lines */
}

void browser_move(int key) {
    position = list_move(position, count_lines(), height, key);

    text_copy(selected, sizeof selected, get_text(selected_line(), "code", ""));
    awaited[0] = '\0';
}

void browser_unfold(int key) {
    const json_t *line = selected_line();
    const char *code = browser_selected_code();

    if (found && code) {
        browser_reveal(code);
    } else if (line && !code) {
        outline_fetch_more(&tree, browser_selected_parent());
    } else if (is_at_last_level(line)) {
        notice_show(STYLE_WARNING, "These codes are at the last level.");
    } else if (code) {
        bool folds_again = key == KEY_RETURN && outline_is_unfolded(&tree, code);
        outline_set_unfolded(&tree, code, !folds_again);
    }
}

void browser_fold(int key) {
    (void)key;
    const char *code = browser_selected_code();
    const char *parent = browser_selected_parent();

    if (code && outline_is_unfolded(&tree, code))
        outline_set_unfolded(&tree, code, false);
    else if (*parent)
        text_copy(awaited, sizeof awaited, parent);
}

static void follow_selection(void) {
    const json_t *line;
    size_t index;

    json_array_foreach (tree.lines, index, line) {
        const char *code = get_text(line, "code", "");
        if (text_equal(code, awaited)) {
            text_copy(selected, sizeof selected, awaited);
            awaited[0] = '\0';
        }

        if (text_equal(code, selected))
            position = (int)index;
    }
}

static char fold_mark(const json_t *line) {
    if (get_number(json_object_get(line, "row"), "children", 0) == 0)
        return ' ';

    return outline_is_unfolded(&tree, get_text(line, "code", "")) ? '-' : '+';
}

static void add_code_and_label(buffer *out, const json_t *line) {
    const json_t *row = json_object_get(line, "row");
    if (!row) {
        buffer_add_text(out, "more...  ");
        return;
    }

    const char *unlabelled = "";
    if (get_flag(row, "implied"))
        unlabelled = "(not listed itself)";

    buffer_printf(out, "%s  %s", get_text(line, "code", ""), get_text(row, "label", unlabelled));
}

static void draw_line(int y, int width, const json_t *line, bool chosen) {
    const json_t *row = json_object_get(line, "row");
    char pointer = ' ';
    style look = STYLE_PLAIN;
    if (chosen) {
        pointer = '>';
        look = STYLE_SELECTED;
    } else if (!row || get_flag(row, "implied")) {
        look = STYLE_FAINT;
    }

    SCOPED_BUFFER name = {0};
    int indent = 2 * (int)get_number(line, "level", 0);
    buffer_printf(&name, "%c%*s%c ", pointer, indent, "", fold_mark(line));
    add_code_and_label(&name, line);
    draw_cell(y, 0, width - COUNTS_WIDTH, look, name.data, false);

    SCOPED_BUFFER counts = {0};
    if (json_object_get(row, "children") && !is_at_last_level(line))
        buffer_printf(&counts, "%jd %10jd ", get_number(row, "children", 0),
                      get_number(row, "children_left", 0));
    draw_cell(y, width - COUNTS_WIDTH, COUNTS_WIDTH, look, buffer_text(&counts), true);
}

/* `top` has the codes of the first level, once they have been fetched. */
static void draw_header(area box, const json_t *top) {
    SCOPED_BUFFER title = {0};
    buffer_add_text(&title, get_text(tree.base, "type", ""));

    const char *scope = get_text(tree.base, "scope", NULL);
    if (scope)
        buffer_printf(&title, ", scope %s", scope);

    int x = 1 + draw_text(box.top, 1, box.width - 32, STYLE_STRONG, title.data);
    draw_format(box.top, x, box.width - x, STYLE_FAINT, "   %s, room for %jd at the top",
                text_counted(grades.levels, "level").text, get_number(top, "children_left", 0));

    int split = box.width - COUNTS_WIDTH;
    draw_cell(box.top + 1, 0, split, STYLE_HEADING, found ? "   FOUND" : "   CODE", false);
    draw_cell(box.top + 1, split, COUNTS_WIDTH, STYLE_HEADING, "CHILDREN   ROOM FOR ", true);
}

static const char *reason_for_no_lines(void) {
    if (found)
        return "Nothing was found. Esc goes back.";

    return "No codes here yet. Press n to issue the first.";
}

void browser_draw(area box) {
    outline_update(&tree);
    if (!found)
        follow_selection();

    height = box.height - 2;
    position = clamp(position, 0, count_lines() - 1);
    scroll_by = list_scroll(scroll_by, position, height);

    const json_t *top = json_object_get(tree.children, "");
    draw_header(box, top);

    int end = MIN(scroll_by + height, count_lines());
    for (int i = scroll_by; i < end; i++) {
        const json_t *line = json_array_get(shown_lines(), (size_t)i);
        draw_line(box.top + 2 + i - scroll_by, box.width, line, i == position);
    }

    const fault *problem = &tree.data.problem;
    if (problem->status)
        draw_cell(box.top + box.height - 1, 0, box.width, STYLE_BAD, problem->message, false);
    else if (top && count_lines() == 0)
        draw_text(box.top + 3, 1, box.width - 1, STYLE_PLAIN, reason_for_no_lines());
}
