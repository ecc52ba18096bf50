/* How a table looks. */
#include <string.h>

#include "common/base/clock.h"
#include "console/tui/widgets/table.h"

enum { COLUMNS_MAX = 12, NARROWEST_SHARE = 8 };

/* One past the last row in view. */
static int end_of_view(const table *self) {
    return MIN(self->scroll + self->height, table_count(self));
}

static style write_cell(const column *of, const json_t *row, buffer *text) {
    const json_t *value = json_object_get(row, of->field);
    if (of->write)
        return of->write(row, value, text);

    value_add(text, value);
    return STYLE_PLAIN;
}

/* A column of numbers grows rather than hide digits. */
static int fixed_width(const table *self, const column *of) {
    int width = MAX(of->width, 0);
    if (!of->right)
        return width;

    for (int i = self->scroll; i < end_of_view(self); i++) {
        SCOPED_BUFFER text = {0};
        write_cell(of, table_row(self, i), &text);
        width = MAX(width, draw_cells(buffer_text(&text)));
    }

    return width;
}

static void lay_out(const table *self, int room, int widths[COLUMNS_MAX]) {
    const column *columns = self->columns;
    int shares = 0;

    for (int i = 0; columns[i].title; i++) {
        widths[i] = fixed_width(self, &columns[i]);
        room -= widths[i] + 1;
        shares += MAX(-columns[i].width, 0);
    }

    for (int i = 0; columns[i].title; i++)
        if (columns[i].width < 0)
            widths[i] = MAX(room * -columns[i].width / MAX(shares, 1), NARROWEST_SHARE);
}

static void draw_column(const column *of, area line, int x, int width, style look,
                        const buffer *text) {
    int room = line.left + line.width - x;

    draw_cell(line.top, x, MIN(width, room), look, buffer_text(text), of->right);
}

static void draw_headings(const table *self, area line, const int *widths) {
    draw_cell(line.top, line.left, line.width, STYLE_HEADING, "", false);

    int x = line.left + 1;
    for (int i = 0; self->columns[i].title; i++) {
        const column *each = &self->columns[i];

        SCOPED_BUFFER text = {0};
        buffer_add_text(&text, each->title);
        if (i == self->sort && each->sort)
            buffer_add_text(&text, self->reverse ? "^" : "*");

        draw_column(each, line, x, widths[i], STYLE_HEADING, &text);
        x += widths[i] + 1;
    }
}

static void draw_row(const table *self, area line, const int *widths, const json_t *row,
                     bool selected) {
    if (selected)
        draw_cell(line.top, line.left, line.width, STYLE_SELECTED, ">", false);
    else
        draw_cell(line.top, line.left, line.width, STYLE_PLAIN, "", false);

    int x = line.left + 1;
    for (int i = 0; self->columns[i].title; i++) {
        const column *each = &self->columns[i];

        SCOPED_BUFFER text = {0};
        style look = write_cell(each, row, &text);
        if (selected)
            look = STYLE_SELECTED;
        else if (source_is_stale(&self->data))
            look = STYLE_FAINT;

        draw_column(each, line, x, widths[i], look, &text);
        x += widths[i] + 1;
    }
}

static void add_position(const table *self, buffer *out) {
    const json_t *reply = self->is_local ? NULL : self->data.reply;
    int64_t first = get_number(self->data.answered, "offset", 0);
    buffer_printf(out, "row %jd of ", first + self->selected + 1);

    int64_t total = get_number(reply, "total", -1);
    if (total >= 0)
        buffer_add_number(out, total);
    else if (get_flag(reply, "more"))
        buffer_add_text(out, "many");
    else
        buffer_add_number(out, first + table_count(self));
}

static void draw_filter(const table *self, area line) {
    int x = line.left;
    x += draw_text(line.top, x, line.width, STYLE_ACCENT, " filter: ");

    if (self->filtering) {
        int cursor = input_draw(&self->filter, line.top, x, line.width / 3, STYLE_BAR);
        draw_place_cursor(line.top, cursor);
    } else {
        input_draw(&self->filter, line.top, x, line.width / 3, STYLE_STRONG);
    }
}

static void draw_footer(const table *self, area line) {
    const source *data = &self->data;
    bool stale = source_is_stale(data);

    SCOPED_BUFFER text = {0};
    if (stale && data->reply)
        buffer_printf(&text, "stale: these rows are %jd s old",
                      (steady_ms() - data->reply_ms) / 1000);
    else if (table_count(self) > 0)
        add_position(self, &text);

    style look = stale ? STYLE_WARNING : STYLE_FAINT;
    draw_cell(line.top, line.left, line.width - 1, look, buffer_text(&text), true);

    if (self->filtering || self->filter.length > 0)
        draw_filter(self, line);
}

static const char *reason_for_no_rows(const table *self) {
    if (self->data.problem.status)
        return self->data.problem.message;
    if (self->op && !self->data.reply)
        return "Waiting for the daemon...";
    if (self->filter.length > 0)
        return "Nothing matches the filter. Esc clears it.";

    return self->empty;
}

static area line_of(area box, int index) {
    return (area){box.top + index, box.left, 1, box.width};
}

void table_draw(table *self, area box, bool focused) {
    self->height = MAX(box.height - 2, 1); /* without the headings and the footer */
    self->top = box.top + 1;
    table_refresh(self);

    int widths[COLUMNS_MAX] = {0};
    lay_out(self, box.width - 1, widths);
    draw_headings(self, line_of(box, 0), widths);

    for (int i = self->scroll; i < end_of_view(self); i++) {
        bool selected = focused && i == self->selected;
        draw_row(self, line_of(box, 1 + i - self->scroll), widths, table_row(self, i), selected);
    }

    if (table_count(self) == 0) {
        area note = {box.top + 2, box.left + 1, self->height - 1, box.width - 2};
        draw_wrapped(note, STYLE_PLAIN, reason_for_no_rows(self));
    }

    if (focused || source_is_stale(&self->data) || self->filter.length > 0)
        draw_footer(self, line_of(box, box.height - 1));
}

style column_amount(const json_t *row, const json_t *value, buffer *out) {
    (void)row;

    if (json_is_number(value))
        value_add_amount(out, json_number_value(value));
    else
        value_add(out, value);

    return STYLE_PLAIN;
}

/* 2025-03-01T12:30:00.000Z is shown as 03-01 12:30:00. */
style column_time(const json_t *row, const json_t *value, buffer *out) {
    (void)row;

    const char *time = json_string_value(value);
    if (time && strlen(time) >= strlen("2025-03-01T12:30:00"))
        buffer_printf(out, "%.5s %.8s", time + strlen("2025-"), time + strlen("2025-03-01T"));

    return STYLE_FAINT;
}
