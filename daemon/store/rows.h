/* Reading and advancing a counter in the store. Every write of a counter goes through here.
 *
 * A counter is usually one row. A grade-code counter may have twins that print the same codes: the
 * rule spelled with a last '|', or before it gained levels. They are read and advanced together. */
#pragma once

#include "daemon/store/change.h"

enum { COUNTER_ID_SIZE = NAME_SIZE + 8 };

typedef struct {
    definition_kind kind; /* KIND_LAYOUT counts in pk_mark, and the others in pk_seed */
    char row[NAME_SIZE];
    char type_key[NAME_SIZE]; /* of its definition */
    bool defined;
    int64_t revision; /* of the definitions that this was worked out from */
    int64_t floor, ceiling;
} counter_spec;

typedef struct {
    const counter_spec *spec;
    const db_rows *found; /* type, value, version */
    const char *stored;   /* the row's own spelling, or NULL if there is none */
    int64_t value;        /* the highest among the twins */
    int64_t version;      /* of the row itself; after a write, the new one */
    int64_t ceiling;      /* the spec's, or the column's if that is lower */
    int64_t remembered;   /* the highest that this daemon has reserved */
    int64_t reset;        /* the stamp of its last reset, or 0 */
    bool stale;           /* its definition has changed since */
    bool flagged;         /* a daemon has found it rewound */
} row_set;

const char *rows_table(definition_kind kind);

/* TABLE/KEY, as the guard, pk_rewound and notices name a counter. */
void rows_id(const store *on, definition_kind kind, const char *row, char id[COUNTER_ID_SIZE]);

/* The counter with this name or id, whatever defines it. */
void rows_spec_named(const char *row, int64_t revision, counter_spec *spec);
void rows_spec_of_id(const char *id, int64_t revision, counter_spec *spec);

/* Refuses a type that the table's collation equates with a defined type of another spelling. The
 * two would share rows, and not their definition. */
bool rows_check_spelling(store *on, definition_kind kind, const char *type_key, fault *why);

/* `lock` needs a transaction. */
void rows_read(store *on, const counter_spec *spec, bool lock, row_set *set);

/* On locked rows: fails with store_rewound, after recording that for the other daemons and
 * committing, if they are behind what was reserved. */
bool rows_check_rewind(store *on, row_set *set, fault *why);

int64_t rows_count_rewound(db *sql);

/* What requests, as opposed to operators, may create. */
typedef struct {
    bool undefined_too;
    int64_t most; /* counters in all */
} creation_policy;

/* Counts the new counter, in the caller's transaction. */
bool rows_may_create(store *on, const counter_spec *spec, creation_policy policy, fault *why);

/* Whether the table can hold the name, the value and the next version. */
bool rows_fit(store *on, const row_set *set, int64_t value, fault *why);

/* Sets the counter under the optimistic lock; losing that is DB_RACE. */
bool rows_write(store *on, row_set *set, int64_t value, fault *why);

/* After the commit, and before anything is issued. */
void rows_remember(store *on, const row_set *set, int64_t value);

/* The highest number that is not available. */
int64_t rows_base(const row_set *set);
void rows_exhausted(const row_set *set, int64_t base, int64_t wanted, fault *why);

/* A refusal that names the way out, if the failure was text that an adopted table cannot hold. */
bool rows_unfit(const job *work, fault *why);
