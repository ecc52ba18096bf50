/* Issue: any generator, with the results kept on screen. */
#include "common/base/clock.h"
#include "common/model/rule.h"
#include "console/tui/app.h"

#include <stdlib.h>
#include <sys/param.h>

enum { RESULTS_KEPT = 2 * COUNT_MAX, MENU_LINES = GENERATORS + 1 };

static json_t *results; /* of {time, what, ids}, newest first */
static json_t *last_request;
static int chosen, scroll_by, page_lines;

static int count_values(size_t from, size_t to) {
    int count = 0;
    for (size_t i = from; i < to; i++)
        count += (int)json_array_size(json_object_get(json_array_get(results, i), "ids"));
    return count;
}

static void keep_results(const json_t *request, const json_t *reply) {
    json_t *ids = json_object_get(reply, "ids");
    SCOPED_BUFFER what = {0};
    char when[TIME_SIZE];
    text_time(when, wall_ms());
    buffer_printf(&what, "%s %s", get_text(request, "op", ""),
                  get_text(request, "type", get_text(request, "layout", "")));

    if (!results)
        results = json_array();
    json_array_insert_new(
        results, 0, json_pack("{ss# ss sO}", "time", when + 11, 8, "what", what.data, "ids", ids));
    while (count_values(0, json_array_size(results)) > RESULTS_KEPT)
        json_array_remove(results, json_array_size(results) - 1);

    json_decref(last_request);
    last_request = json_deep_copy(request);
    scroll_by = 0;
    if (json_object_get(reply, "state"))
        app_notify(STYLE_BAD, KEY_IS_VOID, json_string_value(json_array_get(ids, 0)));
    else
        app_notify(STYLE_GOOD, "Issued %zu. Press a for more of the same.", json_array_size(ids));
}

static bool check_code(const json_t *request, buffer *out, fault *why) {
    const char *parent = get_text(request, "parent", "");
    rule grades;
    int depth;
    if (!json_object_get(request, "rule")) {
        buffer_add_text(out, "With no rule here, the type's defined rule is used.");
        return true;
    }
    if (!rule_parse(get_text(request, "rule", ""), &grades, why) ||
        !rule_depth(&grades, parent, &depth, why))
        return false;

    if (depth == grades.levels)
        return fail(why, PKSEED_LAST_LEVEL, "'%s' is at the last level", parent);

    buffer_printf(out, "A code of level %d, like %s%0*d.", depth + 1, parent, grades.width[depth],
                  1);
    return true;
}

static form forms[GENERATORS] = {
    {"Issue snowflake IDs", OP_ID, {"count", "layout", "fields"}, .done = keep_results},
    {"Issue serial numbers",
     OP_SERIAL,
     {"type", "count", "width", "scope", "date", "key"},
     .done = keep_results},
    {"Issue grade codes",
     OP_CODE,
     {"type", "rule", "parent", "count", "key", "scope", "label"},
     .preview = check_code,
     .done = keep_results},
};

static void open_form(int key) {
    chosen = key == 'i' ? OP_ID : key == 's' ? OP_SERIAL : key == 'c' ? OP_CODE : chosen;
    app_open_form(&forms[chosen]);
}

static void again(int key) {
    if (last_request)
        app_send(json_deep_copy(last_request), keep_results);
    else
        open_form(key);
}

static void choose(int key) {
    chosen = (chosen + (key == 'k' || key == SPECIAL(KEY_UP) ? GENERATORS - 1 : 1)) % GENERATORS;
}

static void scroll_results(int key) {
    scroll_by += key == SPECIAL(KEY_NPAGE) ? page_lines : -page_lines;
}

// clang-format off
static const binding keys[] = {
    {{KEY_RETURN}, "Enter", "Issue", "issue from the chosen generator", open_form, true},
    {{'i'}, "i", "ID", "issue snowflake IDs", open_form, true},
    {{'s'}, "s", "Serial", "issue serial numbers", open_form, true},
    {{'c'}, "c", "Code", "issue grade codes", open_form, true},
    {{'a'}, "a", "Again", "repeat the last request", again, true},
    {{'j', SPECIAL(KEY_DOWN)}, "j k", NULL, "choose a generator, as the arrows and Tab do", choose, false},
    {{'k', SPECIAL(KEY_UP)}, "k", NULL, NULL, choose, false},
    {{KEY_TAB}, "Tab", NULL, NULL, choose, false},
    {{SPECIAL(KEY_NPAGE), SPECIAL(KEY_PPAGE)}, "PgDn PgUp", NULL, "scroll the results", scroll_results, false},
    {{0}, NULL, NULL, NULL, NULL, false},
};
// clang-format on

static void draw_results(area box) {
    int total = count_values(0, json_array_size(results)), line = 0;
    page_lines = box.height - 2;
    scroll_by = MAX(MIN(scroll_by, total - page_lines), 0);
    draw_cell(box.top, 0, box.width, STYLE_HEADING, " UTC       FROM                    VALUE",
              false);

    if (total == 0)
        draw_text(box.top + 2, 1, box.width, STYLE_PLAIN,
                  "Choose a generator and press Enter. What you issue stays listed here.");
    size_t skip = (size_t)scroll_by;

    for (size_t i = 0; i < json_array_size(results) && line < page_lines; i++) {
        const json_t *batch = json_array_get(results, i), *ids = json_object_get(batch, "ids");
        for (size_t n = skip; n < json_array_size(ids) && line < page_lines; n++) {
            int y = box.top + 1 + line++;
            draw_text(y, 1, 9, STYLE_FAINT, n == skip ? get_text(batch, "time", "") : "");
            draw_text(y, 11, 23, STYLE_ACCENT, n == skip ? get_text(batch, "what", "") : "");
            draw_text(y, 35, box.width - 35, i ? STYLE_PLAIN : STYLE_STRONG,
                      json_string_value(json_array_get(ids, n)));
        }
        skip -= MIN(skip, json_array_size(ids));
    }

    if (total > page_lines)
        draw_format(box.top + box.height - 1, 35, box.width - 35, STYLE_FAINT,
                    "%d to %d of %d (PgDn, PgUp)", scroll_by + 1, scroll_by + line, total);
}

static void draw(area box) {
    static const char *const menu[GENERATORS] = {
        "i  Snowflake ID    64 bits, from this node and the time",
        "s  Serial number   000001, or a format such as INV-2025-000001",
        "c  Grade code      01, 0101, 010101 under a rule such as 2|2|2"};
    for (int i = 0; i < GENERATORS; i++)
        draw_format(box.top + i, 0, box.width, i == chosen ? STYLE_SELECTED : STYLE_PLAIN, "%s%-*s",
                    i == chosen ? ">" : " ", box.width - 1, menu[i]);
    draw_results((area){box.top + MENU_LINES, 0, box.height - MENU_LINES, box.width});
}

const screen issue_screen = {"Issue", draw, {keys, NULL}, NULL};
