/* Issue: any generator, with the results kept on screen. */
#include "common/base/clock.h"
#include "common/model/codes/rule.h"
#include "console/tui/services/screen.h"

#include <string.h>
#include <sys/param.h>

enum { RESULTS_KEPT = 2 * COUNT_MAX, MENU_LINES = GENERATORS + 1 };
enum { TIME_COLUMN = 1, SOURCE_COLUMN = 11, VALUE_COLUMN = 35 };

static json_t *results; /* of {time, what, ids}, newest first */
static json_t *last_request;
static int chosen; /* generator */
static int scroll_by, page_lines;

static int count_values(void) {
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(results); i++)
        count += json_array_size(json_object_get(json_array_get(results, i), "ids"));

    return (int)count;
}

static void add_batch(const json_t *request, json_t *ids) {
    char now[TIME_SIZE];
    text_time(now, wall_ms());
    const char *time_of_day = strchr(now, 'T') + 1;

    SCOPED_BUFFER what = {0};
    const char *subject = get_text(request, "type", get_text(request, "layout", ""));
    buffer_printf(&what, "%s %s", get_text(request, "op", ""), subject);

    json_t *batch = json_pack("{ss% ss sO}", "time", time_of_day, strlen("12:30:00"), "what",
                              what.data, "ids", ids);
    if (!results)
        results = json_array();
    json_array_insert_new(results, 0, batch);

    while (count_values() > RESULTS_KEPT)
        json_array_remove(results, json_array_size(results) - 1);
}

static void keep_results(const json_t *request, const json_t *reply) {
    json_t *ids = json_object_get(reply, "ids");
    add_batch(request, ids);
    scroll_by = 0;

    json_decref(last_request);
    last_request = json_deep_copy(request);

    if (json_object_get(reply, "state"))
        notice_show(STYLE_BAD, KEY_IS_VOID, json_string_value(json_array_get(ids, 0)));
    else
        notice_show(STYLE_GOOD, "Issued %zu. Press a for more of the same.", json_array_size(ids));
}

static bool preview_code(const json_t *request, buffer *out, fault *why) {
    if (!json_object_get(request, "rule")) {
        buffer_add_text(out, "With no rule here, the type's defined rule is used.");
        return true;
    }

    rule grades;
    if (!rule_parse(get_text(request, "rule", ""), &grades, why))
        return false;

    const char *parent = get_text(request, "parent", "");
    int depth;
    if (!rule_depth(&grades, parent, &depth, why))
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
     .preview = preview_code,
     .done = keep_results},
};

static void open_form(int key) {
    if (key == 'i')
        chosen = OP_ID;
    else if (key == 's')
        chosen = OP_SERIAL;
    else if (key == 'c')
        chosen = OP_CODE;

    action_open_form(&forms[chosen]);
}

static void again(int key) {
    if (last_request)
        action_send(json_deep_copy(last_request), keep_results);
    else
        open_form(key);
}

static void choose(int key) {
    if (key_is_up(key))
        chosen = (chosen + GENERATORS - 1) % GENERATORS;
    else
        chosen = (chosen + 1) % GENERATORS;
}

static void scroll_results(int key) {
    scroll_by += list_step(page_lines, key);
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
    END_OF_KEYS,
};
// clang-format on

/* Draws the batch's values from `first` on, as far as they fit. Returns the lines used. */
static int draw_batch(area box, const json_t *batch, int first, style look) {
    const json_t *ids = json_object_get(batch, "ids");
    int lines = clamp((int)json_array_size(ids) - first, 0, box.height);
    if (lines == 0)
        return 0;

    draw_text(box.top, TIME_COLUMN, SOURCE_COLUMN - TIME_COLUMN - 1, STYLE_FAINT,
              get_text(batch, "time", ""));
    draw_text(box.top, SOURCE_COLUMN, VALUE_COLUMN - SOURCE_COLUMN - 1, STYLE_ACCENT,
              get_text(batch, "what", ""));

    for (int i = 0; i < lines; i++) {
        const char *value = json_string_value(json_array_get(ids, (size_t)first + (size_t)i));
        draw_text(box.top + i, VALUE_COLUMN, box.width - VALUE_COLUMN, look, value);
    }

    return lines;
}

static void draw_results(area box) {
    int total = count_values();
    page_lines = box.height - 2;
    scroll_by = clamp(scroll_by, 0, total - page_lines);

    draw_cell(box.top, 0, box.width, STYLE_HEADING, " UTC       FROM                    VALUE",
              false);
    if (total == 0)
        draw_wrapped((area){box.top + 2, 1, page_lines, box.width - 2}, STYLE_PLAIN,
                     "Choose a generator and press Enter. What you issue stays listed here.\n\n"
                     "7 lists the tenants, 8 is for the month's end, and 9 for a recovery.\n"
                     ":find and a number, key or code says whose it is.");

    int to_skip = scroll_by;
    int drawn = 0;
    for (size_t i = 0; i < json_array_size(results) && drawn < page_lines; i++) {
        const json_t *batch = json_array_get(results, i);
        area rest = {box.top + 1 + drawn, 0, page_lines - drawn, box.width};
        drawn += draw_batch(rest, batch, to_skip, i == 0 ? STYLE_STRONG : STYLE_PLAIN);

        int size = (int)json_array_size(json_object_get(batch, "ids"));
        to_skip = MAX(to_skip - size, 0);
    }

    if (total > page_lines)
        draw_format(box.top + box.height - 1, VALUE_COLUMN, box.width - VALUE_COLUMN, STYLE_FAINT,
                    "%d to %d of %d (PgDn, PgUp)", scroll_by + 1, scroll_by + drawn, total);
}

static void draw(area box) {
    static const char *const menu[GENERATORS] = {
        "i  Snowflake ID    64 bits, from this node and the time",
        "s  Serial number   000001, or a format such as INV-2025-000001",
        "c  Grade code      01, 0101, 010101 under a rule such as 2|2|2"};

    for (int i = 0; i < GENERATORS; i++) {
        if (i == chosen)
            draw_format(box.top + i, 0, box.width, STYLE_SELECTED, ">%-*s", box.width - 1, menu[i]);
        else
            draw_format(box.top + i, 0, box.width, STYLE_PLAIN, " %-*s", box.width - 1, menu[i]);
    }

    draw_results((area){box.top + MENU_LINES, 0, box.height - MENU_LINES, box.width});
}

const screen issue_screen = {"Issue", draw, {keys, NULL}, NULL};
