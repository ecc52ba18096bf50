/* One SQL connection. Statements can be queued, to travel together in one round trip.
 *
 * The first failure sticks: later statements do nothing and return no rows, so code checks `db_ok`
 * before it acts on what it read, not after every statement. */
#pragma once

#include "daemon/store/drivers/url.h"

#include "common/model/name.h"
#include "common/protocol/protocol.h"

#include <stdarg.h>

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
    bool equates_more; /* its collation takes more texts for the same than that */
    bool narrow;
    const char
        *repair; /* the statement that gives it locks, transactions or a log, if it lacks them */
    int name_length;
    int64_t value_max;
    int64_t version_max;
    char keyless[16]; /* one of our tables that lacks its key; empty if none does */
    char collation[64];
    char server[64];
    char by_name[160];      /* the hint that has a statement use the key on `type` */
    const char *exact_name; /* `type`, to compare by its bytes in UTF-8 */
    const char *at_once;    /* has a change fail rather than wait for a lock; NULL if nothing can */
    const char *changed_rows; /* how many that change has matched */
    char weakness[200];       /* why commits can be lost, and the fix; empty if they cannot */
} table_facts;

typedef enum {
    REPLICATION_FILE,
    REPLICATION_UNKNOWN, /* none, or asynchronous, or the provider's own */
    REPLICATION_SEMI_SYNCHRONOUS,
    REPLICATION_FALLEN_BACK, /* semi-synchronous, but no replica acknowledges */
    REPLICATION_SYNCHRONOUS, /* a commit waits for a standby, however long that takes */
    REPLICATION_GALERA,
    REPLICATION_GROUP,
} replication_kind;

typedef struct {
    replication_kind kind;
    int64_t group; /* equal on servers that all have every commit; or 0 */
    bool
        may_be_copy; /* it may have started from a replica's files, though its number is the same */
} replication_facts;

/* A server's `started` rises by less than this while it runs on, and by more if it restarts. */
enum { DB_RESTART_STEP = 1 << 23 };

typedef struct db db;
typedef struct db_rows db_rows;

/* What an insert does with a row whose key exists. Under WRITE_NEW that is a DB_RACE. */
typedef enum { WRITE_NEW, WRITE_IF_NEW, WRITE_OVER } db_writing;

typedef struct {
    db_writing how;
    const char *table;
    const char *columns; /* the key's come first */
    const char *values;  /* as (1,'a'),(2,'b') */
} db_insertion;

/* The SQL for a pk_seed whose collation `equates_more`. A `text` is SQL too. */
typedef struct {
    void (*add_as_name)(buffer *out, const char *collation, const char *text);
    void (*add_digest)(buffer *out, const char *collation, const char *text);
    void (*add_start)(const db *, buffer *out, const char *mark, int64_t marks); /* of `type` */
    const char *join_by_digest; /* pk_name, to a table of digests */
    const char *update_if_free; /* an UPDATE that passes over a row whose new key exists */
    void (*merge_register)(db *, const char *from_tree, const char *to_tree);
    const db_rows *(*find_merged_names)(db *, const char *collation); /* two that it would equate */
} db_collating;

/* A back end is its calls and the few words in which its SQL differs. */
struct db_driver {
    const char *name; /* as its folder in sql/ is called */
    bool (*read_url)(char *rest, store_url *url, fault *why);

    /* Each brings the format before it up by one. */
    struct {
        const char *file;
        const char *sql;
    } migrations[STORE_FORMAT];

    const char *begin;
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
    const char *see_uncommitted;  /* for the next statement; NULL if such rows are never seen */
    const char *ledger_by_number; /* the hint for pk_ledger's index on counter and number */
    const char *type_and_mark;    /* pk_seed.type with '#' after it */
    const char *position;         /* the function that finds one text in another */
    const char *divided_by;       /* for whole numbers */
    const char *caseless_like;
    const char
        *escapes; /* begins a literal in which backslashes are doubled; NULL if none need be */
    char name_quote;
    size_t union_parts; /* the most SELECTs to join in one statement */

