/* Find: what a number, key, code, label or snowflake ID is, and whose. It asks about each type in
 * turn. */
#include "console/tui/screens/screen_list.h"

#include "console/tui/rules/serial_forms.h"

#include <string.h>

enum { FOUND_OF_EACH = 100 };

static struct {
    buffer text;
    json_t *waiting; /* requests */
    json_t *rows;
    source asking;
    bool is_outdated; /* the request under way is of an earlier search */
    fault problem;
} search;

static const column columns[] = {
    {"FOUND", -3, false, "value", NULL, "value"},
    {"TYPE", -2, false, "type", NULL, "type"},
    {"TENANT", -2, false, "scope", NULL, "scope"},
    {"KEY OR LABEL", -3, false, "key", NULL, NULL},
    {"DATE", 10, false, "date", NULL, "date"},
    {"STATE", 7, false, "state", NULL, NULL},
    {0},
};

static table found = {NULL, "place", columns, .is_local = true};

static void ask(const char *op, json_t *TAKEN fields) {
    json_object_set_new(fields, "op", json_string(op));
    json_array_append_new(search.waiting, fields);
}

void find_start(const char *text) {
    buffer_cut(&search.text, 0);
    buffer_add_text(&search.text, text);
    json_decref(search.waiting);
    json_decref(search.rows);
    search.waiting = json_array();
    search.rows = json_array();
    search.is_outdated = search.asking.asking;
    search.problem.status = PKSEED_OK;

    table_retarget(&found, NULL);
    table_set_rows(&found, search.rows);
    if (!*text)
        return;

    ask("serials", json_pack("{si sb}", "limit", PAGE_MAX, "all", true));
    ask("rules", json_pack("{si sb}", "limit", PAGE_MAX, "all", true));
    ask("scopes", json_pack("{ss si}", "filter", text, "limit", FOUND_OF_EACH));

    /* A shorter one would be from the first hours of its layout. */
    enum { FEWEST_ID_DIGITS = 12 };
    if (strlen(text) >= FEWEST_ID_DIGITS && !text[strspn(text, "0123456789")])
        ask("layouts", json_object());
}

static void ask_serial_type(const json_t *row) {
    const char *type = get_text(row, "type", "");
    if (text_equal(get_text(row, "mode", ""), "cached"))
        return;

    ask("serial.lookup", json_pack("{ss ss}", "type", type, "value", search.text.data));
    ask("serial.lookup", json_pack("{ss ss}", "type", type, "key", search.text.data));
}

static void ask_tree(const json_t *row) {
    if (!get_flag(row, "register"))
        return;

    ask("code.find", json_pack("{ss ss sb si}", "type", get_text(row, "type", ""), "text",
                               search.text.data, "all_scopes", true, "limit", FOUND_OF_EACH));
}

static void add_row(const json_t *request, const json_t *fields, json_t *TAKEN shown) {
    json_t *row = json_pack("{sO* sO*}", "type", json_object_get(request, "type"), "scope",
                            json_object_get(request, "scope"));
    json_object_update(row, (json_t *)fields);
    json_object_update_new(row, shown);
    json_object_set_new(row, "place", json_integer((json_int_t)json_array_size(search.rows)));
    json_array_append_new(search.rows, row);
}

