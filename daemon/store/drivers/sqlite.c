#include "daemon/store/drivers/db.h"

#include <errno.h>
#include <fcntl.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/file.h>
#include <unistd.h>

enum { LOCK_WAIT_MS = 1000 };

/* Writers and checkpoints take turns on a lock file, so the database has one writing connection
 * at a time, across threads and daemons. SQLite before 3.51.3 can lose commits otherwise. */
typedef struct {
    sqlite3 *connection;
    int lock; /* -1 for a private database */
    bool has_turn;
    int64_t found_rows; /* of the last statement */
} sqlite_handle;

static void set_turn(sqlite_handle *handle, bool wanted) {
    if (handle->lock < 0 || handle->has_turn == wanted)
        return;

    while (flock(handle->lock, wanted ? LOCK_EX : LOCK_UN) != 0 && errno == EINTR)
        continue;
    handle->has_turn = wanted;
}

static db_status classify(sqlite3 *connection) {
    switch (sqlite3_errcode(connection) & 0xff) {
    case SQLITE_CONSTRAINT:
        return sqlite3_extended_errcode(connection) == SQLITE_CONSTRAINT_PRIMARYKEY ||
                       sqlite3_extended_errcode(connection) == SQLITE_CONSTRAINT_UNIQUE
                   ? DB_RACE
                   : DB_FAILED;
    case SQLITE_BUSY:
    case SQLITE_LOCKED:
        return DB_BUSY;
    case SQLITE_ERROR:
        if (text_equal(sqlite3_errmsg(connection), "integer overflow")) /* db_require */
            return DB_RACE;
        return text_starts(sqlite3_errmsg(connection), "no such table") ? DB_MISSING : DB_REFUSED;
    case SQLITE_CORRUPT:
    case SQLITE_NOTADB:
    case SQLITE_CANTOPEN:
    case SQLITE_READONLY:
        return DB_REFUSED;
    default:
        return DB_FAILED;
    }
}

static void report(db *db, sqlite3 *connection) {
    db->duplicate =
        sqlite3_errcode(connection) == SQLITE_CONSTRAINT && classify(connection) == DB_RACE;
    db_fail(db, classify(connection), "%s: %s", db->options.url->path, sqlite3_errmsg(connection));
}

static void sqlite_disconnect(db *db) {
    sqlite_handle *handle = db->handle;
    set_turn(handle, true); /* closing may checkpoint */
    sqlite3_close(handle->connection);
    if (handle->lock >= 0)
        close(handle->lock);
    free(handle);
    db->handle = NULL;
}

/* MySQL's FOUND_ROWS(). */
static void found_rows(sqlite3_context *context, int count, sqlite3_value **values) {
    (void)count;
    (void)values;
    sqlite3_result_int64(context, ((sqlite_handle *)sqlite3_user_data(context))->found_rows);
}

/* SQLite's name for the file has no symlink in it, so every path to it leads to one lock. */
static void open_lock(db *db) {
    sqlite_handle *handle = db->handle;
    SCOPED_BUFFER path = {0};
    buffer_printf(&path, "%s-lock", sqlite3_db_filename(handle->connection, "main"));

    handle->lock = open(path.data, O_RDONLY | O_CREAT | O_CLOEXEC, 0666);
    if (handle->lock < 0)
        db_fail(db, DB_REFUSED, "cannot open %s: %s", path.data, strerror(errno));
}

