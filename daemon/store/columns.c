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
    for (size_t i = 0; i < count; i++)
        buffer_printf(out, "%s%s", i ? ", " : "", sql_of(&columns[i]));
}

/* A cell that is not what its column should hold is shown as it is. */
static json_t *cell_to_json(const db_rows *rows, size_t row, size_t index, column_type type) {
    const char *text = db_text(rows, row, index);
    json_t *parsed = text && type == COLUMN_JSON ? json_loads(text, JSON_DECODE_ANY, NULL) : NULL;
    int64_t number;
    if (parsed)
        return parsed;
    if (!text || type == COLUMN_TEXT || type == COLUMN_JSON || !db_whole(rows, row, index, &number))
        return text_json(text);

    if (type != COLUMN_TIME)
        return type == COLUMN_FLAG ? json_boolean(number) : json_integer(number);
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

json_t *columns_page(store *store, const column *columns, const char *table, const char *condition,
                     const char *exact_request, const list_arguments *page) {
    SCOPED_BUFFER query = {0};
    bool filtered = page->filter && *page->filter;
    columns_add_names(&query, columns, columns_count(columns));
    buffer_printf(&query, " FROM %s WHERE %s AND (%s", table, condition ? condition : "1 = 1",
                  filtered ? "0 = 1" : "1 = 1");
    for (const column *each = columns; filtered && each->name; each++) {
        if (!each->searched)
            continue;
        buffer_add_text(&query, " OR ");
        db_add_like(&store->db, &query, sql_of(each), "%", page->filter, "%");
    }

    const db_rows *found = db_query(&store->db, "SELECT %-s) ORDER BY %-s LIMIT %jd OFFSET %jd",
                                    query.data, exact_request, page->limit + 1, page->offset);
    json_t *rows = json_array();
    for (size_t i = 0; i < MIN(found->count, (size_t)page->limit); i++)
        json_array_append_new(rows, columns_to_json(columns, found, i));
    return json_pack("{so sb}", "rows", rows, "more", found->count > (size_t)page->limit);
}
