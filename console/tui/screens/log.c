/* Log: administrative changes from the store, and this daemon's recent events. */
#include "console/tui/services/screen.h"

/* Only what differs, as name: before -> after. */
static style write_change(const json_t *row, const json_t *after, buffer *out) {
    const json_t *before = json_object_get(row, "before");
    const char *name;
    const json_t *value;

    json_object_foreach ((json_t *)after, name, value) {
        const json_t *old = json_object_get(before, name);
        if (json_equal(old, value) || text_equal(name, "name") || text_equal(name, "version"))
            continue;

        if (out->length > 0)
            buffer_add_text(out, ", ");
        buffer_printf(out, "%s ", name);

        if (old) {
            value_add(out, old);
            buffer_add_text(out, " -> ");
        }
        value_add(out, value);
    }

    return STYLE_PLAIN;
}

static style write_level(const json_t *row, const json_t *value, buffer *out) {
    (void)row;
    value_add(out, value);

    if (text_equal(out->data, "error"))
        return STYLE_BAD;
    if (text_equal(out->data, "warning"))
        return STYLE_WARNING;

    return STYLE_FAINT;
}

static const column change_columns[] = {
    {"CHANGED (UTC)", 14, false, "time", column_time, NULL},
    {"WHO", -1, false, "who", NULL, NULL},
    {"ACTION", 13, false, "action", NULL, NULL},
    {"SUBJECT", -2, false, "subject", NULL, NULL},
    {"BEFORE -> AFTER", -4, false, "after", write_change, NULL},
    {0},
};

static const column event_columns[] = {
    {"EVENT (UTC)", 14, false, "time", column_time, NULL},
    {"LEVEL", 7, false, "level", write_level, NULL},
    {"MESSAGE", -1, false, "message", NULL, NULL},
    {0},
};

static table tables[] = {
    {"log", "revision", change_columns,
     .empty = "Nothing has been changed yet. Definitions, raises and voids are listed here."},
    {"events", "number", event_columns, .empty = "No events."},
};
static int focused;

static void switch_table(int key) {
    (void)key;
    focused = !focused;
}

static void show_entry(int key) {
    (void)key;
    popup_show_details(table_selected(&tables[focused]));
}

static const binding keys[] = {
    {{KEY_TAB}, "Tab", "Other list", "move between changes and events", switch_table, false},
    {{KEY_RETURN}, "Enter", "Details", "show the whole entry", show_entry, false},
    END_OF_KEYS,
};

static view current(void) {
    return (view){keys, &tables[focused]};
}

static void draw(area box) {
    int upper = box.height * 5 / 9;

    table_draw(&tables[0], (area){box.top, 0, upper, box.width}, focused == 0);
    table_draw(&tables[1], (area){box.top + upper, 0, box.height - upper, box.width}, focused == 1);
}

const screen log_screen = {"Log", draw, .current = current};
