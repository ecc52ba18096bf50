/* Reading counters in pk_seed and pk_mark, many at a time. Only the gate writes them.
 *
 * A counter is usually one row. A grade-code counter may have equivalent rows, which print the same
 * codes: the rule spelled with a last '|', or before it gained levels. They are read and moved
 * together. */
#pragma once

#include "daemon/store/definitions.h"

#include <uthash.h>

enum { COUNTER_ID_SIZE = NAME_SIZE + 8, ROWS_AT_ONCE = 1000 };

typedef struct {
    definition_kind kind; /* KIND_LAYOUT counts in pk_mark, and the others in pk_seed */
    const char *row;
    bool defined;
    int64_t floor;
    int64_t ceiling;

    /* For the gate, which finds the definition of a row that is `unresolved` by itself. */
    bool unresolved; /* its name came from outside, in any spelling */
    const serial_type *serial;
    const rule *rule; /* if it is defined */
} counter_spec;

typedef struct row_set row_set;

typedef struct equivalent {
    UT_hash_handle hh;
    struct equivalent *same; /* the same row, for another set */
    row_set *set;
    const char *row;
    const char *id; /* TABLE/KEY, as guard.db, pk_rewound and broadcasts name it */
    high_water_mark mark;
    bool seen;          /* by the read that takes no lock */
    const char *stored; /* the table's own spelling, or NULL if there is no such row */
    int64_t value;
    int64_t version;
} equivalent;

struct row_set {
    counter_spec spec;
    bool doubtful; /* so under ROWS_SKIP, find out whether a row that is not read exists */

    equivalent *equivalents; /* its own row first */
    int equivalent_count;
    int found;
    const char *id;
    const char *stored;
    int64_t value;   /* the highest among its rows */
    int64_t version; /* of its own row; the highest is `last_version` */
    int64_t last_version;
    int64_t ceiling;     /* the spec's, or the column's if that is lower */
    int64_t remembered;  /* the highest that this daemon has reserved */
    int64_t reset;       /* the stamp of its last reset, or 0 */
    bool flagged;        /* a daemon has found it rewound */
    bool may_be_pruned;  /* set by the caller */
    bool pruned;         /* set by closings_find_pruned */
    bool skipped;        /* someone else holds a row of it, so the rest of this is not to be used */
    const char *garbled; /* a cell that is not a whole number */

    bool locked; /* by the gate, which has made its checks */
    bool needed; /* its row is to be made even at 0 */
    bool moving; /* it is being written */
    int64_t target;
    int64_t asked; /* the target before any margin was added */
};

typedef enum { ROWS_PEEK, ROWS_WAIT, ROWS_SKIP } row_locking;

/* Counters of one table. */
typedef struct {
    row_set **sets;
    size_t count;
    row_locking locking;

    /* Another writer has spelled some row otherwise, or two counters share a row. The results are
     * then of no use, and the sets must be read in smaller batches, down to one alone. */
    bool is_ambiguous;
    equivalent *by_id;
    const db_rows *seen;
    const db_rows *found;
    const db_rows *broadcasts;
} row_batch;

const char *rows_table(definition_kind kind);
const char *rows_hint(const store *store, definition_kind kind); /* to follow the table's name */

/* The column that a row is found by, and a row's name as it is compared with that. */
const char *rows_column(const store *store, definition_kind kind);
#define ROWS_TEXT(store, kind, row) ((kind) == KIND_LAYOUT ? (row) : ROW_TEXT(store, row))
void rows_add_name(const store *store, buffer *names, definition_kind kind, const char *row);

/* The counter with this name or id, whatever defines it. It points to the text, and is
 * unresolved. */
counter_spec rows_spec_named(const char *row);
counter_spec rows_spec_of_id(const char *id);

/* The steps of a read, so that other statements can share its round trip. The first reads the
 * high-water marks, and the second must come before the transaction begins. */
void rows_prepare(store *store, row_batch *batch);
void rows_ask_unlocked(store *store, row_batch *batch);
void rows_ask(store *store, row_batch *batch);
void rows_take(store *store, row_batch *batch);
equivalent *rows_find(const store *store, const row_batch *batch, const char *row); /* or NULL */
void rows_release(row_batch *batch); /* after rows_take, nothing is left to release */

/* All of that, for any number of counters, each read afresh. Locking needs a transaction. */
void rows_read(store *store, row_set **sets, size_t count, row_locking locking);

/* Room for `count` counters, which lasts until the job ends. */
row_set **rows_new_sets(store *store, size_t count);

/* After the commit, and before anything is issued: raises the moved ones' high-water marks. */
void rows_remember(store *store, row_set **sets, size_t count);

typedef struct {
    const char *row;
    int64_t last;
} row_sighting;

/* The same for numbers that this daemon did not reserve, or never learnt that it had, as when a key
 * is replayed. The mark goes no higher than the row, which may have been reset since. */
void rows_remember_seen(store *store, definition_kind kind, const row_sighting *seen, size_t count);

/* Whether the set can be read, and the table can hold its name, `value` and its next version. */
bool rows_fit(const table_facts *facts, const row_set *set, int64_t value, fault *why);

/* The name that the ledger knows a counter by, once it has been read. */
const char *rows_key(const row_set *set);

/* The highest number that is not available. */
int64_t rows_base(const row_set *set);

int64_t rows_add_within(int64_t value, int64_t margin, int64_t ceiling);
