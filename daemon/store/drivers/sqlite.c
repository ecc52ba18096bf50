#include "daemon/store/drivers/db.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/file.h>
#include <sys/stat.h>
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

    int operation = wanted ? LOCK_EX : LOCK_UN;
    int result;
    do {
        result = flock(handle->lock, operation);
    } while (result != 0 && errno == EINTR);
    handle->has_turn = wanted;
}

static bool is_duplicate(sqlite3 *connection) {
    int code = sqlite3_extended_errcode(connection);
    return code == SQLITE_CONSTRAINT_PRIMARYKEY || code == SQLITE_CONSTRAINT_UNIQUE;
}

static db_status classify(sqlite3 *connection) {
    switch (sqlite3_errcode(connection) & 0xff) {
    case SQLITE_CONSTRAINT:
        if (is_duplicate(connection))
            return DB_RACE;
        return DB_BARRED;
    case SQLITE_BUSY:
    case SQLITE_LOCKED:
        return DB_BUSY;
    case SQLITE_ERROR:
        if (text_equal(sqlite3_errmsg(connection), "integer overflow")) /* db_require */
            return DB_RACE;
        if (text_starts(sqlite3_errmsg(connection), "no such table"))
            return DB_MISSING;
        return DB_REFUSED;
    case SQLITE_CORRUPT:
    case SQLITE_NOTADB:
    case SQLITE_CANTOPEN:
    case SQLITE_READONLY:
        return DB_REFUSED;
    case SQLITE_FULL:
    case SQLITE_IOERR:
    case SQLITE_NOMEM:
    case SQLITE_PROTOCOL:
        return DB_FAILED;
    default:
        return DB_BARRED;
    }
}

static void report(db *db, sqlite3 *connection) {
    db->duplicate = is_duplicate(connection);

    db_status status = classify(connection);
    const char *message = sqlite3_errmsg(connection);
    g_autofree char *code = g_strdup_printf("%d", sqlite3_extended_errcode(connection));
    if (status == DB_BARRED)
        db_fail_statement(db, message, code);
    else
        db_fail(db, status, "%s: %s", db->options.url->path, message);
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

    const sqlite_handle *handle = sqlite3_user_data(context);
    sqlite3_result_int64(context, handle->found_rows);
}

/* Recent commits are in a log that is found by the file's name. Through a second name they are not
 * seen, and their numbers would be issued again. */
