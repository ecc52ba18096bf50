#include "console/tui/rules/ledger.h"

#include <sys/param.h>

/* An audit may be slow, so it is asked for once and not kept fresh. */
static json_t *audits; /* of {request, reply}; the last one is shown, and Esc goes back one */
static int selected, scroll_by, height;

static const json_t *shown(const char *part) {
    return json_object_get(json_array_get(audits, json_array_size(audits) - 1), part);
}

static const json_t *shown_rows(void) {
    return json_object_get(shown("reply"), "rows");
}

/* An audit lists either scopes or numbers. */
static bool is_scope_row(const json_t *row) {
    return json_object_get(row, "whole") != NULL;
}

static void go_to_top(void) {
    selected = 0;
    scroll_by = 0;
}

static void show(const json_t *request, const json_t *reply) {
    if (!audits)
        audits = json_array();

    json_t *audit = json_pack("{so sO}", "request", json_deep_copy(request), "reply", reply);
    json_array_append_new(audits, audit);
    go_to_top();
}

void ledger_open(const json_t *request) {
    json_t *full_page = json_deep_copy(request);
    json_object_set_new(full_page, "limit", json_integer(PAGE_MAX));

    action_send(full_page, show);
}

bool ledger_is_open(void) {
    return json_array_size(audits) > 0;
}

static void go_back(int key) {
    (void)key;

    json_array_remove(audits, json_array_size(audits) - 1);
    go_to_top();
}

static void open_scope(const char *scope) {
    json_auto_t *request = json_deep_copy(shown("request"));
    json_object_set_new(request, "scope", json_string(scope));

    if (!json_object_get(request, "period") && !json_object_get(request, "from"))
        json_object_set_new(request, "from", json_string("1970-01-01"));

    ledger_open(request);
}

static void open_row(int key) {
    (void)key;
    const json_t *row = json_array_get(shown_rows(), (size_t)selected);
    const char *scope = get_text(row, "scope", "");

    if (is_scope_row(row) && *scope)
        open_scope(scope);
    else
        popup_show_details(row);
}

static void move_by(int key) {
    selected = list_move(selected, (int)json_array_size(shown_rows()), height, key);
}

// clang-format off
static const binding keys[] = {
    {{KEY_RETURN}, "Enter", "Open", "show a scope's numbers, or all of a number", open_row, false},
    {{KEY_ESCAPE}, "Esc", "Back", "go back", go_back, false},
    LIST_KEYS(move_by),
    END_OF_KEYS,
};
// clang-format on

typedef struct {
    const char *field, *title;
    int width;
} ledger_column;

static const ledger_column scope_columns[] = {
    {"scope", "SCOPE", 20},    {"whole", "WHOLE", 7},     {"issued", "ISSUED", 9},
    {"void", "VOID", 7},       {"earlier", "EARLIER", 9}, {"skipped", "SKIPPED", 9},
    {"missing", "MISSING", 9}, {"rewound", "REWOUND", 9}, {0},
};

static const ledger_column number_columns[] = {
    {"number", "NUMBER", 9}, {"value", "VALUE", 28}, {"date", "DATE", 12},
    {"state", "STATE", 9},   {"key", "KEY", 9},      {0},
};

static const ledger_column range_columns[] = {
    {"number", "NUMBER", 9},
    {"value", "VALUE", 22},
    {"date", "DATE", 12},
    {"state", "STATE", 9},
    {"reference", "REFERENCE", 14},
    {"key", "KEY", 9},
    {0},
};

/* Skipped numbers and erased scopes are told in the columns that they leave empty. */
static void add_cell(buffer *text, const json_t *row, const char *field) {
    bool is_skip = text_equal(get_text(row, "state", ""), "skipped");

    if (is_skip && text_equal(field, "value"))
        buffer_printf(text, "up to %jd", get_number(row, "last", 0));
    else if (is_skip && text_equal(field, "key"))
        value_add(text, json_object_get(row, "reason"));
    else if (get_flag(row, "erased") && text_equal(field, "issued"))
        buffer_add_text(text, "erased");
    else
        value_add(text, json_object_get(row, field));
}

static const ledger_column *columns_for(const json_t *rows) {
    if (is_scope_row(json_array_get(rows, 0)))
        return scope_columns;

    for (size_t i = 0; i < json_array_size(rows); i++) {
        if (json_object_get(json_array_get(rows, i), "reference"))
            return range_columns;
    }

    return number_columns;
}

/* With no row, the headings. The last column takes the rest of the line. */
static void draw_row(int y, int line_width, const ledger_column *columns, const json_t *row,
                     style look) {
    int x = 0;

    for (int i = 0; columns[i].field; i++) {
        SCOPED_BUFFER text = {0};
        buffer_add_text(&text, i == 0 && look == STYLE_SELECTED ? ">" : " ");
        if (row)
            add_cell(&text, row, columns[i].field);
        else
            buffer_add_text(&text, columns[i].title);

        int width = columns[i].width;
        if (!columns[i + 1].field)
            width = line_width - x;

        draw_cell(y, x, width, look, text.data, false);
        x += width;
    }
}

static void draw_verdict(area box, const json_t *reply) {
    if (get_flag(reply, "erased")) {
        draw_text(box.top, 1, box.width - 1, STYLE_WARNING, "This scope is erased");
        return;
    }

    const char *verdict = "NUMBERS ARE MISSING OR DOUBLED";
    style look = STYLE_BAD;

    if (get_flag(reply, "whole")) {
        verdict = "The series is whole";
        look = STYLE_GOOD;
    } else if (get_flag(reply, "rewound")) {
        verdict = "REWOUND, run 'pkseed recover'";
    }

    SCOPED_BUFFER skipped = {0};
    if (get_number(reply, "skipped", 0) > 0)
        buffer_printf(&skipped, ", %jd skipped", get_number(reply, "skipped", 0));

    draw_format(box.top, 1, box.width - 1, look,
                "%s: %jd issued, %jd void, %jd earlier, %jd missing%s", verdict,
                get_number(reply, "issued", 0), get_number(reply, "void", 0),
                get_number(reply, "earlier", 0), get_number(reply, "missing", 0),
                skipped.length ? skipped.data : "");
}

static style look_of(const json_t *row, int index) {
    if (index == selected)
        return STYLE_SELECTED;
    if (get_flag(row, "whole") || text_equal(get_text(row, "state", ""), "issued"))
        return STYLE_PLAIN;

    return STYLE_WARNING;
}

static void draw(area box) {
    const json_t *rows = shown_rows();
    const ledger_column *columns = columns_for(rows);

    draw_verdict(box, shown("reply"));
    draw_row(box.top + 1, box.width, columns, NULL, STYLE_HEADING);

    height = box.height - 3;
    scroll_by = list_scroll(scroll_by, selected, height);

    int end = MIN(scroll_by + height, (int)json_array_size(rows));
    for (int i = scroll_by; i < end; i++) {
        const json_t *row = json_array_get(rows, (size_t)i);
        draw_row(box.top + 2 + i - scroll_by, box.width, columns, row, look_of(row, i));
    }

    if (get_flag(shown("reply"), "more"))
        draw_text(box.top + box.height - 1, 1, box.width - 1, STYLE_FAINT,
                  "These are the first 1,000. 'pkseed audit --csv' writes them all.");
}

const screen ledger_view = {"Audit", draw, {keys, NULL}, NULL};