static void sqlite_connect(db *db) {
    const char *path = db->options.url->path;
    sqlite_handle *handle = db->handle = allocate(sizeof *handle);
    handle->lock = -1;

    if (sqlite3_open_v2(path, &handle->connection,
                        SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX,
                        NULL) != SQLITE_OK)
        db_fail(db, DB_REFUSED, "cannot open %s: %s", path,
                strerror(sqlite3_system_errno(handle->connection)));
    if (db_ok(db) && !db->options.relaxed)
        open_lock(db);

    const char *setup = db->options.relaxed
                            ? "PRAGMA locking_mode=EXCLUSIVE; PRAGMA journal_mode=WAL;"
                              "PRAGMA synchronous=NORMAL; PRAGMA cell_size_check=ON"
                            : "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL";
    set_turn(handle, true);

    if (db_ok(db) && (sqlite3_busy_timeout(handle->connection, LOCK_WAIT_MS) != SQLITE_OK ||
                      sqlite3_create_function(handle->connection, "found_rows", 0, SQLITE_UTF8,
                                              handle, found_rows, NULL, NULL) != SQLITE_OK ||
                      sqlite3_exec(handle->connection, setup, NULL, NULL, NULL) != SQLITE_OK))
        report(db, handle->connection);

    set_turn(handle, false);
    if (!db_ok(db))
        sqlite_disconnect(db);
}

static int step_through(db *db, sqlite_handle *handle, sqlite3_stmt *statement) {
    int columns = sqlite3_column_count(statement), step;
    int64_t rows = 0;
    if (!sqlite3_stmt_readonly(statement))
        set_turn(handle, true);

    for (; (step = sqlite3_step(statement)) == SQLITE_ROW; rows++)
        for (int i = 0; i < columns; i++)
            db_take_cell(db, (size_t)columns, (const char *)sqlite3_column_text(statement, i));
    handle->found_rows = rows;
    return step;
}

static void sqlite_run(db *db, const char *text, size_t length) {
    sqlite_handle *handle = db->handle;
    if (text_starts(text, "ROLLBACK") && sqlite3_get_autocommit(handle->connection)) {
        db_end_statement(db, 0); /* some failures roll back by themselves */
        return;
    }

    sqlite3_stmt *statement = NULL;
    if (sqlite3_prepare_v2(handle->connection, text, (int)length, &statement, NULL) == SQLITE_OK &&
        step_through(db, handle, statement) == SQLITE_DONE)
        db_end_statement(db, sqlite3_changes(handle->connection));
    else
        report(db, handle->connection);
    sqlite3_finalize(statement);

    /* A file that was read-only or damaged is opened afresh, in case it has been put right. */
    db->dropped = db->status == DB_REFUSED && !db->options.relaxed;
    if (sqlite3_get_autocommit(handle->connection))
        set_turn(handle, false);
}

static void sqlite_describe(db *db, table_facts *facts) {
    const db_rows *table = db_query(
        db, "SELECT instr(sql, 'made_by_pkseed'), (SELECT x.coll FROM pragma_index_list(m.name) l,"
            " pragma_index_xinfo(l.name) x WHERE l.\"unique\" AND x.key GROUP BY l.name"
            " HAVING count(*) = 1 AND x.name = 'type') FROM sqlite_master m"
            " WHERE m.type = 'table' AND m.name = 'pk_seed'");
    const char *collation = db_text(table, 0, 1);

    *facts = (table_facts){.exists = table->count > 0,
                           .adopted = db_number(table, 0, 0) == 0,
                           .unique = collation != NULL,
                           .ignores_case = collation && strcasecmp(collation, "NOCASE") == 0,
                           .name_length = NAME_CHARACTERS,
                           .value_max = INT64_MAX,
                           .version_max = INT64_MAX};
    snprintf(facts->server, sizeof facts->server, "SQLite %s", sqlite3_libversion());
    text_copy(facts->collation, sizeof facts->collation, collation ? collation : "");
}

const db_driver db_sqlite = {
    .name = "sqlite",
    .migrations =
        {
#include "sql/sqlite/001.inc"
            ,
#include "sql/sqlite/002.inc"
            ,
#include "sql/sqlite/003.inc"
        },
    .begin = "BEGIN IMMEDIATE",
    .by_primary_key = "",
    .try_to_write = "",
    .try_to_read = "",
    .lock_to_write = "",
    .lock_to_read = "",
    .insert_new = "INSERT OR IGNORE",
    .now_ms = "CAST((julianday('now') - 2440587.5) * 86400000 AS INTEGER)",
    .read_only = "0",
    .connect = sqlite_connect,
    .run = sqlite_run,
    .disconnect = sqlite_disconnect,
    .describe = sqlite_describe,
};
