/* One SQL connection. The first failure sticks: later statements do nothing and return no rows, so
 * code checks `db_ok` before it acts on what it read, not after every statement. */
#pragma once

#include "daemon/store/url.h"

typedef enum {
    DB_OK,
    DB_RACE,    /* another writer won; trying again at once is right */
    DB_BUSY,    /* a lock was held too long */
    DB_UNFIT,   /* text that the column cannot hold */
    DB_MISSING, /* no such table */
    DB_REFUSED, /* an account, setting or file that only an operator can put right */
    DB_FAILED,  /* out of reach, read-only or full. A write may or may not have been applied. */
} db_status;

/* What the counter table is like, since an adopted one may be narrow. */
typedef struct {
    bool exists, adopted, unique, ignores_case, narrow;
    int name_length;
    int64_t value_max, version_max;
    char collation[64], server[64];
    char weakness[200]; /* why commits can be lost, and the fix; empty if they cannot */
} table_facts;

typedef struct db db;

/* A back end is its calls and the few words in which its SQL differs. */
typedef struct {
    const char *name, *schema;
    const char *begin, *lock_to_write, *lock_to_read, *insert_new, *now_ms, *read_only;
    bool backslash_escapes;
    void (*connect)(db *);
    void (*run)(db *, const char *sql, size_t length);
    void (*disconnect)(db *);
    void (*describe)(db *, table_facts *);
} db_driver;

extern const db_driver db_sqlite, db_mysql;

typedef struct {
    const store_url *url;
    const char *password, *option_file;
    unsigned patience_seconds; /* for one statement */
    bool relaxed;              /* SQLite, private to this daemon: commits are synced later */
} db_options;

typedef struct db_rows db_rows;
struct db_rows {
    size_t count, columns;
    buffer text, offsets;
    db_rows *older;
};

struct db {
    const db_driver *driver;
    db_options options;
    void *handle; /* NULL while not connected */
    int host;     /* the one to try first */
    db_status status;
    char error[400];
    bool in_transaction, dropped;
    int64_t affected;
    int statements; /* since db_reset */
    db_rows *rows;  /* newest first */
};

bool db_ok(const db *sql);
void db_fail(db *sql, db_status status, const char *format, ...) PRINTF_LIKE(3);

/* Ends any transaction, frees all rows and forgets the failure. */
void db_reset(db *sql);
void db_close(db *sql);

/* In SQL, %s is text and is always quoted, %-s is our own SQL, and %jd is an int64_t.
 * Rows stay valid until db_reset or db_forget. */
const db_rows *db_query(db *sql, const char *format, ...) PRINTF_LIKE(2);
int64_t db_change(db *sql, const char *format, ...) PRINTF_LIKE(2); /* rows matched */
int64_t db_value(db *sql, const char *format, ...) PRINTF_LIKE(2);  /* first cell, or 0 */
void db_add(const db *sql, buffer *out, const char *format, ...) PRINTF_LIKE(3);
void db_forget(db *sql);

/* Adds a LIKE test for `text` between two of our own wildcard strings. */
void db_add_like(const db *sql, buffer *out, const char *column, const char *before,
                 const char *text, const char *after);

void db_begin(db *sql);
bool db_commit(db *sql);
void db_script(db *sql, const char *script);

/* NULL and 0 for SQL's NULL, and for a row that is not there. */
const char *db_text(const db_rows *rows, size_t row, size_t column);
int64_t db_number(const db_rows *rows, size_t row, size_t column);

/* For drivers: the next cell of the running statement. */
void db_take_cell(db *sql, size_t columns, const char *text);
