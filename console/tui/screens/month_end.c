/* Month end: each tenant's state for a period, and what puts it right. */
#include "console/tui/screens/screen_list.h"

#include "common/base/clock.h"
#include "common/model/formats/calendar.h"
#include "console/tui/rules/ledger.h"
#include "console/tui/rules/serial_forms.h"

static style write_state(const json_t *row, const json_t *value, buffer *out) {
    if (json_is_true(value)) {
        buffer_add_text(out, get_flag(row, "erased") ? "erased" : "whole");
        return STYLE_GOOD;
    }

    if (get_flag(row, "rewound"))
        buffer_add_text(out, "REWOUND");
    else
        buffer_add_text(out, get_number(row, "missing", 0) > 0 ? "MISSING" : "DOUBLED");
    return STYLE_BAD;
}

static const column columns[] = {
    {"TENANT", -1, false, "scope", NULL, "scope"},
    {"STATE", 8, false, "whole", write_state, "whole"},
    {"ISSUED", 9, true, "issued", NULL, "issued"},
    {"VOID", 7, true, "void", NULL, "void"},
    {"SKIPPED", 8, true, "skipped", NULL, NULL},
    {"MISSING", 8, true, "missing", NULL, "missing"},
    {0},
};

static json_t *tenant_of(const json_t *row) {
    if (!*get_text(row, "scope", ""))
        return json_object();

    return json_pack("{sO}", "scope", json_object_get(row, "scope"));
}

static table tenants = {NULL, "scope", columns, .is_local = true, .as_fields = tenant_of};
static source audit = {.is_costly = true};
static source types;
static date month; /* its first day */

static date month_after(date first, int months) {
    int count = first.year * 12 + first.month - 1 + months;
    return (date){count / 12, count % 12 + 1, 1};
}

static json_t *month_json(date first) {
    return json_sprintf("%04d-%02d", first.year, first.month);
}

static const char *type(void) {
    return get_text(tenants.arguments, "type", NULL);
}

static void choose_type(const json_t *request) {
    table_retarget(&tenants, json_pack("{sO}", "type", json_object_get(request, "type")));
}

/* It begins with last month, and the first gapless type. */
static void choose_defaults(void) {
    if (month.year == 0)
        month = month_after(calendar_date((int)(wall_ms() / DAY_MS)), -1);
    if (type())
        return;

    source_follow(&types, json_pack("{ss si}", "op", "serials", "limit", PAGE_MAX));
    const json_t *rows = json_object_get(types.reply, "rows");
    for (size_t i = 0; i < json_array_size(rows) && !type(); i++) {
        if (text_equal(get_text(json_array_get(rows, i), "mode", ""), "gapless"))
            choose_type(json_array_get(rows, i));
    }
}

static json_t *audit_request(void) {
    return json_pack("{ss ss so so}", "op", "serial.audit", "type", type(), "from",
                     calendar_json(calendar_number(month)), "to",
                     calendar_json(calendar_number(month_after(month, 1)) - 1));
}

static void open_type_form(int key) {
    static form dialog = {
        "Choose a gapless type", OP_SERIAL_AUDIT, {"type"}, .submit = choose_type};
    (void)key;
    action_open_filled(&dialog, json_object());
}

static void change_month(int key) {
    month = month_after(month, key == '<' || key == SPECIAL(KEY_LEFT) ? -1 : 1);
    table_rewind(&tenants);
}

static void open_numbers(int key) {
    (void)key;
    json_auto_t *request = audit_request();
    json_object_update_new(request, table_fields(&tenants));
    ledger_open(request);
}

static void act(int key) {
    json_t *fields = table_fields(&tenants);
    json_object_set_new(fields, "period", month_json(month));
    json_object_set_new(fields, "before", calendar_json(calendar_number(month_after(month, 1))));
    if (key == 'A' || key == 'R')
        json_object_del(fields, "scope");

    serial_form_open(key == 'A' ? 'L' : key, fields);
}

static void audit_again(int key) {
    (void)key;
    sources_hurry();
}

