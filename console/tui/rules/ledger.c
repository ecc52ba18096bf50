#include "console/tui/rules/ledger.h"

#include <sys/param.h>

/* An audit may be slow, so it is asked for once and not kept fresh. */
static json_t *trail; /* of {request, reply}; the last one is shown */
static int selected, scroll_by, height;

static const json_t *shown(const char *part) {
    return json_object_get(json_array_get(trail, json_array_size(trail) - 1), part);
}

static const json_t *selected_row(void) {
    return json_array_get(json_object_get(shown("reply"), "rows"), (size_t)selected);
}

static void show(const json_t *request, const json_t *reply) {
    if (!trail)
        trail = json_array();
    json_array_append_new(trail,
                          json_pack("{so sO}", "request", json_deep_copy(request), "reply", reply));
    selected = scroll_by = 0;
}

void ledger_open(const json_t *request) {
    json_t *whole = json_deep_copy(request);
    json_object_set_new(whole, "limit", json_integer(PAGE_MAX));
    app_send(whole, show);
}

bool ledger_is_open(void) {
    return json_array_size(trail) > 0;
}

static void go_back(int key) {
    (void)key;
    json_array_remove(trail, json_array_size(trail) - 1);
    selected = scroll_by = 0;
}

static void open_row(int key) {
    const json_t *row = selected_row();
    (void)key;
    if (!json_object_get(row, "whole") || !*get_text(row, "scope", "")) {
        if (row)
            app_show_fields("Details", row);
        return;
    }

    json_auto_t *request = json_deep_copy(shown("request"));
    json_object_set(request, "scope", json_object_get(row, "scope"));
    if (!json_object_get(request, "period") && !json_object_get(request, "from"))
        json_object_set_new(request, "from", json_string("1970-01-01"));
    ledger_open(request);
}

static void move_by(int key) {
    selected = list_move(selected, (int)json_array_size(json_object_get(shown("reply"), "rows")),
                         height, key);
}

// clang-format off
static const binding keys[] = {
    {{KEY_RETURN}, "Enter", "Open", "show a scope's numbers, or all of a number", open_row, false},
    {{KEY_ESCAPE}, "Esc", "Back", "go back", go_back, false},
    LIST_KEYS(move_by),
    {{0}, NULL, NULL, NULL, NULL, false},
};
// clang-format on

typedef struct {
    const char *field, *title;
    int width;
} cell;

static void draw_row(int y, int width, const cell *cells, const json_t *row, style look) {
    for (int x = 0; cells->field; x += cells++->width) {
        SCOPED_BUFFER text = {0};
        buffer_add_text(&text, row && look == STYLE_SELECTED && x == 0 ? ">" : " ");
        if (row)
            value_add(&text, json_object_get(row, cells->field));
        else
            buffer_add_text(&text, cells->title);
        draw_cell(y, x, cells[1].field ? cells->width : width - x, look, text.data, false);
    }
}

static void draw(area box) {
    static const cell scopes[] = {{"scope", "SCOPE", 26},     {"whole", "WHOLE", 7},
                                  {"issued", "ISSUED", 10},   {"void", "VOID", 8},
                                  {"earlier", "EARLIER", 10}, {"missing", "MISSING", 9},
                                  {"rewound", "REWOUND", 9},  {0}};
    static const cell numbers[] = {{"number", "NUMBER", 9}, {"value", "VALUE", 28},
                                   {"date", "DATE", 12},    {"state", "STATE", 9},
                                   {"key", "KEY", 9},       {0}};
    const json_t *reply = shown("reply"), *rows = json_object_get(reply, "rows");
    const cell *cells = json_object_get(json_array_get(rows, 0), "whole") ? scopes : numbers;
    bool whole = get_flag(reply, "whole");

    draw_format(box.top, 1, box.width - 1, whole ? STYLE_GOOD : STYLE_BAD,
                "%s: %jd issued, %jd void, %jd earlier, %jd missing",
                whole                        ? "The series is whole"
                : get_flag(reply, "rewound") ? "REWOUND, run 'pkseed recover'"
                                             : "NUMBERS ARE MISSING OR DOUBLED",
                get_number(reply, "issued", 0), get_number(reply, "void", 0),
                get_number(reply, "earlier", 0), get_number(reply, "missing", 0));
    draw_row(box.top + 1, box.width, cells, NULL, STYLE_HEADING);

    height = box.height - 3;
    scroll_by = MAX(MIN(scroll_by, selected), selected - height + 1);
    for (int i = scroll_by; i < scroll_by + height && i < (int)json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, (size_t)i);
        bool sound = get_flag(row, "whole") || text_equal(get_text(row, "state", ""), "issued");
        draw_row(box.top + 2 + i - scroll_by, box.width, cells, row,
                 i == selected ? STYLE_SELECTED
                 : sound       ? STYLE_PLAIN
                               : STYLE_WARNING);
    }
    if (get_flag(reply, "more"))
        draw_text(box.top + box.height - 1, 1, box.width - 1, STYLE_FAINT,
                  "These are the first 1,000. 'pkseed audit --csv' writes them all.");
}

const screen ledger_view = {"Audit", draw, {keys, NULL}, NULL};
