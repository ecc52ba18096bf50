#include "daemon/store/records/tables.h"

#include <string.h>

enum { EXPORT_ROWS = 1000 };

// clang-format off
#define COLUMNS(...) .columns = (const column[]){__VA_ARGS__, {0}}
#define TEXT(name) {name, COLUMN_TEXT, .sql = NULL}
#define KEYED(name, where) {name, COLUMN_TEXT, .place = (where)}
#define NUMBER(name) {name, COLUMN_NUMBER, .sql = NULL}
#define OPTIONAL(name, type) {name, type, .nullable = true}

/* Definitions come before counters, while any counter of theirs can only be this store's own. */
const table tables[] = {
    {"pk_name", 2, COLUMNS(TEXT("kind"), TEXT("spelling"), TEXT("name"), NUMBER("folds")),
        .exported = "kind IN ('type', 'scope')"},
    {"pk_definition", 2, COLUMNS(TEXT("kind"), TEXT("name"), TEXT("body"))},
    {"pk_seed", 1, COLUMNS(TEXT("type"), OPTIONAL("value", COLUMN_NUMBER))},
    {"pk_mark", 1, COLUMNS(TEXT("type"), OPTIONAL("value", COLUMN_NUMBER))},
    {"pk_claim", 2, COLUMNS(KEYED("tree", PLACE_TREE), TEXT("code"))},
    {"pk_ledger", 2, COLUMNS(KEYED("space", PLACE_SPACE), TEXT("request_key"), TEXT("arguments"), KEYED("counter", PLACE_ROW),
        NUMBER("first_number"), NUMBER("last_number"), TEXT("prefix"), TEXT("suffix"), NUMBER("width"),
        NUMBER("issued_ms"), OPTIONAL("expires_ms", COLUMN_NUMBER), OPTIONAL("day", COLUMN_NUMBER),
        OPTIONAL("style", COLUMN_NUMBER))},
    {"pk_latest", 1, COLUMNS(KEYED("counter", PLACE_ROW), {"day", COLUMN_NUMBER, .incidental = true})},
    {"pk_code", 1, COLUMNS(KEYED("name", PLACE_TREE), TEXT("code"), NUMBER("number"), OPTIONAL("label", COLUMN_TEXT),
        NUMBER("implied"), NUMBER("retired"), OPTIONAL("moved_to", COLUMN_TEXT))},
    {"pk_void", 2, COLUMNS(KEYED("counter", PLACE_ROW), NUMBER("number"), TEXT("reason"), TEXT("who"), NUMBER("voided_ms"))},
    {"pk_log", 2, COLUMNS(NUMBER("at_ms"), NUMBER("revision"), TEXT("who"), TEXT("action"), TEXT("subject"),
        TEXT("old_state"), TEXT("new_state"))},
    {0},
};
// clang-format on

const table *tables_find(const char *name) {
    for (const table *each = tables; each->name; each++)
        if (text_equal(each->name, name))
            return each;
    return NULL;
}

void tables_add_columns(buffer *out, const table *table) {
    columns_add_names(out, table->columns, columns_count(table->columns));
}

static void add_value(const store *store, buffer *out, const json_t *value) {
    if (json_is_integer(value))
        buffer_add_number(out, json_integer_value(value));
    else
        db_add(&store->db, out, "%s", json_string_value(value));
}

static void add_select(const store *store, buffer *out, const table *table) {
    buffer_add_text(out, "SELECT ");
    tables_add_columns(out, table);
    buffer_printf(out, " FROM %s%s", table->name,
                  text_equal(table->name, "pk_seed") ? store->facts.by_name
                                                     : store->db.driver->by_primary_key);
}

/* Rows that equal `after` in its first `same` key columns, and are above it in the next. Ordered by
 * the equal columns too, MariaDB would sort all the rest of the table for every page. */
static void read_past(store *store, const table *table, const json_t *after, size_t same,
                      json_t *rows) {
    SCOPED_BUFFER query = {0};
    add_select(store, &query, table);
    buffer_printf(&query, " WHERE %s", table->exported ? table->exported : "1 = 1");
    for (size_t i = 0; after && i <= same; i++) {
        buffer_printf(&query, " AND %s %s ", table->columns[i].name, i < same ? "=" : ">");
        add_value(store, &query, json_array_get(after, i));
    }
    buffer_add_text(&query, " ORDER BY ");
    columns_add_names(&query, table->columns + same, table->keys - same);

    const db_rows *found = db_query(&store->db, "%-s LIMIT %jd", query.data,
                                    EXPORT_ROWS - (int64_t)json_array_size(rows));
    for (size_t i = 0; i < found->count; i++)
        json_array_append_new(rows, columns_to_json(table->columns, found, i));
}

json_t *tables_export(store *store, const table *table, const json_t *after) {
    json_t *rows = json_array();
    for (size_t same = after ? table->keys : 1; same > 0 && json_array_size(rows) < EXPORT_ROWS;
         same--)
        read_past(store, table, after, same - 1, rows);

    const json_t *last = json_array_get(rows, EXPORT_ROWS - 1);
    json_t *next = last ? json_array() : NULL;
    for (size_t i = 0; last && i < table->keys; i++)
        json_array_append(next, json_object_get(last, table->columns[i].name));
    return json_pack("{so so?}", "rows", rows, "after", next);
}

