#include "console/tui/widgets/table.h"

#include "common/base/clock.h"

#include <string.h>

enum { WINDOW_ROWS = 200, COLUMNS_MAX = 12 };

static const json_t *rows_of(const table *self) {
    return json_object_get(self->data.reply, "rows");
}

static int count_of(const table *self) {
    return (int)json_array_size(rows_of(self));
}

const json_t *table_selected(const table *self) {
    return json_array_get(rows_of(self), (size_t)self->selected);
}

static void select_row(table *self, int index) {
    self->selected = MAX(MIN(index, count_of(self) - 1), 0);
    json_decref(self->selected_key);
    self->selected_key = json_incref(json_object_get(table_selected(self), self->key));
}

void table_rewind(table *self) {
    self->offset = self->selected = self->scroll = 0;
    json_decref(self->selected_key);
    self->selected_key = NULL;
}

static json_t *request_for(const table *self) {
    json_t *request =
        json_pack("{ss sI si ss*}", "op", self->op, "offset", (json_int_t)self->offset, "limit",
                  WINDOW_ROWS, "sort", self->columns[self->sort].sort);
    json_object_update(request, self->arguments);
    if (self->filter.length > 0)
        json_object_set_new(request, "filter", json_string(self->filter.text));
    if (self->reverse)
        json_object_set_new(request, "reverse", json_true());
    return request;
}

/* The selection stays with its row as others come and go around it. */
static void follow_selection(table *self, bool current) {
    for (int i = 0; i < count_of(self); i++)
        if (json_equal(json_object_get(json_array_get(rows_of(self), (size_t)i), self->key),
                       self->selected_key)) {
            self->scroll += self->scroll > 0 || self->offset > 0 ? i - self->selected : 0;
            self->selected = i;
            return;
        }

    if (current)
        select_row(self, self->selected);
}

/* Windows overlap by half, so the selected row is in both. */
static void slide_window(table *self) {
    if (self->selected >= WINDOW_ROWS * 4 / 5 && get_flag(self->data.reply, "more"))
        self->offset += WINDOW_ROWS / 2;
    else if (self->offset > 0 && self->selected < WINDOW_ROWS / 5)
        self->offset = MAX(self->offset - WINDOW_ROWS / 2, 0);
}

static void refresh_rows(table *self) {
    source_collect(&self->data);
    json_auto_t *wanted = request_for(self);
    bool current = json_equal(wanted, self->data.answered);
    follow_selection(self, current);
    if (current)
        slide_window(self);

    source_follow(&self->data, request_for(self));
    self->scroll = MAX(MIN(self->scroll, self->selected), self->selected - self->height + 1);
    self->scroll = MAX(MIN(self->scroll, count_of(self) - self->height), 0);
}

static void write_cell(const column *of, const json_t *row, buffer *text, style *look) {
    const json_t *value = json_object_get(row, of->field);
    buffer_extend(text, 0);
    *look = STYLE_PLAIN;
    if (of->write)
        *look = of->write(row, value, text);
    else
        value_add(text, value);
}

/* A column of numbers grows rather than hide digits. */
static int lay_out(const table *self, int total, int *widths) {
    int count = 0, shares = 0;
    for (const column *each = self->columns; each->title; each++, count++) {
        widths[count] = MAX(each->width, 0);
        for (int i = self->scroll;
             each->right && i < MIN(self->scroll + self->height, count_of(self)); i++) {
            SCOPED_BUFFER text = {0};
            style look;
            write_cell(each, json_array_get(rows_of(self), (size_t)i), &text, &look);
            widths[count] = MAX(widths[count], draw_cells(text.data));
        }
        shares += MAX(-each->width, 0);
        total -= widths[count] + 1;
    }

    for (int i = 0; i < count; i++)
        if (self->columns[i].width < 0)
            widths[i] = MAX(total * -self->columns[i].width / MAX(shares, 1), 8);
    return count;
}

/* With no row, the headings. */
static void draw_row(const table *self, area line, const int *widths, const json_t *row,
                     bool selected) {
    int x = line.left + 1;
    draw_cell(line.top, line.left, line.width,
              !row       ? STYLE_HEADING
              : selected ? STYLE_SELECTED
                         : STYLE_PLAIN,
              selected ? ">" : "", false);

    for (int i = 0; self->columns[i].title; x += widths[i++] + 1) {
        const column *each = &self->columns[i];
        SCOPED_BUFFER text = {0};
        style look = STYLE_HEADING;
        if (row)
            write_cell(each, row, &text, &look);
        else
            buffer_printf(&text, "%s%s", each->title,
                          i != self->sort || !each->sort ? ""
                          : self->reverse                ? "^"
                                                         : "*");
        if (row && source_is_stale(&self->data))
            look = STYLE_FAINT;
        draw_cell(line.top, x, MIN(widths[i], line.left + line.width - x),
                  selected ? STYLE_SELECTED : look, text.data, each->right);
    }
}

