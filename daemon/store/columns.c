#include "daemon/store/columns.h"

size_t columns_count(const column *columns) {
    size_t count = 0;
    while (columns[count].name)
        count++;

    return count;
}

static const char *sql_of(const column *column) {
    return column->sql ? column->sql : column->name;
}

void columns_add_names(buffer *out, const column *columns, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (i > 0)
            buffer_add_text(out, ", ");
        buffer_add_text(out, sql_of(&columns[i]));
    }
}

/* A cell that is not what its column should hold is shown as it is. */
static json_t *cell_to_json(const db_rows *rows, size_t row, size_t index, column_type type) {
    const char *text = db_text(rows, row, index);
    if (!text || type == COLUMN_TEXT)
        return text_json(text);

    if (type == COLUMN_JSON) {
        json_t *parsed = json_loads(text, JSON_DECODE_ANY, NULL);
        if (parsed)
            return parsed;
        return text_json(text);
    }

    int64_t number;
    if (!db_whole(rows, row, index, &number))
        return text_json(text);
    if (type == COLUMN_FLAG)
        return json_boolean(number);
    if (type == COLUMN_NUMBER)
        return json_integer(number);

    char when[TIME_SIZE];
    text_time(when, number);
    return json_string(when);
}

json_t *columns_to_json(const column *columns, const db_rows *rows, size_t row) {
    json_t *object = json_object();
    for (size_t i = 0; i < rows->columns; i++)
        json_object_set_new_nocheck(object, columns[i].name,
                                    cell_to_json(rows, row, i, columns[i].type));

    return object;
}

static void add_filter(const db *db, buffer *out, const column *columns, const char *filter) {
    if (!filter || !*filter) {
        buffer_add_text(out, "1 = 1");
        return;
    }

    buffer_add_text(out, "0 = 1");
    for (const column *each = columns; each->name; each++) {
        if (!each->searched)
            continue;

        buffer_add_text(out, " OR ");
        db_add_contains(db, out, sql_of(each), filter);
    }
}

json_t *columns_page(store *store, const column *columns, const char *table, const char *condition,
                     const char *order, const list_arguments *page) {
    if (!condition)
        condition = "1 = 1";

    SCOPED_BUFFER query = {0};
    columns_add_names(&query, columns, columns_count(columns));
    buffer_printf(&query, " FROM %s WHERE %s AND (", table, condition);
    add_filter(&store->db, &query, columns, page->filter);

    /* One row beyond the page tells whether there are more. */
    const db_rows *found = db_query(&store->db, "SELECT %-s) ORDER BY %-s LIMIT %jd OFFSET %jd",
                                    query.data, order, page->limit + 1, page->offset);
    size_t shown = MIN(found->count, (size_t)page->limit);

    json_t *rows = json_array();
    for (size_t i = 0; i < shown; i++)
        json_array_append_new(rows, columns_to_json(columns, found, i));

    return json_pack("{so sb}", "rows", rows, "more", found->count > shown);
}
