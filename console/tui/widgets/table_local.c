/* Filtering and sorting a table whose rows are all here. */
#include "console/tui/widgets/table.h"

#include <glib.h>
#include <string.h>
#include <strings.h>

static bool matches(const table *self, const json_t *row) {
    if (self->filter.length == 0)
        return true;

    for (const column *each = self->columns; each->title; each++) {
        const char *text = get_text(row, each->field, NULL);
        if (text && strcasestr(text, self->filter.text))
            return true;
    }

    return false;
}

static int compare_rows(const void *left, const void *right, void *field) {
    const json_t *a = json_object_get(*(json_t *const *)left, field);
    const json_t *b = json_object_get(*(json_t *const *)right, field);
    if (json_is_string(a) && json_is_string(b))
        return strcasecmp(json_string_value(a), json_string_value(b));
    if (json_is_integer(a) && json_is_integer(b))
        return (json_integer_value(a) > json_integer_value(b)) -
               (json_integer_value(a) < json_integer_value(b));

    return json_is_true(a) - json_is_true(b);
}

void table_arrange(table *self) {
    size_t count = json_array_size(self->all_rows);
    json_auto_t *wanted =
        json_pack("[sibI]", self->filter.text, self->sort, self->reverse, (json_int_t)count);
    if (json_equal(wanted, self->shown_for))
        return;

    g_autoptr(GPtrArray) rows = g_ptr_array_new();
    for (size_t i = 0; i < count; i++) {
        if (matches(self, json_array_get(self->all_rows, i)))
            g_ptr_array_add(rows, json_array_get(self->all_rows, i));
    }

    /* The first column is in the order that they came in. */
    if (self->sort > 0)
        g_ptr_array_sort_with_data(rows, compare_rows, (char *)self->columns[self->sort].field);

    json_decref(self->shown_rows);
    self->shown_rows = json_array();
    for (guint i = 0; i < rows->len; i++)
        json_array_append(self->shown_rows, rows->pdata[self->reverse ? rows->len - 1 - i : i]);

    json_decref(self->shown_for);
    self->shown_for = json_incref(wanted);
}
