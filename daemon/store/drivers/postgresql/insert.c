#include "daemon/store/drivers/postgresql/parts.h"

#include "common/base/planted.h"

#include <glib.h>
#include <string.h>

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

static db_rows *write_over(db *db, const db_insertion *rows, const table_key *key) {
    SCOPED_BUFFER values = {0};
    add_last_of_each(&values, rows->values, key);

    g_auto(GStrv) columns = g_strsplit(rows->columns, ", ", -1);
    g_autofree char *given = g_strjoinv(", excluded.", columns);

    return db_later(db,
                    "INSERT INTO %-s (%-s) VALUES %-s ON CONFLICT (%-s)"
                    " DO UPDATE SET (%-s) = ROW(excluded.%-s)",
                    rows->table, rows->columns, values.data, key->key, rows->columns, given);
}

static db_rows *write_if_new(db *db, const db_insertion *rows, const table_key *key) {
    return db_later(db, "INSERT INTO %-s (%-s) VALUES %-s ON CONFLICT (%-s) DO NOTHING",
                    rows->table, rows->columns, rows->values, key->key);
}

/* A row that exists must fail it, so the key is named by another insert, which has no rows. */
static db_rows *write_new(db *db, const db_insertion *rows, const table_key *key) {
    if (PLANTED(insert_trusts_the_key))
        return db_later(db, "INSERT INTO %-s (%-s) VALUES %-s", rows->table, rows->columns,
                        rows->values);

    return db_later(db,
                    "WITH keyed AS (INSERT INTO %-s SELECT * FROM %-s WHERE false"
                    " ON CONFLICT (%-s) DO NOTHING) INSERT INTO %-s (%-s) VALUES %-s",
                    rows->table, rows->table, key->key, rows->table, rows->columns, rows->values);
}

/* Each names the table's key, and so fails while that is missing. */
db_rows *pg_insert(db *db, const db_insertion *rows) {
    const table_key *key = pg_key_of(rows->table);
    if (rows->how == WRITE_OVER)
        return write_over(db, rows, key);
    if (rows->how == WRITE_IF_NEW)
        return write_if_new(db, rows, key);

    return write_new(db, rows, key);
}
