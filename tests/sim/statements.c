/* Parsing SQL would take most of the simulator's time. The linker sends the SQLite driver's calls
 * here, where statements that differ only in their literals share one prepared statement. */
#include "tests/sim/sim.h"

#include <sqlite3.h>
#include <string.h>

int __real_sqlite3_prepare_v2(sqlite3 *, const char *, int, sqlite3_stmt **, const char **);
int __real_sqlite3_finalize(sqlite3_stmt *);
int __real_sqlite3_close(sqlite3 *);

static GHashTable *by_connection; /* of tables of statements, by their patterns */
static GHashTable *all_kept;

static void finalize(void *statement) {
    g_hash_table_remove(all_kept, statement);
    __real_sqlite3_finalize(statement);
}

static GHashTable *kept_for(sqlite3 *connection) {
    if (!by_connection) {
        by_connection = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_hash_table_unref);
        all_kept = g_hash_table_new(NULL, NULL);
    }
    if (!g_hash_table_contains(by_connection, connection))
        g_hash_table_insert(by_connection, connection,
                            g_hash_table_new_full(g_str_hash, g_str_equal, g_free, finalize));

    return g_hash_table_lookup(by_connection, connection);
}

/* Not where a literal is more than a value, or where a quote might not begin or end one. */
static bool can_share(const char *text, int length) {
    static const char *const verbs[] = {"SELECT", "INSERT", "UPDATE", "DELETE", "BEGIN", "COMMIT"};
    static const char *const obstacles[] = {"BY 1", "--", "X'", "x'"};

    for (size_t i = 0; i < COUNT_OF(obstacles); i++)
        if (memmem(text, (size_t)length, obstacles[i], strlen(obstacles[i])))
            return false;
    for (size_t i = 0; i < COUNT_OF(verbs); i++)
        if (text_starts(text, verbs[i]))
            return true;
    return false;
}

/* The length of the literal here, or 0. No name in the simulator has a quote in it. */
static size_t literal_at(const char *at) {
    if (*at == '\'')
        return strcspn(at + 1, "'") + 2;
    if (!g_ascii_isdigit(*at) || g_ascii_isalnum(at[-1]) || at[-1] == '_')
        return 0;
    return strspn(at, "0123456789");
}

static void bind(sqlite3_stmt *statement, int place, const char *literal) {
    if (*literal == '\'')
        sqlite3_bind_text(statement, place, literal + 1, (int)literal_at(literal) - 2,
                          SQLITE_STATIC);
    else
        sqlite3_bind_int64(statement, place, g_ascii_strtoll(literal, NULL, 10));
}

/* Puts '?' for each literal, and lists where they are. */
static void make_pattern(const char *text, int length, GString *pattern, GPtrArray *literals) {
    for (const char *at = text; at < text + length;) {
        size_t literal = literal_at(at);
        if (literal > 0)
            g_ptr_array_add(literals, (char *)at);

        g_string_append_c(pattern, literal > 0 ? '?' : *at);
        at += MAX(literal, 1);
    }
}

int __wrap_sqlite3_prepare_v2(sqlite3 *connection, const char *text, int length,
                              sqlite3_stmt **statement, const char **unused_range) {
    GHashTable *kept = kept_for(connection);
    if (length < 0 || !can_share(text, length))
        return __real_sqlite3_prepare_v2(connection, text, length, statement, unused_range);

    g_autoptr(GString) pattern = g_string_sized_new((gsize)length);
    g_autoptr(GPtrArray) literals = g_ptr_array_sized_new(16);
    make_pattern(text, length, pattern, literals);

    *statement = g_hash_table_lookup(kept, pattern->str);
    if (!*statement) {
        int status =
            __real_sqlite3_prepare_v2(connection, pattern->str, -1, statement, unused_range);
        if (status != SQLITE_OK)
            return status;
        g_hash_table_insert(kept, g_strdup(pattern->str), *statement);
        g_hash_table_add(all_kept, *statement);
    }

    for (guint i = 0; i < literals->len; i++)
        bind(*statement, (int)i + 1, literals->pdata[i]);
    return SQLITE_OK;
}

int __wrap_sqlite3_finalize(sqlite3_stmt *statement) {
    if (g_hash_table_contains(all_kept, statement))
        return sqlite3_reset(statement);
    return __real_sqlite3_finalize(statement);
}

int __wrap_sqlite3_close(sqlite3 *connection) {
    g_hash_table_remove(by_connection, connection);
    return __real_sqlite3_close(connection);
}
