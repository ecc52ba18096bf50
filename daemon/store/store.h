/* Work for the store. The engine's thread makes a job, a worker runs it, and the engine's thread
 * reads the result. While a job is out, its worker may also read whatever the job points to that
 * never changes, such as a counter's name or a request's arguments. Workers share guard.db. */
#pragma once

#include "common/model/name.h"
#include "daemon/store/high_water/high_water.h"

#include <stdatomic.h>

/* One worker's view. */
typedef struct store {
    db db;
    high_water *high_water;
    table_facts facts;             /* read when first needed */
    replication_facts replication; /* likewise, by the heartbeat */
    void (*pause)(int64_t ms);

    int64_t fence;    /* as the job last found it: see high_water_visit */
    bool is_astray;   /* the job found the store not as this daemon left it */
    buffer notes;     /* for guard.db */
    int64_t notes_of; /* the transaction that they were made in */
} store;

/* Each pool has workers of its own, so that none of these kinds of work waits for another. */
typedef enum {
    POOL_RESERVE, /* batches, which never wait for a row */
    POOL_WAIT,    /* one counter, in the queue for its row's lock */
    POOL_NAMES,   /* looking spellings up */
    POOL_HEARTBEAT,
    POOL_UPKEEP,       /* rewind checks, and returning unused ranges */
    POOL_READ,         /* listings */
    POOL_CLIENT_WRITE, /* what applications ask for besides numbers */
    POOL_BULK,         /* such writes as may be long */
    POOL_ADMIN_WRITE,  /* what operators change */
    POOL_COUNT
} pool;

typedef struct job job;
struct job {
    job *prev;
    job *next;
    pool pool;
    void (*run)(job *, store *); /* on a worker; runs again after a lost race */
    void (*done)(job *TAKEN);    /* on the engine's thread */
    bool diagnoses;              /* so it runs even if the store cannot be described */
    atomic_bool abandoned;       /* nobody waits for it, so do not begin */
    int races;                   /* lost so far */
    db_status status;
    char error[DB_ERROR_SIZE];
    int64_t took_us;
};

void store_run(store *store, job *job);
bool store_ok(const store *store);
bool store_send(store *store); /* what has been queued */
bool store_commit(store *store);

/* For guard.db to remember, once the transaction has committed; with none, once the job ends. */
void store_note(store *store, note_kind kind, const char *text, const char *detail);
void store_save_notes(store *store); /* at once */

/* Keeps an idle connection, since our sessions time out quickly. */
void store_keep_alive(store *store);

/* Whether the tables and columns of this SELECT, which has no WHERE, are there. */
bool store_can_read(store *store, const char *query);

/* Reads what pk_seed is like now, and fails if it is of no use. */
void store_describe(store *store);
void store_check_usable(store *store, const table_facts *facts);

/* The key of a name's own text, or of a row that is made of such texts. It decides nothing about
 * other spellings: names/ does. */
void store_key(bool ignores_case, const char *name, char key[NAME_SIZE]);

/* pk_seed.type as it is compared and sorted, and a row's name as it is compared with that. */
const char *store_row_column(const store *store);
#define ROW_TEXT(store, row) \
    ((store)->facts.ignores_case ? CASELESS_TEXT(&(store)->db, row) : (row))

/* Queued, for pk_meta and pk_check. */
void store_put_number(store *store, db_writing how, const char *table, const char *name,
                      int64_t value);

/* These last until the job ends. */
const char *store_kept_key(store *store, const char *name);
const char *store_keep(store *store, const char *text);
void *store_allocate(store *store, size_t size);

/* Adds the condition that a column of store_keys holds the type's own row, or a TYPE#... */
void store_add_type_range(store *store, buffer *out, const char *column, name type);

/* Likewise for the type's own name, or one of its TYPE##SCOPE. */
void store_add_scope_range(store *store, buffer *out, const char *column, name type);

/* For long work: rolls back what is not committed, and frees all that was read or kept. */
void store_end_page(store *store);

/* The refusal for text that an adopted table cannot hold. */
void store_explain_unfit(const char *error, fault *why);
