/* One SQL connection. Statements can be queued, to travel together in one round trip.
 *
 * The first failure sticks: later statements do nothing and return no rows, so code checks `db_ok`
 * before it acts on what it read, not after every statement. */
#pragma once

#include "daemon/store/drivers/url.h"

#include "common/protocol/protocol.h"

enum { DB_ERROR_SIZE = 400 };

typedef enum {
    DB_OK,
    DB_RACE,    /* another writer won; trying again at once is right */
    DB_BUSY,    /* a lock was held too long */
    DB_UNFIT,   /* text that the column cannot hold */
    DB_MISSING, /* no such table */
    DB_REFUSED, /* a password, privilege or file that only an operator can put right */
    DB_BARRED,  /* likewise, but on the server; and any error that is not known to pass */
    DB_FAILED,  /* out of reach, read-only or full. A write may or may not have been applied. */
} db_status;

/* What the counter table is like, since an adopted one may be narrow. */
typedef struct {
    bool exists;
    bool adopted;
    bool unique;
    bool ignores_case;
    bool narrow;
    const char *repair; /* the statement that gives it locks and transactions, if it has none */
    int name_length;
    int64_t value_max;
    int64_t version_max;
    char collation[64];
    char server[64];
    char by_name[160];   /* the hint that has a statement use the key on `type` */
    const char *at_once; /* has a change fail rather than wait for a lock; NULL if nothing can */
    char weakness[200];  /* why commits can be lost, and the fix; empty if they cannot */
} table_facts;

typedef enum {
    REPLICATION_FILE,
    REPLICATION_UNKNOWN, /* none, or asynchronous, or the provider's own */
    REPLICATION_SEMI_SYNCHRONOUS,
    REPLICATION_FALLEN_BACK, /* semi-synchronous, but no replica acknowledges */
    REPLICATION_GALERA,
    REPLICATION_GROUP,
} replication_kind;

typedef struct {
    replication_kind kind;
    int64_t group; /* equal on servers that all have every commit; or 0 */
} replication_facts;

/* A server's `started` rises by less than this while it runs on, and by more if it restarts. */
enum { DB_RESTART_STEP = 1 << 23 };

typedef struct db db;

/* A back end is its calls and the few words in which its SQL differs. */
typedef struct {
    const char *name;
    const char *migrations[STORE_FORMAT]; /* each brings the format before it up by one */
    const char *begin;
    const char *insert_new;
    const char *now_ms;
    const char *read_only;
    const char *server;  /* a number above 0 that tells it from its replicas */
    const char *started; /* see DB_RESTART_STEP */
    const char *is_weak; /* whether a crash could lose commits */
    const char *by_primary_key;
    const char *lock_to_write;
    const char *lock_to_read;
    const char *try_to_write;
    const char *try_to_read;
    /* For the next statement. NULL if rows have no locks of their own. */
    const char *see_uncommitted;
    const char *ledger_by_number; /* the hint for pk_ledger's index on counter and number */
    const char *type_and_mark;    /* pk_seed.type with '#' after it */
    bool backslash_escapes;
    bool remote; /* `run` takes many statements at once, and round trips are worth saving */
    void (*connect)(db *);
    void (*run)(db *, const char *sql, size_t length);
    void (*disconnect)(db *);
    void (*describe)(db *, table_facts *);
    replication_facts (*replication)(db *);
} db_driver;

extern const db_driver db_sqlite, db_mysql;

typedef struct {
    const store_url *url;
    _Atomic(const char *) *password; /* may be NULL, or point to NULL */
    const char *option_file;
    unsigned patience_seconds; /* for one round trip */
    bool relaxed;              /* SQLite, private to this daemon: commits are synced later */
} db_options;

/* One statement, and its result once it has run. */
typedef struct db_rows db_rows;
struct db_rows {
    size_t count;
    size_t columns;
    int64_t affected; /* rows matched by a change */
    bool done;