static void take_row(const json_t *request, operation_id op, const json_t *row) {
    if (op == OP_SERIALS)
        ask_serial_type(row);
    else if (op == OP_RULES)
        ask_tree(row);
    else if (op == OP_LAYOUTS)
        ask("decode",
            json_pack("{ss ss}", "layout", get_text(row, "layout", ""), "id", search.text.data));
    else if (op == OP_SERIAL_LOOKUP)
        add_row(request, row, json_pack("{ss}", "is", "serial"));
    else if (op == OP_SCOPES)
        add_row(request, row,
                json_pack("{ss sO ss}", "is", "tenant", "value", json_object_get(row, "scope"),
                          "type", "a tenant"));
    else if (op == OP_CODE_FIND)
        add_row(request, row,
                json_pack("{ss sO sO? ss}", "is", "code", "value", json_object_get(row, "code"),
                          "key", json_object_get(row, "label"), "state",
                          get_flag(row, "retired") ? "retired" : "code"));
    else
        add_row(request, row,
                json_pack("{ss ss sO so so ss}", "is", "snowflake ID", "value", search.text.data,
                          "type", json_object_get(request, "layout"), "key",
                          json_sprintf("node %jd", get_number(row, "node", 0)), "date",
                          json_sprintf("%.10s", get_text(row, "time", "")), "state", "an ID"));
}

/* A type that does not have it, or cannot print it, says so, and that is no trouble. */
static void take_reply(const source *answer) {
    pkseed_status status = answer->problem.status;
    if (status_allows_retry(status) || status >= PKSEED_UNREACHABLE || status == PKSEED_FORBIDDEN)
        search.problem = answer->problem;
    if (status != PKSEED_OK)
        return;

    operation_id op = operation_find(get_text(answer->asked, "op", ""));
    const json_t *rows = json_object_get(answer->reply, "rows");
    if (!rows)
        take_row(answer->asked, op, answer->reply);
    for (size_t i = 0; i < json_array_size(rows); i++)
        take_row(answer->asked, op, json_array_get(rows, i));

    if ((op == OP_SERIALS || op == OP_RULES) && get_flag(answer->reply, "more")) {
        json_t *next = json_copy(answer->asked);
        json_object_set_new(next, "offset", json_integer(get_number(next, "offset", 0) + PAGE_MAX));
        json_array_append_new(search.waiting, next);
    }
}

static void advance(void) {
    if (source_collect(&search.asking)) {
        if (!search.is_outdated)
            take_reply(&search.asking);
        search.is_outdated = false;
    }

    if (!search.asking.asking && json_array_size(search.waiting) > 0) {
        source_send(&search.asking, json_incref(json_array_get(search.waiting, 0)));
        json_array_remove(search.waiting, 0);
    }
}

static void show_row(int key) {
    (void)key;
    json_auto_t *row = json_copy((json_t *)table_selected(&found));
    json_object_del(row, "place");
    popup_show_details(row);
}

static void act(int key) {
    serial_form_open(key, table_fields(&found));
}

static const binding keys[] = {
    {{KEY_RETURN}, "Enter", "Details", "show all that is known of it", show_row, false},
    {{'v'}, "v", "Void", "mark this number as void", act, true},
    {{'u'}, "u", "Unvoid", "give it back to its key", act, true},
    END_OF_KEYS,
};

static view current(void) {
    const json_t *row = table_selected(&found);
    const char *hidden = row ? "vu" : "\nvu";
    if (text_equal(get_text(row, "is", ""), "serial"))
        hidden = text_equal(get_text(row, "state", ""), "void") ? "v" : "u";

    return (view){keys_without(keys, hidden), &found};
}

static void draw(area box) {
    advance();

    const char *text = buffer_text(&search.text);
    found.empty =
        "Nothing has that. Numbers are on record only if they were issued with a key, and codes "
        "only in a tree with a register.";
    if (!*text)
        found.empty =
            "Type :find and an invoice number, a key, a code, a label, a tenant or a snowflake ID.";
    else if (search.asking.asking)
        found.empty = "";

    if (search.problem.status)
        draw_format(box.top, 1, box.width - 1, STYLE_BAD, "Not all was searched: %s",
                    search.problem.message);
    else if (*text)
        draw_format(box.top, 1, box.width - 1, STYLE_STRONG, "%s: %zu found%s", text,
                    json_array_size(search.rows), search.asking.asking ? " so far" : "");

    table_draw(&found, (area){box.top + 1, 0, box.height - 1, box.width}, true);
}

const screen find_screen = {"Find", draw, .current = current};
