/* The one mechanism behind all three generators: reserve a range of a named counter, at or above a
 * floor and at or below a ceiling. */
#pragma once

#include "daemon/store/rows.h"

/* A step is at most this fraction of the numbers left, so a crash cannot waste much of them. */
enum { STEP_SHARE = 32 };

/* One request for exactly `count` numbers. */
typedef struct {
    int64_t count;
    shape form;
    char *key, *arguments; /* NULL without a key */
    int64_t first;         /* the result, unless there is a refusal */
    bool replayed;
    fault *refusal;
} order;

typedef enum {
    RESERVED,
    RESERVE_REFUSED,
    RESERVE_STALE, /* the definition has changed: see `changes` */
    RESERVE_ALIAS, /* the table's collation says that this is the row `stored` */
} reserve_outcome;

typedef struct {
    job work;
    counter_spec spec;
    bool contended; /* so go straight to the row lock, where waiting is fair */
    creation_policy creation;
    rule parent_rule; /* when it requires parents */

    /* Either a segment... */
    int64_t least; /* or it is exhausted */
    int64_t need;  /* for the requests that wait */
    int64_t step;  /* for those to come */
    int64_t reach; /* the range ends no lower than this */
    /* ...or exact orders. */
    order *orders;
    int order_count;
    int64_t now_ms, keep_keys_ms; /* 0 keeps them for ever */

    reserve_outcome outcome;
    int64_t below, last; /* the range is below + 1 to last */
    int64_t version, ceiling;
    fault refusal;
    feed changes;
    char stored[NAME_SIZE];
} reservation;

void reservation_run(job *work, store *on);
void reservation_free(reservation *asked);

/* An unused tail goes back only if the row is still exactly as this daemon left it. */
typedef struct {
    definition_kind kind;
    char *row;
    int64_t last, version, back_to;
} tail;

typedef struct {
    job work;
    tail *tails;
    int count;
} hand_back;

void hand_back_run(job *work, store *on);