    db *owner;
    int64_t expected;
    size_t start; /* in the script */
    size_t length;
    buffer text;
    buffer offsets;
    db_rows *older;
    db_rows *next;
};

struct db {
    const db_driver *driver;
    db_options options;
    void *handle; /* NULL while not connected */
    int host;     /* the one to try first */
    db_status status;
    char error[DB_ERROR_SIZE];
    bool duplicate; /* the failure was a key that exists, which undid that statement alone */
    bool in_transaction;
    int64_t transactions; /* begun so far */
    bool dropped;
    int trips; /* since db_reset */

    buffer script;
    db_rows *queued;
    db_rows *last_queued;
    db_rows *newest;
    buffer blocks; /* of db_allocate */
};

bool db_ok(const db *db);
void db_fail(db *db, db_status status, const char *format, ...) PRINTF_LIKE(3);

void db_recover(db *db);  /* forgets the failure, and stays in the transaction */
void db_rollback(db *db); /* forgets it, and leaves the transaction with the next trip */
void db_forget(db *db);   /* frees all rows and allocations; nothing may be queued */
void db_reset(db *db);    /* all three, at once */
void db_close(db *db);
void db_move_to(db *db, int host); /* between jobs: the next connects afresh, to this host first */
void db_discard(const db_rows *rows); /* frees one result early, and leaves it empty */

/* In SQL, %s is text and is always quoted, %-s is our own SQL, and %jd is an int64_t.
 * Rows stay valid until db_reset or db_forget. */
db_rows *db_later(db *db, const char *format, ...) PRINTF_LIKE(2);
bool db_send(db *db);

/* These send their statement at once, after all that is queued. */
const db_rows *db_query(db *db, const char *format, ...) PRINTF_LIKE(2);
int64_t db_change(db *db, const char *format, ...) PRINTF_LIKE(2); /* rows matched */
int64_t db_value(db *db, const char *format, ...) PRINTF_LIKE(2);  /* first cell, or 0 */

/* Queues a statement that fails with DB_RACE unless the condition holds. A change that matches no
 * row is no error, and so would not stop a COMMIT that travels with it. */
void db_require(db *db, const char *condition);

/* The trip fails unless the queued change matches this many rows. */
void db_expect(db_rows *change, int64_t rows);

void db_add(const db *db, buffer *out, const char *format, ...) PRINTF_LIKE(3);
void db_add_comma(buffer *list);                                /* unless it is empty */
void db_add_item(const db *db, buffer *list, const char *text); /* quoted, after that comma */

/* Adds a LIKE test for `text` between two of our own wildcard strings. */
void db_add_like(const db *db, buffer *out, const char *column, const char *before,
                 const char *text, const char *after);

void db_begin(db *db); /* queued */
bool db_commit(db *db);
void db_script(db *db, const char *script);

/* NULL and 0 for SQL's NULL, and for a row that is not there. A cell that is not wholly a number
 * makes db_whole return false, and db_number fail the connection. */
const char *db_text(const db_rows *rows, size_t row, size_t column);
bool db_whole(const db_rows *rows, size_t row, size_t column, int64_t *number);
int64_t db_number(const db_rows *rows, size_t row, size_t column);
int64_t db_number_or(const db_rows *rows, size_t row, size_t column, int64_t if_null);

/* Memory that lasts as long as rows do. */
void *db_allocate(db *db, size_t size) __attribute__((returns_nonnull)); /* zeroed */
char *db_keep(db *db, const char *text) __attribute__((returns_nonnull));

/* For drivers: the next cell of the running statement, and its end. */
void db_take_cell(db *db, size_t columns, const char *text);
void db_end_statement(db *db, int64_t affected);

/* For drivers: the running statement has met an error that is no outage, nor one that we expect. */
void db_fail_statement(db *db, const char *message, unsigned code);

/* Around the threads that use this back end. */
void db_library_begin(const store_url *url);
void db_thread_end(const store_url *url);
