#include "daemon/store/records/tables.h"

#include <glib.h>
#include <string.h>

// clang-format off
#define COLUMNS(...) .columns = (const column[]){__VA_ARGS__, {0}}
#define TEXT(name) {name, COLUMN_TEXT, .sql = NULL}
#define KEYED(name, where) {name, COLUMN_TEXT, .place = (where)}
#define NUMBER(name) {name, COLUMN_NUMBER, .sql = NULL}
#define OPTIONAL(name, type) {name, type, .nullable = true}

/* Definitions come before counters, while any counter of theirs can only be this store's own. */
const table tables[] = {
    {"pk_name", 2,
        COLUMNS(TEXT("kind"), TEXT("spelling"), TEXT("name"), NUMBER("folds")),
        .exported = "kind IN ('type', 'scope')"},
    {"pk_definition", 2,
        COLUMNS(TEXT("kind"), TEXT("name"), TEXT("body"))},
    {"pk_seed", 1,
        COLUMNS(TEXT("type"), OPTIONAL("value", COLUMN_NUMBER))},
    {"pk_mark", 1,
        COLUMNS(TEXT("type"), OPTIONAL("value", COLUMN_NUMBER))},
    {"pk_claim", 2,
        COLUMNS(KEYED("tree", PLACE_TREE), TEXT("code"))},
    {"pk_ledger", 2,
        COLUMNS(KEYED("space", PLACE_SPACE), TEXT("request_key"), TEXT("arguments"),
                KEYED("counter", PLACE_ROW), NUMBER("first_number"), NUMBER("last_number"),
                TEXT("prefix"), TEXT("suffix"), NUMBER("width"), NUMBER("issued_ms"),
                OPTIONAL("expires_ms", COLUMN_NUMBER), OPTIONAL("day", COLUMN_NUMBER),
                OPTIONAL("style", COLUMN_NUMBER), OPTIONAL("reference", COLUMN_TEXT))},
    {"pk_latest", 1,
        COLUMNS(KEYED("counter", PLACE_ROW), {"day", COLUMN_NUMBER, .incidental = true})},
    {"pk_code", 1,
        COLUMNS(KEYED("name", PLACE_TREE), TEXT("code"), NUMBER("number"),
                OPTIONAL("label", COLUMN_TEXT), NUMBER("implied"), NUMBER("retired"),
                OPTIONAL("moved_to", COLUMN_TEXT))},
    {"pk_void", 2,
        COLUMNS(KEYED("counter", PLACE_ROW), NUMBER("number"), TEXT("reason"), TEXT("who"),
                NUMBER("voided_ms"))},
    {"pk_log", 2,
        COLUMNS(NUMBER("at_ms"), NUMBER("revision"), TEXT("who"), TEXT("action"), TEXT("subject"),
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

static bool is_caseless(const store *store, const table *table, size_t key) {
    if (text_equal(table->name, "pk_seed"))
        return store->facts.ignores_case;

    return text_equal(table->columns[key].name, "code");
}

const char *tables_key_column(const store *store, const table *table, size_t key) {
    if (!is_caseless(store, table, key))
        return table->columns[key].name;

    return key == 0 ? store_row_column(store) : CASELESS(&store->db, "code");
}

void tables_add_key_value(const store *store, buffer *out, const table *table, size_t key,
                          const json_t *value) {
    if (json_is_string(value) && is_caseless(store, table, key))
        db_add(&store->db, out, "%s", CASELESS_TEXT(&store->db, json_string_value(value)));
    else
        add_value(store, out, value);
}

static void add_select(const store *store, buffer *out, const table *table) {
    const char *hint = store->db.driver->by_primary_key;
    if (text_equal(table->name, "pk_seed"))
        hint = store->facts.by_name;

    buffer_add_text(out, "SELECT ");
    tables_add_columns(out, table);
    buffer_printf(out, " FROM %s%s", table->name, hint);
}

/* Rows that equal `after` in its first `same` key columns, and are above it in the next. Ordered by
 * the equal columns too, MariaDB would sort all the rest of the table for every page. */
static void read_past(store *store, const table *table, const json_t *after, size_t same,
                      json_t *rows) {
    const char *exported = table->exported;
    if (!exported)
        exported = "1 = 1";

    SCOPED_BUFFER query = {0};
    add_select(store, &query, table);
    buffer_printf(&query, " WHERE %s", exported);
    for (size_t i = 0; after && i <= same; i++) {
        buffer_printf(&query, " AND %s %s ", tables_key_column(store, table, i),
                      i < same ? "=" : ">");
        tables_add_key_value(store, &query, table, i, json_array_get(after, i));
    }

    for (size_t i = same; i < table->keys; i++)
        buffer_printf(&query, "%s %s", i == same ? " ORDER BY" : ",",
                      tables_key_column(store, table, i));

    const db_rows *found = db_query(&store->db, "%-s LIMIT %jd", query.data,
                                    EXPORT_ROWS - (int64_t)json_array_size(rows));
    for (size_t i = 0; i < found->count; i++)
        json_array_append_new(rows, columns_to_json(table->columns, found, i));
}

json_t *tables_export(store *store, const table *table, const json_t *after) {
    json_t *rows = json_array();
    if (!after)
        read_past(store, table, NULL, 0, rows);

    for (size_t keys = table->keys; after && keys > 0; keys--) {
        if (json_array_size(rows) < EXPORT_ROWS)
            read_past(store, table, after, keys - 1, rows);
    }

    json_t *next = NULL;
    const json_t *last = json_array_get(rows, EXPORT_ROWS - 1);
    if (last) {
        next = json_array();
        for (size_t i = 0; i < table->keys; i++)
            json_array_append(next, json_object_get(last, table->columns[i].name));
    }

    return json_pack("{so so?}", "rows", rows, "after", next);
}

static bool suits_column(const column *column, const json_t *cell) {
    if (!cell || json_is_null(cell))
        return column->nullable;
    if (column->type == COLUMN_TEXT)
        return json_is_string(cell);
    if (!json_is_integer(cell))
        return false;

    return column->nullable || json_integer_value(cell) >= 0;
}

bool tables_is_row(const table *table, const json_t *row) {
    size_t present = 0;
    for (const column *each = table->columns; each->name; each++) {
        const json_t *cell = json_object_get(row, each->name);
        if (!suits_column(each, cell))
            return false;
        if (cell)
            present++;
    }

    return json_object_size(row) == present;
}

void tables_add_values(const store *store, buffer *out, const table *table, const json_t *row,
                       size_t first, size_t end) {
    for (size_t i = first; i < end; i++) {
        if (i > first)
            buffer_add_text(out, ",");
        add_value(store, out, json_object_get(row, table->columns[i].name));
    }
}

/* The rows, by the SQL condition for all of their key columns but the last. */
static json_t *group_by_key_start(const store *store, const table *table, const json_t *rows) {
    json_t *groups = json_object();
    json_t *row;
    size_t index;

    json_array_foreach (rows, index, row) {
        SCOPED_BUFFER start = {0};
        for (size_t i = 0; i + 1 < table->keys; i++) {
            buffer_printf(&start, "%s = ", table->columns[i].name);
            tables_add_values(store, &start, table, row, i, i + 1);
            buffer_add_text(&start, " AND ");
        }

        json_t *group = json_object_get(groups, buffer_text(&start));
        if (!group) {
            group = json_array();
            json_object_set_new_nocheck(groups, buffer_text(&start), group);
        }
        json_array_append(group, row);
    }

    return groups;
}

static const db_rows *ask_for_group(store *store, const table *table, const char *start,
                                    const json_t *group) {
    size_t last_key = table->keys - 1;
    SCOPED_BUFFER query = {0};
    add_select(store, &query, table);
    buffer_printf(&query, " WHERE %s%s IN (", start, tables_key_column(store, table, last_key));

    for (size_t i = 0; i < json_array_size(group); i++) {
        if (i > 0)
            buffer_add_text(&query, ",");

        const json_t *row = json_array_get(group, i);
        tables_add_key_value(store, &query, table, last_key,
                             json_object_get(row, table->columns[last_key].name));
    }

    return db_later(&store->db, "%-s)", query.data);
}

/* The table's rows with these rows' keys. Those that differ only in the last share a lookup. */
static json_t *read_by_keys(store *store, const table *table, const json_t *rows) {
    json_auto_t *groups = group_by_key_start(store, table, rows);
    const db_rows **asked = store_allocate(store, json_object_size(groups) * sizeof(db_rows *));
    size_t count = 0;

    const char *start;
    const json_t *group;
    json_object_foreach (groups, start, group) {
        asked[count++] = ask_for_group(store, table, start, group);
    }

    db_send(&store->db);

    json_t *found = json_array();
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j < asked[i]->count; j++)
            json_array_append_new(found, columns_to_json(table->columns, asked[i], j));
    }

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
static bool is_incidental(const column *column) {
    if (column->incidental)
        return true;

    return strstr(column->name, "_ms") || text_equal(column->name, "who");
}

static bool is_same(const store *store, const table *table, const json_t *ours,
                    const json_t *theirs) {
    for (size_t i = table->keys; i < columns_count(table->columns); i++) {
        const column *column = &table->columns[i];
        if (is_incidental(column) || !json_object_get(theirs, column->name))
            continue;

        SCOPED_BUFFER our_value = {0};
        SCOPED_BUFFER their_value = {0};
        tables_add_values(store, &our_value, table, ours, i, i + 1);
        tables_add_values(store, &their_value, table, theirs, i, i + 1);
        if (!text_equal(our_value.data, their_value.data))
            return false;
    }
    return true;
}

json_t *tables_missing(store *store, const table *table, const json_t *rows, fault *why) {
    json_auto_t *found = read_by_keys(store, table, rows);
    g_autoptr(GHashTable) by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    json_t *row;
    size_t index;
    json_array_foreach (found, index, row) {
        SCOPED_BUFFER key = {0};
        add_key(store, &key, table, row);
        g_hash_table_insert(by_key, g_strdup(key.data), row);
    }

    json_auto_t *missing = json_array();
    json_array_foreach (rows, index, row) {
        SCOPED_BUFFER key = {0};
        add_key(store, &key, table, row);

        const json_t *ours = g_hash_table_lookup(by_key, key.data);
        if (ours && !is_same(store, table, ours, row)) {
            SCOPED_BUFFER shown = {0};
            tables_add_values(store, &shown, table, row, 0, table->keys);
            fault_set(why, PKSEED_CONFLICT, "%s has another row under %.400s in this store",
                      table->name, shown.data);
            return NULL;
        }

        if (!ours) {
            g_hash_table_insert(by_key, g_strdup(key.data), row);
            json_array_append(missing, row);
        }
    }

    return json_incref(missing);
}

bool tables_is_empty(store *store, const table *table) {
    return !db_value(&store->db, "SELECT 1 FROM %-s LIMIT 1", table->name);
}