// clang-format off
static const binding keys[] = {
    {{KEY_RETURN}, "Enter", "Open", "show the tenant's numbers of this month", open_numbers, false},
    {{'<', SPECIAL(KEY_LEFT)}, "<>", "Month", "go to the month before, or after", change_month, false},
    {{'>', SPECIAL(KEY_RIGHT)}, ">", NULL, NULL, change_month, false},
    {{'t'}, "t", "Type", "choose another gapless type", open_type_form, false},
    {{'R'}, "R", "Reconcile", "hold a CSV file against the ledger, first as a preview", act, false},
    {{'A'}, "A", "Close", "close this month for every tenant", act, true},
    {{'L'}, "L", NULL, "close this month for the selected tenant", act, true},
    {{'v'}, "v", NULL, "mark one of its numbers as void", act, true},
    {{'u'}, "u", NULL, "give a void number back to its key", act, true},
    {{'g'}, "g", NULL, "audit again", audit_again, false},
    END_OF_KEYS,
};
// clang-format on

static view current(void) {
    if (!type())
        return (view){keys_without(keys, "\n<>RALvug"), &tenants};

    return (view){keys_without(keys, table_selected(&tenants) ? "" : "\nLvu"), &tenants};
}

/* A type without tenants lists numbers, and is shown as one line. */
static void take_audit(void) {
    static json_t *taken;
    json_auto_t *request = audit_request();
    source_follow(&audit, json_incref(request));

    json_t *reply = json_equal(request, audit.answered) ? audit.reply : NULL;
    tenants.empty = "Nothing was issued in this month. < and > go to others.";
    if (!reply)
        tenants.empty = audit.problem.status ? audit.problem.message : "Auditing...";

    if (reply == taken && tenants.all_rows)
        return;
    json_decref(taken);
    taken = json_incref(reply);

    json_t *rows = json_object_get(reply, "rows");
    json_auto_t *one_line = NULL;
    if (json_array_size(rows) > 0 && !json_object_get(json_array_get(rows, 0), "whole")) {
        one_line = json_pack("[o]", json_copy(reply));
        json_object_set_new(json_array_get(one_line, 0), "scope", json_string(""));
    }
    table_set_rows(&tenants, one_line ? one_line : rows);
}

static void draw_title(area box) {
    static source closings;
    source_follow(&closings, json_pack("{ss ss si}", "op", "closings", "type", type(), "limit", 1));
    const json_t *closing = json_array_get(json_object_get(closings.reply, "rows"), 0);

    date before;
    bool is_closed = !get_text(closing, "scope", NULL) &&
                     text_date(get_text(closing, "before", ""), &before) &&
                     calendar_number(before) >= calendar_number(month_after(month, 1));
    int x = 1 + draw_format(box.top, 1, box.width - 1, STYLE_STRONG, "%s, %04d-%02d, %s: ", type(),
                            month.year, month.month, is_closed ? "closed" : "open");
    if (!tenants.all_rows)
        return;

    enum { OLD_S = 60 };
    int64_t age_s = (steady_ms() - audit.reply_ms) / 1000;
    if (age_s >= OLD_S)
        x += draw_format(box.top, x, box.width - x, STYLE_FAINT, "(%jd min ago; g) ", age_s / 60);

    bool is_whole = get_flag(audit.reply, "whole");
    draw_format(box.top, x, box.width - x, is_whole ? STYLE_GOOD : STYLE_BAD,
                "%s, %jd issued, %jd void, %jd missing", is_whole ? "whole" : "NOT WHOLE",
                get_number(audit.reply, "issued", 0), get_number(audit.reply, "void", 0),
                get_number(audit.reply, "missing", 0));
}

static void draw(area box) {
    choose_defaults();
    tenants.empty = "No gapless type is defined. Press 4, Tab and n to define one.";
    if (type()) {
        take_audit();
        draw_title(box);
    }

    table_draw(&tenants, (area){box.top + 1, 0, box.height - 1, box.width}, true);
}

const screen month_end_screen = {"Month end", draw, .current = current};
