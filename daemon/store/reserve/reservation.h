/* The one mechanism behind all three generators: reserve a range of a named counter, at or above a
 * floor and at or below a ceiling. Reservations travel in batches, and a batch is one commit. */
#pragma once

#include "daemon/store/gate/policy.h"
#include "daemon/store/ledger/ledger.h"

#include "common/model/key_terms.h"

/* A step is at most this fraction of the numbers left, so a crash cannot waste much of them. */
enum { STEP_SHARE = 32 };

/* One request for exactly `count` numbers. */
typedef struct exact_request {
    int64_t count;
    shape shape;
    key_terms terms;
    ledger_entry entry; /* what would be recorded; its `key` is NULL if nothing is */
    ledger_entry moved; /* where else its key may be, if `moved.space` is set */
    bool must_be_read;  /* more than its row must be read first */
    bool registers;     /* its codes are recorded */
    const char *label;  /* for those; the request's */

    int64_t ceiling; /* of its own format, where another day's is wider; or 0 */
    char *reference; /* of the range that its counter is, or NULL; owned */

    /* The result. */
    int64_t first;
    bool replayed;
    bool voided;
    shape replayed_shape;
    char *replayed_reference;
    row_sighting replayed_from; /* until the job ends */
    fault *refusal;
    char text[]; /* that `terms` and `entry` point into */
} exact_request;

typedef struct {
    const char *key;
    const char *space;
    const char *moved_space; /* may be NULL */
    key_terms terms;
} exact_request_key;

/* Copies the text that it is given. `key` is NULL for a request with none. */
exact_request *exact_request_new(int64_t count, const shape *shape, const exact_request_key *key);

/* Adds the entries to ask the ledger for, at most two. Returns how many. */
size_t exact_request_wanted(exact_request *request, ledger_entry **wanted);
void exact_request_free(exact_request *TAKEN request);

typedef enum {
    RESERVE_FAILED, /* with the job's error. It may have been committed, and is never used. */
    RESERVED,
    RESERVE_REFUSED,
    RESERVE_STALE,    /* its definition has changed: see the batch's change list */
    RESERVE_MISNAMED, /* another spelling of its type or scope has been recorded first */
    RESERVE_BLOCKED,  /* someone else holds a lock that it needs */
} reserve_outcome;

typedef struct {
    row_set rows; /* first, so that the rows lead back to their reservation */
    name type;
    bool unrecorded;  /* its names were new when they were looked up */
    bool exists;      /* as far as is known; the job corrects it */
    int64_t expected; /* its value, in a batch that is `optimistic` */
    bool shared;      /* another daemon has used it lately */
    rule *rule;       /* if it has a register, or its parent must exist; owned */
    bool scoped;
    bool ordered;
    bool existing_only; /* none of its requests may create it */
    int stored_day;     /* if it is ordered: before its requests */
    int latest_day;     /* and after them */

    /* Either a segment... */
    int64_t least; /* or it is exhausted */
    int64_t need;  /* for the requests that wait */
    int64_t step;  /* for those to come */
    int64_t reach; /* the range ends no lower than this */
    /* ...or exact requests. */
    exact_request **exact_requests;
    size_t exact_request_count;

    reserve_outcome outcome;
    int64_t below; /* the range is below + 1 to last */
    int64_t last;
    int64_t version;
    int64_t ceiling;
    bool one_row;
    bool must_be_read;
    bool is_frozen; /* the store is, which says nothing against what is cached */
    bool margined;  /* a recovery's margin has made it skip */
    fault *refusal;
    char *first_spelling; /* of its scope, if only its letter case was wrong */
} reservation;

void reservation_refuse(reservation *reservation, const fault *why);
void reservation_clear(reservation *reservation); /* frees what it owns, but not the requests */

/* Counters of one table. In POOL_WAIT there is just one, whose row exists. */
typedef struct {
    job job;
    reservation *items;
    size_t count;
    store_state known; /* the revision that they were worked out from */
    creation_policy creation;
    bool optimistic; /* every item is `expected`, so try to do all in one round trip */

    bool was_outdated; /* it was optimistic, and had to be read after all */
    change_list change_list;
} batch;

void batch_run(job *job, store *store);

/* The steps, each over a list of reservations, for reserve.c and optimistic.c. */
typedef struct {
    reservation *items;
    size_t count;
    row_set **sets;
    ledger_entry **entries; /* of the keyed requests; after planning, the new ones alone */
    size_t entry_count;
} batch_part;

batch_part batch_part_of(store *store, reservation *items, size_t count);
void batch_keep_new_entries(batch_part *part);
void batch_fail_all(batch_part *part);

/* After the commit: raises the high-water marks. If that or the commit failed, fails them all. */
void batch_remember(store *store, batch_part *part);

/* False if the rows were not as expected; nothing has then been written. */
bool batch_run_optimistic(batch *batch, store *store);