static void draw_footer(const table *self, area line) {
    SCOPED_BUFFER text = {0};
    const source *data = &self->data;
    bool stale = source_is_stale(data);
    int64_t first = get_number(data->answered, "offset", 0);
    int64_t total = get_number(data->reply, "total",
                               get_flag(data->reply, "more") ? -1 : first + count_of(self));

    if (stale && data->reply)
        buffer_printf(&text, "stale: these rows are %jd s old",
                      (steady_ms() - data->reply_ms) / 1000);
    else if (count_of(self) > 0)
        buffer_printf(&text, total < 0 ? "row %jd of many" : "row %jd of %jd",
                      first + self->selected + 1, total);

    draw_cell(line.top, line.left, line.width - 1, stale ? STYLE_WARNING : STYLE_FAINT,
              buffer_text(&text), true);
    if (!self->filtering && self->filter.length == 0)
        return;

    int x = line.left + draw_text(line.top, line.left, line.width, STYLE_ACCENT, " filter: ");
    x = input_draw(&self->filter, line.top, x, line.width / 3,
                   self->filtering ? STYLE_BAR : STYLE_STRONG);
    if (self->filtering)
        draw_place_cursor(line.top, x);
}

static const char *reason_for_no_rows(const table *self) {
    if (self->data.problem.status)
        return self->data.problem.message;
    if (!self->data.reply)
        return "Waiting for the daemon...";
    return self->filter.length > 0 ? "Nothing matches the filter. Esc clears it." : self->empty;
}

void table_draw(table *self, area box, bool focused) {
    int widths[COLUMNS_MAX] = {0};
    self->height = MAX(box.height - 2, 1);
    refresh_rows(self);
    lay_out(self, box.width - 1, widths);
    draw_row(self, (area){box.top, box.left, 1, box.width}, widths, NULL, false);

    for (int i = self->scroll; i < MIN(self->scroll + self->height, count_of(self)); i++)
        draw_row(self, (area){box.top + 1 + i - self->scroll, box.left, 1, box.width}, widths,
                 json_array_get(rows_of(self), (size_t)i), focused && i == self->selected);

    if (count_of(self) == 0)
        draw_wrapped((area){box.top + 2, box.left + 1, self->height - 1, box.width - 2},
                     STYLE_PLAIN, reason_for_no_rows(self));
    if (focused || source_is_stale(&self->data) || self->filter.length > 0)
        draw_footer(self, (area){box.top + box.height - 1, box.left, 1, box.width});
}

void table_retarget(table *self, json_t *arguments) {
    json_decref(self->arguments);
    json_decref(self->data.reply);
    json_decref(self->data.answered);
    self->arguments = arguments;
    self->data.reply = self->data.answered = NULL;
    self->data.due_ms = 0;
    table_rewind(self);
}

void table_move(table *self, int key) {
    int by = key == SPECIAL(KEY_NPAGE)              ? self->height
             : key == SPECIAL(KEY_PPAGE)            ? -self->height
             : key == SPECIAL(KEY_END)              ? WINDOW_ROWS
             : key == SPECIAL(KEY_UP) || key == 'k' ? -1
                                                    : 1;
    int64_t total = get_number(self->data.reply, "total", 0);

    if (key == SPECIAL(KEY_HOME) ||
        (key == SPECIAL(KEY_END) && total > self->offset + WINDOW_ROWS)) {
        table_rewind(self);
        self->offset = key == SPECIAL(KEY_END) ? total - WINDOW_ROWS : 0;
        self->selected = key == SPECIAL(KEY_END) ? WINDOW_ROWS - 1 : 0;
    } else {
        select_row(self, self->selected + by);
    }
}

void table_cycle_sort(table *self) {
    int next = self->sort;
    do
        next = self->columns[next + 1].title ? next + 1 : 0;
    while (next != self->sort && !self->columns[next].sort);
    self->sort = next;
    table_rewind(self);
}

void table_reverse(table *self) {
    self->reverse = !self->reverse;
    table_rewind(self);
}

void table_clear_filter(table *self) {
    input_set(&self->filter, "");
    self->filtering = false;
    self->offset = 0;
}

void table_filter_key(table *self, int key) {
    if (key == KEY_ESCAPE)
        table_clear_filter(self);
    else if (key == KEY_RETURN)
        self->filtering = false;
    else if (input_key(&self->filter, key))
        table_rewind(self);
    else if (key == SPECIAL(KEY_UP) || key == SPECIAL(KEY_DOWN))
        table_move(self, key);
}

style column_amount(const json_t *row, const json_t *value, buffer *out) {
    (void)row;
    if (json_is_number(value))
        value_add_amount(out, json_number_value(value));
    else
        value_add(out, value);
    return STYLE_PLAIN;
}

style column_time(const json_t *row, const json_t *value, buffer *out) {
    const char *time = json_string_value(value);
    (void)row;
    if (time && strlen(time) >= 19)
        buffer_printf(out, "%.5s %.8s", time + 5, time + 11);
    return STYLE_FAINT;
}
