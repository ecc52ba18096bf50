/* Segments: what each type has in this daemon's memory, and how long that would last. */
#include "console/tui/screens/groups.h"
#include "console/tui/services/screen.h"

#include <string.h>

enum { BAR_CELLS = 5, WIDE_SCREEN = 110 };

static bool is_cached(const json_t *row) {
    return text_equal(get_text(row, "mode", ""), "cached");
}

static style write_range(const json_t *row, const json_t *value, buffer *out) {
    (void)row;

    if (!json_is_object(value)) {
        buffer_add_text(out, "-");
        return STYLE_FAINT;
    }

    int64_t first = get_number(value, "first", 0);
    int64_t last = get_number(value, "last", 0);
    buffer_printf(out, "%jd-%jd", first, last);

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

static style write_type(const json_t *row, const json_t *value, buffer *out) {
    (void)value;
    return groups_write_part(row, "type", out);
}

static style write_tenant(const json_t *row, const json_t *value, buffer *out) {
    (void)value;
    return groups_write_part(row, "scope", out);
}

/* A counter has one or the other. */
static style write_period_or_parent(const json_t *row, const json_t *value, buffer *out) {
    (void)value;
    groups_write_part(row, "parent", out);
    return groups_write_part(row, "period", out);
}

static const column wide_columns[] = {
    {"TYPE", -1, false, "type", write_type, "type"},
    {"TENANT", -1, false, "type", write_tenant, NULL},
    {"PERIOD", 10, false, "type", write_period_or_parent, NULL},
    {"LAST", 5, true, "position", NULL, NULL},
    {"LEFT", 10, false, "share", write_fill, "remaining"},
    {"RATE", 5, true, "rate", column_amount, "rate"},
    {"LASTS", 8, true, "lasts_seconds", write_lasts, "lasts"},
    {"CURRENT", 7, true, "current", write_range, NULL},
    {"NEXT", 4, true, "next", write_range, NULL},
    {"STEP", 5, true, "step", write_step, NULL},
    {0},
};

/* Those, as far as a narrow screen has room for them. */
enum { NARROW_COLUMNS = 7 };
static column narrow_columns[NARROW_COLUMNS + 1];

static table rows = {
    "segments", "type", wide_columns, .as_fields = groups_as_fields,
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
    memcpy(narrow_columns, wide_columns, NARROW_COLUMNS * sizeof(column));
    rows.columns = box.width < WIDE_SCREEN ? narrow_columns : wide_columns;
    groups_draw(&rows, box);

    bool footer_has_filter = rows.filtering || rows.filter.length > 0;
    if (!footer_has_filter && !source_is_stale(&rows.data))
        draw_text(box.top + box.height - 1, 1, box.width - 20, STYLE_FAINT,
                  "LASTS is how long, if the database went away now.");
}

const screen segments_screen = {"Segments", draw, {keys, &rows}, NULL};
