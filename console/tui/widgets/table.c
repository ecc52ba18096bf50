#include "console/tui/widgets/table.h"

enum { WINDOW_ROWS = 200 };

static const json_t *rows_of(const table *self) {
    if (self->is_local)
        return self->shown_rows;

    return json_object_get(self->data.reply, "rows");
}

int table_count(const table *self) {
    return (int)json_array_size(rows_of(self));
}

const json_t *table_row(const table *self, int index) {
    return json_array_get(rows_of(self), (size_t)index);
}

const json_t *table_selected(const table *self) {
    return table_row(self, self->selected);
}

static void select_row(table *self, int index) {
    self->selected = clamp(index, 0, table_count(self) - 1);

    json_decref(self->selected_key);
    self->selected_key = json_incref(json_object_get(table_selected(self), self->key));
}

void table_rewind(table *self) {
    self->offset = 0;
    self->selected = 0;
    self->scroll = 0;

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

/* The selection stays with its row as others come and go around it. False if the row has gone. */
static bool follow_selection(table *self) {
    for (int i = 0; i < table_count(self); i++) {
        const json_t *key = json_object_get(table_row(self, i), self->key);
        if (!json_equal(key, self->selected_key))
            continue;

        /* The row keeps its line too, except at the very top, where new rows should be seen. */
        if (self->scroll > 0 || self->offset > 0)
            self->scroll += i - self->selected;

        self->selected = i;
        return true;
    }

    return false;
}

/* Windows overlap by half, so the selected row is in both. */
static void slide_window(table *self) {
    if (self->selected >= WINDOW_ROWS * 4 / 5 && get_flag(self->data.reply, "more"))
        self->offset += WINDOW_ROWS / 2;
    else if (self->offset > 0 && self->selected < WINDOW_ROWS / 5)
        self->offset = MAX(self->offset - WINDOW_ROWS / 2, 0);
}

void table_set_rows(table *self, json_t *rows) {
    if (rows == self->all_rows)
        return;

    json_decref(self->all_rows);
    json_decref(self->shown_for);
    self->all_rows = json_incref(rows);
    self->shown_for = NULL;
}

static void refresh_local(table *self) {
    if (self->op) {
        json_t *request = json_pack("{ss}", "op", self->op);
        json_object_update(request, self->arguments);
        source_follow(&self->data, request);
        table_set_rows(self, json_object_get(self->data.reply, "rows"));
    }

    table_arrange(self);
    bool is_in_place =
        json_equal(json_object_get(table_selected(self), self->key), self->selected_key);
    if (!is_in_place && !follow_selection(self))
        select_row(self, self->selected);
}

static void refresh_window(table *self) {
    source_collect(&self->data);
    bool followed = follow_selection(self);

    json_auto_t *wanted = request_for(self);
    if (json_equal(wanted, self->data.answered)) {
        if (!followed)
            select_row(self, self->selected);
        slide_window(self);
    }

    source_follow(&self->data, request_for(self));
}

void table_refresh(table *self) {
    if (self->is_local)
        refresh_local(self);
    else
        refresh_window(self);

    self->scroll = list_scroll(self->scroll, self->selected, self->height);
    self->scroll = clamp(self->scroll, 0, table_count(self) - self->height);
}

void table_retarget(table *self, json_t *arguments) {
    json_decref(self->arguments);
    self->arguments = arguments;

    json_decref(self->data.reply);
    json_decref(self->data.answered);
    self->data.reply = NULL;
    self->data.answered = NULL;
    self->data.due_ms = 0;
    table_set_rows(self, NULL);

    table_rewind(self);
}

/* Where the daemon gives no total, this goes only as far as has been fetched. */
static void move_to_end(table *self) {
    int64_t total = get_number(self->data.reply, "total", 0);
    if (self->is_local || total <= self->offset + WINDOW_ROWS) {
        select_row(self, table_count(self));
        return;
    }

    table_rewind(self);
    self->offset = total - WINDOW_ROWS;
    self->selected = WINDOW_ROWS - 1;
}

void table_move(table *self, int key) {
    if (key == SPECIAL(KEY_HOME))
        table_rewind(self);
    else if (key == SPECIAL(KEY_END))
        move_to_end(self);
    else
        select_row(self, self->selected + list_step(self->height, key));
}

void table_click(table *self, int y) {
    int line = y - self->top;
    if (line >= 0 && line < self->height && self->scroll + line < table_count(self))
        select_row(self, self->scroll + line);
}

json_t *table_fields(const table *self) {
    json_t *fields = json_pack("{sO* sO*}", "type", json_object_get(self->arguments, "type"),
                               "scope", json_object_get(self->arguments, "scope"));
    const json_t *row = table_selected(self);
    if (row && self->as_fields)
        json_object_update_new(fields, self->as_fields(row));
    else
        json_object_update(fields, (json_t *)row);

    return fields;
}

void table_cycle_sort(table *self) {
    int next = self->sort;
    do {
        next++;
        if (!self->columns[next].title)
            next = 0;
    } while (next != self->sort && !self->columns[next].sort);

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
    if (key == KEY_ESCAPE) {
        table_clear_filter(self);
    } else if (key == KEY_RETURN) {
        self->filtering = false;
    } else if (key == SPECIAL(KEY_UP) || key == SPECIAL(KEY_DOWN)) {
        table_move(self, key);
    } else {
        bool edited = input_key(&self->filter, key);
        if (edited)
            table_rewind(self);
    }
}
