/* Parsing SQL would take most of the simulator's time. The linker sends the driver's calls here,
 * where statements that differ only in their literals share one prepared statement. */
#include "tests/sim/sim.h"

#include <glib.h>
#include <sqlite3.h>
#include <string.h>

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names
int __real_sqlite3_prepare_v2(sqlite3 *, const char *, int, sqlite3_stmt **, const char **);
int __real_sqlite3_finalize(sqlite3_stmt *);
int __real_sqlite3_close(sqlite3 *);

static GHashTable *by_connection;

static void finalize(void *statement) {
    __real_sqlite3_finalize(statement);
}

static GHashTable *kept_for(sqlite3 *connection) {
    if (!by_connection)
        by_connection = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_hash_table_unref);
    if (!g_hash_table_contains(by_connection, connection))
        g_hash_table_insert(by_connection, connection,
                            g_hash_table_new_full(g_str_hash, g_str_equal, g_free, finalize));
    return g_hash_table_lookup(by_connection, connection);
}

/* The length of the literal here, or 0. No text in the simulator has a quote in it. */
static size_t literal_at(const char *at) {
    if (g_ascii_isdigit(*at) && !g_ascii_isalnum(at[-1]) && at[-1] != '_')
        return strspn(at, "0123456789");
    return *at == '\'' ? strcspn(at + 1, "'") + 2 : 0;
}

static void bind(sqlite3_stmt *statement, int place, const char *literal) {
    if (*literal == '\'')
        sqlite3_bind_text(statement, place, literal + 1, (int)literal_at(literal) - 2,
                          SQLITE_STATIC);
    else
        sqlite3_bind_int64(statement, place, g_ascii_strtoll(literal, NULL, 10));
}

int __wrap_sqlite3_prepare_v2(sqlite3 *connection, const char *text, int length,
                              sqlite3_stmt **statement, const char **tail) {
    static buffer pattern, literals;
    bool has_schema = text_starts(text, "CREATE") || text_starts(text, "PRAGMA");
    buffer_cut(&pattern, 0);
    buffer_cut(&literals, 0);

    for (const char *at = text; at < text + length;) {
        size_t literal = at == text || has_schema ? 0 : literal_at(at);
        if (literal)
            buffer_add(&literals, (const char *)&at, sizeof at);
        buffer_add(&pattern, literal ? "?" : at, 1);
        at += MAX(literal, 1);
    }

    GHashTable *kept = kept_for(connection);
    if (!(*statement = g_hash_table_lookup(kept, pattern.data))) {
        int status = __real_sqlite3_prepare_v2(connection, pattern.data, -1, statement, tail);
        if (status != SQLITE_OK)
            sim_violation("statement: %s: %s", sqlite3_errmsg(connection), pattern.data);
        g_hash_table_insert(kept, g_strdup(pattern.data), *statement);
    }

    const char *const *each = (const char *const *)(void *)literals.data;
    for (size_t i = 0; i < literals.length / sizeof *each; i++)
        bind(*statement, (int)i + 1, each[i]);
    return SQLITE_OK;
}

int __wrap_sqlite3_finalize(sqlite3_stmt *statement) {
    return sqlite3_reset(statement);
}

int __wrap_sqlite3_close(sqlite3 *connection) {
    g_hash_table_remove(by_connection, connection);
    return __real_sqlite3_close(connection);
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
