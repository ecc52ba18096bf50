#include "daemon/store/drivers/postgresql/parts.h"

#include <glib.h>
#include <string.h>

/* The key of each table that is written over, as sql/postgresql has it. */
typedef struct {
    const char *table;
    const char *key;
    int columns;
} table_key;

static const table_key keys[] = {
    {"pk_check", "name", 1},
    {"pk_claim", "tree, lower(code)", 2},
    {"pk_code", "name", 1},
    {"pk_definition", "kind, name", 2},
    {"pk_latest", "counter", 1},
    {"pk_ledger", "space, request_key", 2},
    {"pk_log", "at_ms, revision", 2},
    {"pk_meta", "name", 1},
    {"pk_tenant", "scope, counter", 2},
    {"pk_void", "counter, number", 2},
};

static const table_key *key_of(const char *table) {
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        if (text_equal(keys[i].table, table))
            return &keys[i];
    }

    g_error("%s is never written over", table);
}

/* The ',' or ')' that ends the value, which is our own SQL. */
static const char *end_of_value(const char *at) {
    bool is_quoted = false;
    int depth = 0;

    for (; is_quoted || depth > 0 || (*at != ',' && *at != ')'); at++) {
        if (*at == '\'')
            is_quoted = !is_quoted;
        else if (!is_quoted)
            depth += (*at == '(') - (*at == ')');
    }

    return at;
}

/* From a row's '(' to just past that many of its values, or past its ')'. */
static size_t length_of_values(const char *row, int values) {
    const char *end = row;
    for (int i = 0; i < values && *end != ')'; i++)
        end = end_of_value(end + 1);

    return (size_t)(end + 1 - row);
}

static int by_text(const void *left, const void *right, void *unused) {
    (void)unused;
    return strcmp(left, right);
}

/* One statement may not write a row twice, so this keeps the last of each key. */
static void add_last_of_each(buffer *out, const char *values, const table_key *key) {
    g_autoptr(GTree) rows = g_tree_new_full(by_text, NULL, g_free, NULL);

    for (const char *row = strchr(values, '('); row;
         row = strchr(row + length_of_values(row, INT_MAX), '(')) {
        char *name = g_strndup(row, length_of_values(row, key->columns));
        size_t first = length_of_values(row, 1);
        if (strstr(key->key, "lower("))
            text_fold(name + first, strlen(name + first) + 1, name + first);

        g_tree_replace(rows, name, (char *)row);
    }

    /* In the order of their keys, so that two such statements cannot deadlock. */
    for (GTreeNode *each = g_tree_node_first(rows); each; each = g_tree_node_next(each)) {
        const char *row = g_tree_node_value(each);
        db_add_comma(out);
        buffer_add(out, row, length_of_values(row, INT_MAX));
    }
}

static db_rows *write_over(db *db, const db_insertion *rows) {
    const table_key *key = key_of(rows->table);
    SCOPED_BUFFER values = {0};
    add_last_of_each(&values, rows->values, key);

    g_auto(GStrv) columns = g_strsplit(rows->columns, ", ", -1);
    g_autofree char *given = g_strjoinv(", excluded.", columns);

    return db_later(db,
                    "INSERT INTO %-s (%-s) VALUES %-s ON CONFLICT (%-s)"
                    " DO UPDATE SET (%-s) = ROW(excluded.%-s)",
                    rows->table, rows->columns, values.data, key->key, rows->columns, given);
}

db_rows *pg_insert(db *db, const db_insertion *rows) {
    if (rows->how == WRITE_OVER)
        return write_over(db, rows);

    return db_later(db, "INSERT INTO %-s (%-s) VALUES %-s%-s", rows->table, rows->columns,
                    rows->values, rows->how == WRITE_IF_NEW ? " ON CONFLICT DO NOTHING" : "");
}