static void check_one_name(db *db) {
    const sqlite_handle *handle = db->handle;
    const char *path = sqlite3_db_filename(handle->connection, "main");
    if (!*path) /* it is in memory */
        return;

    struct statx about;
    int result = statx(AT_FDCWD, path, 0, STATX_NLINK, &about);
    if (result != 0)
        db_fail(db, DB_REFUSED, "cannot examine %s: %s", path, strerror(errno));
    else if (about.stx_nlink > 1)
        db_fail(db, DB_REFUSED,
                "%s has %u hard links, and a second name would repeat numbers: keep only the name "
                "that was in use ('find -samefile' lists them)",
                path, about.stx_nlink);
    else if (about.stx_attributes & STATX_ATTR_MOUNT_ROOT)
        db_fail(db, DB_REFUSED,
                "%s is mounted by itself, without the log that holds its last commits: mount its "
                "folder instead",
                path);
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

/* Returns SQLite's result code. */
static int set_up(sqlite_handle *handle, bool relaxed) {
    int result = sqlite3_busy_timeout(handle->connection, LOCK_WAIT_MS);
    if (result != SQLITE_OK)
        return result;

    result = sqlite3_create_function(handle->connection, "found_rows", 0, SQLITE_UTF8, handle,
                                     found_rows, NULL, NULL);
    if (result != SQLITE_OK)
        return result;

    const char *pragmas = "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL";
    if (relaxed)
        pragmas = "PRAGMA locking_mode=EXCLUSIVE; PRAGMA journal_mode=WAL;"
                  "PRAGMA synchronous=NORMAL; PRAGMA cell_size_check=ON";

    return sqlite3_exec(handle->connection, pragmas, NULL, NULL, NULL);
}

static void sqlite_connect(db *db) {
    const char *path = db->options.url->path;
    sqlite_handle *handle = allocate(sizeof *handle);
    handle->lock = -1;
    db->handle = handle;

    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
    int result = sqlite3_open_v2(path, &handle->connection, flags, NULL);
    if (result != SQLITE_OK)
        db_fail(db, DB_REFUSED, "cannot open %s: %s", path,
                strerror(sqlite3_system_errno(handle->connection)));

    if (db_ok(db))
        check_one_name(db);
    if (db_ok(db) && !db->options.relaxed)
        open_lock(db);

    if (db_ok(db)) {
        set_turn(handle, true);
        result = set_up(handle, db->options.relaxed);
        if (result != SQLITE_OK)
            report(db, handle->connection);
        set_turn(handle, false);
    }

    if (!db_ok(db))
        sqlite_disconnect(db);
}

static int step_through(db *db, sqlite_handle *handle, sqlite3_stmt *statement) {
    int columns = sqlite3_column_count(statement);
    if (!sqlite3_stmt_readonly(statement))
        set_turn(handle, true);

    int64_t rows = 0;
    int result = sqlite3_step(statement);
    while (result == SQLITE_ROW) {
        for (int i = 0; i < columns; i++)
            db_take_cell(db, (size_t)columns, (const char *)sqlite3_column_text(statement, i));

        rows++;
        result = sqlite3_step(statement);
    }

    handle->found_rows = rows;
    return result;
}

static void sqlite_run(db *db, const char *text, size_t length) {
    sqlite_handle *handle = db->handle;
    if (text_starts(text, "ROLLBACK") && sqlite3_get_autocommit(handle->connection)) {
        db_end_statement(db, 0); /* some failures roll back by themselves */
        return;
    }

    sqlite3_stmt *statement = NULL;
    int result = sqlite3_prepare_v2(handle->connection, text, (int)length, &statement, NULL);
    if (result == SQLITE_OK)
        result = step_through(db, handle, statement);

    if (result == SQLITE_DONE)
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
                           .exact_name = "type COLLATE BINARY",
                           .name_length = NAME_CHARACTERS,
                           .value_max = INT64_MAX,
                           .version_max = INT64_MAX};
    snprintf(facts->server, sizeof facts->server, "SQLite %s", sqlite3_libversion());
    if (collation)
        text_copy(facts->collation, sizeof facts->collation, collation);
}

static replication_facts sqlite_replication(db *db) {
    (void)db;
    return (replication_facts){.kind = REPLICATION_FILE};
}

static db_rows *sqlite_insert(db *db, const db_insertion *rows) {
    static const char *const verbs[] = {
        [WRITE_NEW] = "INSERT", [WRITE_IF_NEW] = "INSERT OR IGNORE", [WRITE_OVER] = "REPLACE"};
    return db_later(db, "%-s INTO %-s (%-s) VALUES %-s", verbs[rows->how], rows->table,
                    rows->columns, rows->values);
}

// NOLINTNEXTLINE(readability-non-const-parameter): other drivers cut theirs up
static bool sqlite_read_url(char *path, store_url *url, fault *why) {
    url->path = path;
    if (!*path || text_equal(path, ":memory:") || text_starts(path, "file:"))
        return URL_REFUSE(
            "sqlite: needs the path of a file, since counters must outlive the daemon");

    return true;
}

const db_driver db_sqlite = {
    .name = "sqlite",
    .read_url = sqlite_read_url,
    .migrations =
        {
            {
                "001.sql",
#include "sql/sqlite/001.inc"
            },
            {
                "002.sql",
#include "sql/sqlite/002.inc"
            },
            {
                "003.sql",
#include "sql/sqlite/003.inc"
            },
        },
    .begin = "BEGIN IMMEDIATE",
    .by_primary_key = "",
    .ledger_by_number = " INDEXED BY pk_ledger_counter",
    .type_and_mark = "type || '#'",
    .try_to_write = "",
    .try_to_read = "",
    .lock_to_write = "",
    .lock_to_read = "",
    .position = "INSTR",
    .divided_by = "/",
    .caseless_like = "LIKE",
    .name_quote = '`',
    .union_parts = 400, /* it allows 500 */
    .rolls_back_ddl = true,
    .now_ms = "CAST((julianday('now') - 2440587.5) * 86400000 AS INTEGER)",
    .read_only = "0",
    .server = "1",
    .started = "0",
    .is_weak = "0",
    .connect = sqlite_connect,
    .run = sqlite_run,
    .disconnect = sqlite_disconnect,
    .describe = sqlite_describe,
    .replication = sqlite_replication,
    .insert = sqlite_insert,
    .select_exactly = db_select_and_count,
};
