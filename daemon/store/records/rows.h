/* Reading and moving counters in pk_seed and pk_mark, many at a time. Every write of a counter's
 * value is in rows_write.c; seeds.c also steps versions, when a definition changes.
 *
 * A counter is usually one row. A grade-code counter may have twins that print the same codes: the
 * rule spelled with a last '|', or before it gained levels. They are read and moved together. */
#pragma once

#include "daemon/store/definitions.h"

#include <uthash.h>

enum { COUNTER_ID_SIZE = NAME_SIZE + 8, ROWS_AT_ONCE = 1000 };

typedef struct {
    definition_kind kind; /* KIND_LAYOUT counts in pk_mark, and the others in pk_seed */
    const char *row;
    bool defined;
    int64_t floor, ceiling;
} counter_spec;

typedef struct row_set row_set;

/* What a counter was when something was decided from it. No lock holds a row that is missing. */
typedef struct {
    bool binding;
    int found;
    int64_t value;
} row_premise;

typedef struct twin {
    UT_hash_handle hh;
    struct twin *same; /* the same row, for another set */
    row_set *set;
    const char *row, *id; /* the id is TABLE/KEY, as the guard, pk_rewound and notices name it */
    guard_mark mark;
    bool seen;          /* by the read that takes no lock */
    const char *stored; /* the table's own spelling, or NULL if there is no such row */
    int64_t value, version;
} twin;

struct row_set {
    counter_spec spec;
    bool pruned_type; /* it has a scope, and some of its type's counters have been pruned */
    bool doubtful;    /* so under ROWS_SKIP, find out whether a row that is not read exists */

    twin *twins; /* its own row first */
    int twin_count, found;
    const char *id, *stored;
    int64_t value;   /* the highest among the twins */
    int64_t version; /* of its own row; the highest is `last_version` */
    int64_t last_version;
    int64_t ceiling;     /* the spec's, or the column's if that is lower */
    int64_t remembered;  /* the highest that this daemon has reserved */
    int64_t reset;       /* the stamp of its last reset, or 0 */
    bool flagged;        /* a daemon has found it rewound */
    bool pruned;         /* set by closings_find_pruned */
    bool skipped;        /* someone else holds a row of it, so the rest of this is not to be used */
    const char *garbled; /* a cell that is not a whole number */

    row_premise premise; /* rows_raise is a DB_RACE if it finds otherwise */
    bool needed;         /* rows_raise makes its row even at 0 */
    bool moving;         /* for rows_write */
    int64_t target;
};

typedef enum { ROWS_PEEK, ROWS_WAIT, ROWS_SKIP } row_locking;

/* Counters of one table. */
typedef struct {
    row_set **sets;
    size_t count;
    row_locking locking;

    /* Some name is not stored as it was spelled, or two counters share a row. The results are
     * then of no use, and the sets must be read in smaller batches; one alone is never tangled. */
    bool tangled;
    twin *by_id;
    const db_rows *seen, *found, *notices;
} row_batch;

const char *rows_table(definition_kind kind);
const char *rows_hint(const store *store, definition_kind kind); /* to follow the table's name */

/* The counter with this name or id, whatever defines it. It points to the text. */
counter_spec rows_spec_named(const char *row);
counter_spec rows_spec_of_id(const char *id);

/* The steps of a read, so that other statements can share its round trip. The first reads the
 * guard, and the second must come before the transaction begins. */
void rows_prepare(store *store, row_batch *batch);
void rows_ask_unlocked(store *store, row_batch *batch);
void rows_ask(store *store, row_batch *batch);
void rows_take(store *store, row_batch *batch);
twin *rows_find(const store *store, const row_batch *batch, const char *row); /* or NULL */
void rows_release(row_batch *batch); /* after rows_take, nothing is left to release */

/* All of that, for any number of counters, each read afresh. Locking needs a transaction. */
void rows_read(store *store, row_set **sets, size_t count, row_locking locking);

/* Queues the writes that take each `moving` set, whose rows are locked, to its `target`. The first
 * statement makes the missing rows. */
void rows_write(store *store, row_set **sets, size_t count);

/* Queues one step of `distance` for the rows of pk_seed that meet the SQL condition. It fails
 * rather than wait for a lock, and so needs `facts.at_once`. */
void rows_step_unread(store *store, const char *condition, int64_t distance);

/* Moves every row of the kind's table, as far as its column allows. Returns how many. */
int64_t rows_step_all(store *store, definition_kind kind, int64_t distance);

/* After the commit, and before anything is issued: notes the moved ones in the guard. */
void rows_remember(store *store, row_set **sets, size_t count);

typedef struct {
    const char *row;
    int64_t last;
} row_sighting;

/* The same for numbers that this daemon did not reserve, or never learnt that it had, as when a key
 * is replayed. The guard goes no higher than the row, which may have been reset since. */
void rows_remember_seen(store *store, definition_kind kind, const row_sighting *seen, size_t count);

typedef struct {
    bool dry_run;
    bool covering; /* a row that is high enough steps its version, so that nothing is handed back */
} raising;

/* In a transaction: locks the counters, and raises those below their `target`. Each set's `value`
 * is then what it was before. */
bool rows_raise(store *store, row_set **sets, size_t count, raising how, fault *why);

/* Whether the set can be read, and the table can hold its name, `value` and its next version. */
bool rows_fit(const table_facts *facts, const row_set *set, int64_t value, fault *why);

/* The highest number that is not available. */
int64_t rows_base(const row_set *set);

int64_t rows_add_within(int64_t value, int64_t margin, int64_t ceiling);
