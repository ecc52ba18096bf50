/* Seeds: the rows of pk_seed. */
#include <sys/param.h>

#include "console/tui/screens/groups.h"
#include "console/tui/services/screen.h"

static style write_share(const json_t *row, const json_t *value, buffer *out) {
    (void)row;

    double share = json_number_value(value);
    if (share > 0 && share < 0.01)
        buffer_add_text(out, "<1%");
    else
        buffer_printf(out, "%d%%", (int)MIN(share * 100, 100));

    if (share >= 1)
        return STYLE_BAD;
    if (share >= 0.8)
        return STYLE_WARNING;

    return STYLE_PLAIN;
}

static style write_end(const json_t *row, const json_t *value, buffer *out) {
    if (get_number(row, "value", 0) >= get_number(row, "ceiling", INT64_MAX)) {
        buffer_add_text(out, "full");
        return STYLE_BAD;
    }

    if (!json_is_integer(value)) {
        buffer_add_text(out, "-");
        return STYLE_FAINT;
    }

    value_add_duration(out, json_number_value(value));
    return STYLE_PLAIN;
}

static const column columns[] = {
    {"TYPE", -1, false, "type", groups_write_name, "type"},
    {"KIND", 12, false, "kind", NULL, NULL},
    {"VALUE", 10, true, "value", NULL, "value"},
    {"VERSION", 8, true, "version", NULL, "version"},
    {"USED", 5, true, "share", write_share, NULL},
    {"ENDS IN", 10, true, "ends_in_seconds", write_end, NULL},
    {0},
};

static table rows = {
    "seeds", "type", columns,
    .empty = "pk_seed has no rows yet. Press 1 and issue a serial number or a grade code.",
    .as_fields = groups_as_fields};

static int64_t value_when_opened, ceiling;

static bool preview_raise(const json_t *request, buffer *out, fault *why) {
    int64_t value = get_number(request, "value", 0);
    if (value <= value_when_opened)
        return fail(why, PKSEED_CONFLICT, "Give a value above %jd: a counter never goes down.",
                    value_when_opened);
    if (value > ceiling)
        return fail(why, PKSEED_EXHAUSTED, "This counter ends at %jd.", ceiling);

    buffer_add_text(out, "'");
    value_add(out, json_object_get(request, "type"));
    buffer_printf(out, "' goes from %jd to %jd, and goes on above that.", value_when_opened, value);

    return true;
}

static void warn_raise(const json_t *request, buffer *out) {
    fault ignored;
    preview_raise(request, out, &ignored);

    buffer_add_text(out, " The numbers between are skipped for good.");
}

static bool preview_reset(const json_t *request, buffer *out, fault *why) {
    if (!text_equal(get_text(request, "confirm", NULL), get_text(request, "type", "")))
        return fail(why, PKSEED_BAD_REQUEST,
                    "This counter will issue its numbers again, from the first. If duplicates are "
                    "what you want, type its name: %.300s",
                    get_text(request, "type", ""));

    buffer_add_text(out, "The name matches.");
    return true;
}

static void warn_reset(const json_t *request, buffer *out) {
    value_add(out, json_object_get(request, "type"));
    buffer_add_text(out, " will repeat every number that it has issued. This cannot be undone.");
}

static form raise_form = {
    NULL, OP_SEED_RAISE, {"value"}, .preview = preview_raise, .warn = warn_raise};
static form reset_form = {
    NULL, OP_SEED_RESET, {"confirm"}, .preview = preview_reset, .warn = warn_reset};

static void open_form(form *dialog, const char *verb, const json_t *row) {
    static buffer title;

    const char *type = get_text(row, "type", "");
    value_when_opened = get_number(row, "value", 0);
    ceiling = get_number(row, "ceiling", INT64_MAX);

    json_decref(dialog->hidden);
    dialog->hidden = json_pack("{ss}", "type", type);

    buffer_cut(&title, 0);
    buffer_printf(&title, "%s %s, now at %jd", verb, type, value_when_opened);
    dialog->title = title.data;

    form_fill(dialog, NULL);
    action_open_form(dialog);
}

static void raise_row(int key) {
    (void)key;
    const json_t *row = table_selected(&rows);
    open_form(&raise_form, "Raise", row);

    /* So that it is refused if the row moves meanwhile. */
    json_object_set_new(raise_form.hidden, "version", json_integer(get_number(row, "version", 0)));
}

static void reset_row(int key) {
    (void)key;
    open_form(&reset_form, "Reset", table_selected(&rows));
}

static void open_row(int key) {
    (void)key;
    groups_open(&rows);
}

static void go_back(int key) {
    (void)key;
    groups_leave(&rows);
}

static const binding keys[] = {
    {{KEY_ESCAPE}, "Esc", NULL, "clear the filter, or leave the group", go_back, false},
    {{KEY_RETURN}, "Enter", "Details", "open a group, or show the whole row", open_row, false},
    {{'+', 'R'}, "+", "Raise", "raise the row's value, after confirming", raise_row, true},
    {{'X'}, "X", "Reset", "start the counter again, which repeats its numbers", reset_row, true},
    END_OF_KEYS,
};

static void draw(area box) {
    groups_draw(&rows, box);
}

static view current(void) {
    const json_t *row = table_selected(&rows);
    if (!row)
        return (view){keys_without(keys, "\n+X"), &rows};
    if (json_object_get(row, "group"))
        return (view){keys_without(keys, "+X"), &rows};

    return (view){keys, &rows};
}

const screen seeds_screen = {"Seeds", draw, .current = current};