    bool remote;                   /* `run` takes many statements at once, and rows have locks */
    bool folds_in_sql;             /* no column ignores letter case by itself: see CASELESS */
    bool failure_aborts;           /* the whole transaction, and not the one statement */
    bool rolls_back_ddl;           /* so a script can be one transaction */
    const db_collating *collating; /* NULL if it has no such collations */

    void (*begin_process)(void); /* these two may be NULL */
    void (*end_thread)(void);
    void (*connect)(db *);
    void (*run)(db *, const char *sql, size_t length);
    void (*disconnect)(db *);
    void (*describe)(db *, table_facts *);
    replication_facts (*replication)(db *);

    db_rows *(*insert)(db *, const db_insertion *);
    db_rows *(*select_exactly)(db *, const char *select, int64_t rows, const char *condition);

    /* Adds the statement that widens an adopted pk_seed, and the collation that it then has if that
     * `equates_more`. NULL if none can be narrow. */
    void (*add_widening)(const table_facts *, buffer *statement, buffer *collation);
};

extern const db_driver db_sqlite, db_mysql;

/* A column that ignores letter case, as it is compared and sorted. The text that it is compared
 * with goes through CASELESS_TEXT, which lasts until the end of the block. */
#define CASELESS(db, column) ((db)->driver->folds_in_sql ? "lower(" column ")" : column)
#define CASELESS_TEXT(db, text) db_caseless_text(db, text, (char[NAME_SIZE]){0})
const char *db_caseless_text(const db *db, const char *text, char room[NAME_SIZE]);

typedef struct {
    const store_url *url;
    _Atomic(const char *) *password; /* may be NULL, or point to NULL */
    const char *option_file;
    unsigned patience_seconds; /* for one round trip */
    unsigned lock_wait_ms;     /* PostgreSQL; 0 for the usual */
    bool relaxed;              /* SQLite, private to this daemon: commits are synced later */
} db_options;

/* One statement, and its result once it has run. */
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
    bool duplicate; /* the failure was a key that exists */
    bool in_transaction;
    bool has_savepoint;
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

/* For a statement that may fail without ending its transaction: `db_try` goes before it. */
void db_try(db *db);
void db_recover(db *db); /* forgets the failure, and stays in the transaction */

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

/* Queues a SELECT, and fails likewise unless it finds this many rows, and the condition, which may
 * be NULL, then holds. */
const db_rows *db_select_exactly(db *db, const char *select, int64_t rows, const char *condition);

/* Queued, unless `values` is empty. Its `affected` counts the new rows, except under WRITE_OVER. */
const db_rows *db_insert(db *db, db_writing how, const char *table, const char *columns,
                         const buffer *values);

/* The trip fails unless the queued change matches this many rows. */
void db_expect(db_rows *change, int64_t rows);

void db_add(const db *db, buffer *out, const char *format, ...) PRINTF_LIKE(3);
void db_add_list(const db *db, buffer *out, const char *format, va_list values);
void db_add_comma(buffer *list);                                /* unless it is empty */
void db_add_item(const db *db, buffer *list, const char *text); /* quoted, after that comma */

/* Adds the test that the column has the text, in any letter case where that is known. */
void db_add_contains(const db *db, buffer *out, const char *column, const char *text);

/* Adds the test that it begins with the text. An index can serve this one. */
void db_add_starts(const db *db, buffer *out, const char *column, const char *text);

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
void db_fail_statement(db *db, const char *message, const char *code);

/* For drivers: tries each host once, from `db->host` on. `connect_to_host` sets the handle, or adds
 * why not to `problems`. */
void db_connect_any(db *db, db_status (*connect_to_host)(struct db *, buffer *problems));

/* For drivers: after a server's error. A new connection has any privilege that was granted since.
 * If this one was lost, timed out or demoted, the primary is looked for elsewhere first. */
void db_leave_if_unusable(db *db);

/* For drivers: a `select_exactly` for those whose SQL has FOUND_ROWS(). */
db_rows *db_select_and_count(db *db, const char *select, int64_t rows, const char *condition);
