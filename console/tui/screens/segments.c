/* Segments: what each type has in this daemon's memory, and how long that would last. */
#include "console/tui/screens/groups.h"
#include "console/tui/services/screen.h"

enum { BAR_CELLS = 5, RANGE_CELLS = 11, WIDE_SCREEN = 110 };

static bool is_cached(const json_t *row) {
    return text_equal(get_text(row, "mode", ""), "cached");
}

/* On a narrow screen a long range is rounded; Enter shows it exactly. */
static style write_range(const json_t *row, const json_t *value, buffer *out) {
    (void)row;

    if (!json_is_object(value)) {
        buffer_add_text(out, "-");
        return STYLE_FAINT;
    }

    int64_t first = get_number(value, "first", 0);
    int64_t last = get_number(value, "last", 0);
    buffer_printf(out, "%jd-%jd", first, last);

    if (out->length > RANGE_CELLS && COLS < WIDE_SCREEN) {
        buffer_cut(out, 0);
        value_add_amount(out, (double)first);
        buffer_add_text(out, "-");
        value_add_amount(out, (double)last);
    }

    return STYLE_PLAIN;
}

static style write_fill(const json_t *row, const json_t *value, buffer *out) {
    if (!is_cached(row)) {
        buffer_add_text(out, get_text(row, "mode", ""));
        return STYLE_FAINT;
    }

    double share = json_number_value(value);
    draw_add_bar(out, share, BAR_CELLS);
    buffer_printf(out, "%4d%%", (int)(share * 100));

    return share < 0.1 ? STYLE_WARNING : STYLE_GOOD;
}

static style write_step(const json_t *row, const json_t *value, buffer *out) {
    if (!is_cached(row))
        value = NULL;

    return column_amount(row, value, out);
}

static style write_lasts(const json_t *row, const json_t *value, buffer *out) {
    if (!is_cached(row)) {
        buffer_add_text(out, "needs db");
        return STYLE_FAINT;
    }

    if (!json_is_integer(value)) {
        buffer_add_text(out, "idle");
        return STYLE_FAINT;
    }

    value_add_duration(out, json_number_value(value));
    return json_integer_value(value) < 30 ? STYLE_WARNING : STYLE_PLAIN;
}

static const column columns[] = {
    {"TYPE", -1, false, "type", groups_write_name, "type"},
    {"CURRENT", 7, true, "current", write_range, NULL},
    {"NEXT", 4, true, "next", write_range, NULL},
    {"AT", 5, true, "position", NULL, NULL},
    {"STEP", 5, true, "step", write_step, NULL},
    {"LEFT", 10, false, "share", write_fill, "remaining"},
    {"RATE", 5, true, "rate", column_amount, "rate"},
    {"LASTS", 8, true, "lasts_seconds", write_lasts, "lasts"},
    {0},
};

static table rows = {
    "segments", "type", columns,
    .empty = "Nothing is cached yet. Press 1 and issue a serial number: its segment appears here."};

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
    {{KEY_RETURN}, "Enter", "Details", "open a group, or show the exact figures", open_row, false},
    END_OF_KEYS,
};

static void draw(area box) {
    groups_draw(&rows, box);

    bool footer_has_filter = rows.filtering || rows.filter.length > 0;
    if (!footer_has_filter && !source_is_stale(&rows.data))
        draw_text(box.top + box.height - 1, 1, box.width - 20, STYLE_FAINT,
                  "LASTS is how long, if the database went away now.");
}

const screen segments_screen = {"Segments", draw, {keys, &rows}, NULL};
