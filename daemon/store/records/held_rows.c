#include "daemon/store/records/held_rows.h"

#include "daemon/store/ledger/ledger.h"

#include <glib.h>
#include <string.h>

/* `by_number` is for the ledger, where it is read by counter. */
static void add_part(GPtrArray *parts, const char *name, buffer *where, bool by_number) {
    g_ptr_array_add(parts, json_pack("{so so sb}", "name", text_json(name), "where",
                                     json_string_nocheck(where->data), "by_number", by_number));
    buffer_cut(where, 0);
}

/* The keys of a grade-code type A##B are in one space with those of the scope B of A. */
static void leave_out_look_alike(store *store, buffer *where, const holding *held) {
    SCOPED_BUFFER start = {0};
    buffer_printf(&start, "%s##", held->type.key);

    buffer_add_text(where, " AND NOT ");
    db_add_starts(&store->db, where, "counter", start.data);
}

/* A counter's entries may be in its type's space, which all scopes share. */
static void add_parts(store *store, const table *table, const holding *held, GPtrArray *parts) {
    const column *first = table->columns;
    SCOPED_BUFFER where = {0};
    if (first->place == PLACE_TREE && held->kind == KIND_RULE) {
        SCOPED_BUFFER end = {0};
        buffer_printf(&end, "%s\n", held->key);
        db_add(&store->db, &where, "%-s >= %s AND %-s < %s", first->name, held->key, first->name,
               end.data);
        add_part(parts, held->key, &where, false);
    }

    char space[COUNTER_ID_SIZE];
    ledger_space(held->kind, held->type, held->scope, space);
    bool is_ledger = first->place == PLACE_SPACE;
    if (is_ledger) {
        SCOPED_BUFFER name = {0};
        buffer_printf(&name, "\t%s", space);
        db_add(&store->db, &where, "space = %s", space);
        if (held->kind == KIND_RULE)
            leave_out_look_alike(store, &where, held);
        add_part(parts, name.data, &where, false);
    }

    bool has_counters =
        is_ledger || first->place == PLACE_ROW || text_equal(table->name, "pk_seed");
    for (size_t i = 0; has_counters && i < held->counter_count; i++) {
        if (is_ledger)
            db_add(&store->db, &where, "counter = %s AND space <> %s", held->counters[i], space);
        else
            db_add(&store->db, &where, "%-s = %s", tables_key_column(store, table, 0),
                   held->counters[i]);
        add_part(parts, held->counters[i], &where, is_ledger);
    }
}

static int by_part_name(const void *left, const void *right) {
    return strcmp(get_text(*(json_t *const *)left, "name", ""),
                  get_text(*(json_t *const *)right, "name", ""));
}

json_t *held_rows_parts(store *store, const table *table, const holding *held, size_t count) {
    g_autoptr(GPtrArray) parts = g_ptr_array_new();
    for (size_t i = 0; i < count; i++)
        add_parts(store, table, &held[i], parts);
    g_ptr_array_sort(parts, by_part_name);

    json_t *sorted = json_array();
    for (size_t i = 0; i < parts->len; i++)
        json_array_append_new(sorted, parts->pdata[i]);
    return sorted;
}

/* A part goes by the table's last key column, or first by number. `after` is its name and those. */
static void read_part(store *store, const table *table, const json_t *part, const json_t *after,
                      json_t *rows) {
    const char *key = tables_key_column(store, table, table->keys - 1);
    bool by_number = get_flag(part, "by_number");

    SCOPED_BUFFER query = {0};
    tables_add_columns(&query, table);
    buffer_printf(&query, " FROM %s%s WHERE %s", table->name,
                  by_number ? store->db.driver->ledger_by_number : "", get_text(part, "where", ""));

    if (after) {
        int64_t number = json_integer_value(json_array_get(after, 2));
        if (by_number)
            buffer_printf(&query, " AND last_number >= %jd AND (last_number > %jd OR", number,
                          number);
        else
            buffer_add_text(&query, " AND (");

        buffer_printf(&query, " %s > ", key);
        tables_add_key_value(store, &query, table, table->keys - 1, json_array_get(after, 1));
        buffer_add_text(&query, ")");
    }

    const db_rows *found = db_query(&store->db, "SELECT %-s ORDER BY %-s%-s LIMIT %jd", query.data,
                                    by_number ? "last_number, space, " : "", key,
                                    EXPORT_ROWS - (int64_t)json_array_size(rows));
    for (size_t i = 0; i < found->count; i++)
        json_array_append_new(rows, columns_to_json(table->columns, found, i));
}

json_t *held_rows_export(store *store, const table *table, const holding *held, size_t count,
                         const json_t *after) {
    json_auto_t *parts = held_rows_parts(store, table, held, count);
    const char *reached = json_string_value(json_array_get(after, 0));
    json_t *rows = json_array();

    for (size_t i = 0; i < json_array_size(parts); i++) {
        const json_t *part = json_array_get(parts, i);
        int order = reached ? strcmp(get_text(part, "name", ""), reached) : 1;
        if (order < 0)
            continue;

        read_part(store, table, part, order == 0 ? after : NULL, rows);
        const json_t *last = json_array_get(rows, EXPORT_ROWS - 1);
        if (last)
            return json_pack("{so s[OOI]}", "rows", rows, "after", json_object_get(part, "name"),
                             json_object_get(last, table->columns[table->keys - 1].name),
                             (json_int_t)get_number(last, "last_number", 0));
    }

    return json_pack("{so sn}", "rows", rows, "after");
}

int64_t held_rows_count(store *store, const table *table, const char *column, const holding *held) {
    json_auto_t *parts = held_rows_parts(store, table, held, 1);
    int64_t count = 0;
    for (size_t i = 0; i < json_array_size(parts); i++)
        count += db_value(&store->db, "SELECT COUNT(%-s) FROM %-s WHERE %-s", column, table->name,
                          get_text(json_array_get(parts, i), "where", ""));
    return count;
}
