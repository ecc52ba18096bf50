#include "console/tui/rules/tree.h"

#include "console/tui/rules/tree_actions.h"
#include "console/tui/rules/tree_browser.h"

static bool is_open;

void tree_open(const json_t *rule_row) {
    if (rule_row)
        is_open = browser_open(rule_row);
}

void tree_close(void) {
    is_open = false;
}

bool tree_is_open(void) {
    return is_open;
}

static void leave(int key) {
    (void)key;

    if (browser_shows_found())
        browser_end_search();
    else
        is_open = false;
}

static void refresh_tree(int key) {
    (void)key;
    browser_refresh();
}

// clang-format off
static const binding keys[] = {
    {{KEY_RETURN, SPECIAL(KEY_RIGHT)}, "Enter", "Unfold", "unfold the selected code, or fold it again", browser_unfold, false},
    {{SPECIAL(KEY_LEFT)}, "Left", NULL, "fold it, or go to its parent", browser_fold, false},
    {{'/'}, "/", "Find", "find codes by label or code", tree_find, false},
    {{'c'}, "c", "Child", "add a child of the selected code", tree_add_child, true},
    {{'n'}, "n", "New", "add a code beside the selected one", tree_add_sibling, true},
    {{'e'}, "e", "Rename", "change its label", tree_rename, true},
    {{'m'}, "m", "Move", "move it and its subtree, after seeing the map", tree_move, true},
    {{'R'}, "R", NULL, "retire it and its subtree", tree_retire, true},
    {{'U'}, "U", NULL, "restore a retired code", tree_restore, true},
    {{'C'}, "C", NULL, "claim one particular code", tree_claim, true},
    {{'x'}, "x", NULL, "explain its level, ancestors and room", tree_explain, false},
    {{'S'}, "S", NULL, "show another scope's tree", tree_choose_scope, false},
    {{'g'}, "g", NULL, "get what others have changed", refresh_tree, false},
    {{KEY_ESCAPE}, "Esc", "Back", "leave the search, or the tree", leave, false},
    LIST_KEYS(browser_move),
    END_OF_KEYS,
};
// clang-format on

static view current(void) {
    bool has_register = browser_rule()->registered;
    if (!browser_selected_code())
        return (view){keys_without(keys, has_register ? "cemx" : "/cemRUx"), NULL};
    if (!has_register)
        return (view){keys_without(keys, "/emRU"), NULL};

    return (view){keys, NULL};
}

const screen tree_view = {"Tree", browser_draw, .current = current};