bool tables_is_row(const table *table, const json_t *row) {
    size_t present = 0;
    for (size_t i = 0; i < columns_count(table->columns); i++) {
        const column *column = &table->columns[i];
        const json_t *cell = json_object_get(row, column->name);
        present += cell != NULL;
        if (column->nullable && (!cell || json_is_null(cell)))
            continue;

        if (column->type == COLUMN_TEXT
                ? !json_is_string(cell)
                : !json_is_integer(cell) || (json_integer_value(cell) < 0 && !column->nullable))
            return false;
    }
    return json_object_size(row) == present;
}

void tables_add_values(const store *store, buffer *out, const table *table, const json_t *row,
                       size_t first, size_t end) {
    for (size_t i = first; i < end; i++) {
        const column *column = &table->columns[i];
        buffer_add_text(out, i > first ? "," : "");
        add_value(store, out, json_object_get(row, column->name));
    }
}

/* Rows that differ only in their last key column share a lookup. */
static json_t *ask_for_keys(store *store, const table *table, const json_t *rows) {
    json_auto_t *groups = json_object();
    const json_t *row;
    size_t index;
    json_array_foreach (rows, index, row) {
        SCOPED_BUFFER start = {0};
        for (size_t i = 0; i + 1 < table->keys; i++) {
            buffer_printf(&start, "%s = ", table->columns[i].name);
            tables_add_values(store, &start, table, row, i, i + 1);
            buffer_add_text(&start, " AND ");
        }
        if (!json_object_get(groups, buffer_text(&start)))
            json_object_set_new_nocheck(groups, buffer_text(&start), json_array());
        json_array_append(json_object_get(groups, buffer_text(&start)), (json_t *)row);
    }

    size_t count = 0;
    const db_rows **asked = store_allocate(store, json_object_size(groups) * sizeof(db_rows *));
    const char *start;
    const json_t *group;
    json_object_foreach (groups, start, group) {
        SCOPED_BUFFER query = {0};
        add_select(store, &query, table);
        buffer_printf(&query, " WHERE %s%s IN (", start, table->columns[table->keys - 1].name);
        json_array_foreach (group, index, row) {
            buffer_add_text(&query, index ? "," : "");
            tables_add_values(store, &query, table, row, table->keys - 1, table->keys);
        }
        asked[count++] = db_later(&store->db, "%-s)", query.data);
    }
    db_send(&store->db);

    json_t *found = json_array();
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < asked[i]->count; j++)
            json_array_append_new(found, columns_to_json(table->columns, asked[i], j));
    return found;
}

/* Grade codes ignore case, and they are the only keys that do without being folded. */
static void add_key(const store *store, buffer *out, const table *table, const json_t *row) {
    tables_add_values(store, out, table, row, 0, table->keys - 1);
    size_t last = out->length;
    tables_add_values(store, out, table, row, table->keys - 1, table->keys);
    if (text_equal(table->columns[table->keys - 1].name, "code"))
        text_fold(out->data + last, out->length - last + 1, out->data + last);
}

/* When and by whom the same thing was done does not make it another. */
static bool is_same(const store *store, const table *table, const json_t *a, const json_t *b) {
    for (size_t i = table->keys; i < columns_count(table->columns); i++) {
        const column *column = &table->columns[i];
        SCOPED_BUFFER ours = {0};
        SCOPED_BUFFER theirs = {0};
        tables_add_values(store, &ours, table, a, i, i + 1);
        tables_add_values(store, &theirs, table, b, i, i + 1);

        bool incidental = column->incidental || strstr(column->name, "_ms") ||
                          text_equal(column->name, "who") || !json_object_get(b, column->name);
        if (!incidental && !text_equal(ours.data, theirs.data))
            return false;
    }
    return true;
}

json_t *tables_missing(store *store, const table *table, const json_t *rows, fault *why) {
    json_auto_t *found = ask_for_keys(store, table, rows);
    json_auto_t *by_key = json_object(), *missing = json_array();
    json_t *row;
    size_t index;
    json_array_foreach (found, index, row) {
        SCOPED_BUFFER key = {0};
        add_key(store, &key, table, row);
        json_object_set_nocheck(by_key, key.data, row);
    }

    json_array_foreach (rows, index, row) {
        SCOPED_BUFFER key = {0};
        add_key(store, &key, table, row);
        const json_t *ours = json_object_get(by_key, key.data);
        if (ours && !is_same(store, table, ours, row)) {
            SCOPED_BUFFER shown = {0};
            tables_add_values(store, &shown, table, row, 0, table->keys);
            fault_set(why, PKSEED_CONFLICT, "%s has another row under %.400s in this store",
                      table->name, shown.data);
            return NULL;
        }

        if (!ours) {
            json_object_set_nocheck(by_key, key.data, row);
            json_array_append(missing, row);
        }
    }
    return json_incref(missing);
}

bool tables_is_empty(store *store, const table *table) {
    return !db_value(&store->db, "SELECT 1 FROM %-s LIMIT 1", table->name);
}
