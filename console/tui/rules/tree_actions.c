#include "console/tui/rules/tree_actions.h"

#include <sys/param.h>

#include "console/tui/rules/tree_browser.h"

enum { MOVES_SHOWN = 12 };

static json_t *planned_moves; /* of {from, to}, as the dry run gave them */

static void show_change(const json_t *request, const json_t *reply) {
    (void)request;
    browser_refresh();
    browser_end_search();

    const char *issued = json_string_value(json_array_get(json_object_get(reply, "ids"), 0));
    const char *moved = get_text(json_array_get(json_object_get(reply, "map"), 0), "to", NULL);

    if (issued) {
        browser_reveal(issued);
        notice_show(STYLE_GOOD, "Issued %s.", issued);
    } else if (moved) {
        browser_reveal(moved);
        notice_show(STYLE_GOOD, "Moved to %s. Apply the map to your own tables.", moved);
    }
}

/* `hidden` is sent along with the tree's type and scope. `values` may be NULL. */
static void open_form(form *dialog, json_t *TAKEN hidden, json_t *TAKEN values) {
    json_object_update(hidden, browser_type_and_scope());
    json_decref(dialog->hidden);
    dialog->hidden = hidden;

    form_fill(dialog, values);
    json_decref(values);

    action_open_form(dialog);
}

static json_t *code_field(const char *code) {
    return json_pack("{ss}", "code", code);
}

static void add_under(const char *parent) {
    static form dialog = {"Add a code", OP_CODE, {"label"}, .done = show_change};
    json_t *fields = json_pack("{ss}", "parent", parent);

    if (browser_rule()->registered)
        open_form(&dialog, fields, NULL);
    else
        action_send(browser_request("code", fields), show_change);
}

void tree_add_child(int key) {
    (void)key;
    const char *code = browser_selected_code();

    if (code)
        add_under(code);
}

void tree_add_sibling(int key) {
    (void)key;
    add_under(browser_selected_parent());
}

static void warn_claim(const json_t *request, buffer *out) {
    buffer_add_text(out, "Claim ");
    value_add(out, json_object_get(request, "code"));
    buffer_add_text(out, "?");

    if (!browser_rule()->registered)
        buffer_add_text(out, " Unless it is above its level's max, the free codes below it are "
                             "skipped for good.");
}

void tree_claim(int key) {
    static form dialog = {
        "Claim a code", OP_CODE_CLAIM, {"code"}, .warn = warn_claim, .done = show_change};
    (void)key;

    dialog.names[1] = browser_rule()->registered ? "label" : NULL;
    open_form(&dialog, json_object(), code_field(browser_selected_parent()));
}

void tree_rename(int key) {
    static form dialog = {"Rename", OP_CODE_LABEL, {"label"}, .done = show_change};
    (void)key;

    const char *code = browser_selected_code();
    if (code)
        open_form(&dialog, code_field(code), json_pack("{ss*}", "label", browser_selected_label()));
}

static void warn_move(const json_t *request, buffer *out) {
    (void)request;
    size_t count = json_array_size(planned_moves);
    buffer_printf(out, "%s will be retired for good, and replaced:\n",
                  text_counted((int64_t)count, "code").text);

    for (size_t i = 0; i < MIN(count, MOVES_SHOWN); i++) {
        const json_t *planned = json_array_get(planned_moves, i);
        value_add(out, json_object_get(planned, "from"));
        buffer_add_text(out, " -> ");
        value_add(out, json_object_get(planned, "to"));
        buffer_add_text(out, "\n");
    }

    if (count > MOVES_SHOWN)
        buffer_add_text(out, "and more. 'pkseed move' prints the whole map.");
}

/* After the dry run: the same request for real, straight to its confirmation. */
static void confirm_move(const json_t *request, const json_t *reply) {
    static form dialog = {"Move", OP_CODE_MOVE, {"parent"}, .warn = warn_move, .done = show_change};

    json_decref(planned_moves);
    planned_moves = json_incref(json_object_get(reply, "map"));

    open_form(&dialog, code_field(get_text(request, "code", "")), json_deep_copy(request));
    form_ask_to_confirm(&dialog);
}

void tree_move(int key) {
    static form dialog = {"Move under another parent; the map is shown first",
                          OP_CODE_MOVE,
                          {"parent"},
                          .done = confirm_move};
    (void)key;

    const char *code = browser_selected_code();
    if (code)
        open_form(&dialog, json_pack("{ss sb}", "code", code, "dry_run", true), NULL);
}

static void warn_retire(const json_t *request, buffer *out) {
    value_add(out, json_object_get(request, "code"));
    buffer_add_text(out,
                    " and all under it will be hidden, and take no children. U brings it back.");
}

void tree_retire(int key) {
    static form dialog = {
        "Retire", OP_CODE_RETIRE, {"code"}, .warn = warn_retire, .done = show_change};
    (void)key;

    const char *code = browser_selected_code();
    if (code)
        open_form(&dialog, json_object(), code_field(code));
}

void tree_restore(int key) {
    static form dialog = {"Restore a retired code", OP_CODE_RESTORE, {"code"}, .done = show_change};
    (void)key;

    open_form(&dialog, json_object(), NULL);
}

void tree_explain(int key) {
    (void)key;
    const char *code = browser_selected_code();

    if (code)
        action_send(browser_request("code.explain", code_field(code)), popup_show_reply);
}

static void show_found(const json_t *request, const json_t *reply) {
    (void)request;
    const json_t *rows = json_object_get(reply, "rows");
    browser_show_found(rows);

    notice_show(STYLE_GOOD, "%s%zu found. Enter shows one in the tree.",
                get_flag(reply, "more") ? "The first " : "", json_array_size(rows));
}

void tree_find(int key) {
    static form dialog = {"Find a label or code", OP_CODE_FIND, {"text"}, .done = show_found};
    (void)key;

    open_form(&dialog, json_object(), NULL);
}

static void show_scope(const json_t *request) {
    browser_show_scope(get_text(request, "type", ""), get_text(request, "scope", NULL));
}

void tree_choose_scope(int key) {
    static form dialog = {
        "Show another scope's tree", OP_CODE_CHILDREN, {"scope"}, .submit = show_scope};
    (void)key;

    open_form(&dialog, json_object(), NULL);
    json_object_del(dialog.hidden, "scope"); /* so that an empty field means no scope */
}
