#include "console/tui/rules/ledger.h"

#include "console/tui/rules/ledger_pages.h"
#include "console/tui/rules/serial_forms.h"

/* An audit may be slow, so it is not kept fresh, but only asked for again after a change. */
static json_t *audits; /* of {request, reply}; the last one is shown, and Esc goes back one */
static ledger_pages pages;

static bool is_skip(const json_t *row) {
    return text_equal(get_text(row, "state", ""), "skipped");
}

static style write_value(const json_t *row, const json_t *value, buffer *out) {
    if (is_skip(row))
        buffer_printf(out, "up to %jd", get_number(row, "last", 0));
    else
        value_add(out, value);

    return STYLE_PLAIN;
}

static style write_key(const json_t *row, const json_t *value, buffer *out) {
    value_add(out, is_skip(row) ? json_object_get(row, "reason") : value);
    return STYLE_PLAIN;
}

static style write_state(const json_t *row, const json_t *value, buffer *out) {
    (void)row;
    value_add(out, value);

    bool is_usual = json_is_true(value) || text_equal(out->data, "issued");
    return is_usual ? STYLE_PLAIN : STYLE_WARNING;
}

static style write_issued(const json_t *row, const json_t *value, buffer *out) {
    if (get_flag(row, "erased"))
        buffer_add_text(out, "erased");
    else
        value_add(out, value);

    return STYLE_PLAIN;
}

static const column scope_columns[] = {
    {"TENANT", -1, false, "scope", NULL, "scope"},
    {"WHOLE", 6, false, "whole", write_state, "whole"},
    {"ISSUED", 8, true, "issued", write_issued, "issued"},
    {"VOID", 6, true, "void", NULL, "void"},
    {"EARLIER", 8, true, "earlier", NULL, NULL},
    {"SKIPPED", 8, true, "skipped", NULL, NULL},
    {"MISSING", 8, true, "missing", NULL, "missing"},
    {"REWOUND", 7, false, "rewound", NULL, NULL},
    {0},
};

#define NUMBER_COLUMNS \
    {"NUMBER", 7, true, "number", NULL, "number"}, \
        {"VALUE", -3, false, "value", write_value, NULL}, \
        {"DATE", 10, false, "date", NULL, "date"}, \
        {"STATE", 8, false, "state", write_state, "state"}, { \
        "KEY", -3, false, "key", write_key, "key" \
    }

static const column number_columns[] = {NUMBER_COLUMNS, {0}};
static const column range_columns[] = {
    NUMBER_COLUMNS, {"REFERENCE", -2, false, "reference", NULL, NULL}, {0}};

static table rows = {NULL, "value", number_columns, "Nothing was issued.", .is_local = true};

static json_t *shown(const char *part) {
    return json_object_get(json_array_get(audits, json_array_size(audits) - 1), part);
}

/* An audit lists either scopes or numbers. */
static bool is_scope_row(const json_t *row) {
    return json_object_get(row, "whole") != NULL;
}

static const column *columns_for(const json_t *listed) {
    if (is_scope_row(json_array_get(listed, 0)))
        return scope_columns;

    for (size_t i = 0; i < json_array_size(listed); i++) {
        if (json_object_get(json_array_get(listed, i), "reference"))
            return range_columns;
    }

    return number_columns;
}

static void show_last(void) {
    json_t *listed = json_object_get(shown("reply"), "rows");
    rows.columns = columns_for(listed);
    rows.key = rows.columns == scope_columns ? "scope" : "value";
    table_set_rows(&rows, listed);

    ledger_pages_start(&pages, get_flag(shown("reply"), "more") ? shown("request") : NULL);
}

static void go_to_top(void) {
    table_retarget(&rows, json_deep_copy(shown("request")));
    table_clear_filter(&rows);
    rows.sort = 0;
    rows.reverse = false;
    show_last();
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

void ledger_close(void) {
    json_array_clear(audits);
}

bool ledger_is_open(void) {
    return json_array_size(audits) > 0;
}

static void go_back(int key) {
    (void)key;
    if (rows.filter.length > 0) {
        table_clear_filter(&rows);
        return;
    }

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
    const json_t *row = table_selected(&rows);
    const char *scope = get_text(row, "scope", "");

    if (is_scope_row(row) && *scope)
        open_scope(scope);
    else
        popup_show_details(row);
}

static void act(int key) {
    serial_form_open(key, table_fields(&rows));
}

// clang-format off
static const binding keys[] = {
    {{KEY_RETURN}, "Enter", "Open", "show a tenant's numbers, or all of a number", open_row, false},
    {{KEY_ESCAPE}, "Esc", "Back", "clear the filter, or go back", go_back, false},
    {{'v'}, "v", "Void", "mark this number as void", act, true},
    {{'u'}, "u", "Unvoid", "give it back to its key", act, true},
    END_OF_KEYS,
};
// clang-format on

static view current(void) {
    const char *state = get_text(table_selected(&rows), "state", "");
    const char *hidden = "vu";
    if (text_equal(state, "issued") || text_equal(state, "missing"))
        hidden = "u";
    else if (text_equal(state, "void"))
        hidden = "v";

    return (view){keys_without(keys, hidden), &rows};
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

static void follow_changes(void) {
    static source again = {.is_costly = true};
    static int64_t seen_changes;
    if (source_collect(&again) && !again.problem.status &&
        json_equal(again.answered, shown("request"))) {
        json_object_set(json_array_get(audits, json_array_size(audits) - 1), "reply", again.reply);
        show_last();
    }

    if (seen_changes != action_count_changes() &&
        source_send(&again, json_deep_copy(shown("request"))))
        seen_changes = action_count_changes();
}

static void draw_progress(area line) {
    if (pages.problem.status)
        draw_format(line.top, line.left, line.width, STYLE_BAD, "Not all was read: %s",
                    pages.problem.message);
    else if (pages.is_reading)
        draw_text(line.top, line.left, line.width, STYLE_FAINT, "Reading on...");
    else if (json_array_size(pages.counters) > 0)
        draw_text(line.top, line.left, line.width, STYLE_WARNING,
                  "'pkseed audit --csv' writes the rest.");
}

static void draw(area box) {
    follow_changes();
    ledger_pages_advance(&pages);
    if (json_array_size(pages.rows) >= json_array_size(rows.all_rows) && pages.rows)
        table_set_rows(&rows, pages.rows);

    draw_verdict(box, shown("reply"));
    table_draw(&rows, (area){box.top + 1, 0, box.height - 1, box.width}, true);
    if (rows.filter.length == 0 && !rows.filtering)
        draw_progress((area){box.top + box.height - 1, 1, 1, box.width - 24});
}

const screen ledger_view = {"Audit", draw, .current = current};
