/* pk_meta: the store's format, its revision, and the locks that stand on that.
 *
 * An admin write takes the next revision, which locks out other admin writes, client writes and the
 * creation of counters until it commits. Daemons follow the revisions. */
#pragma once

#include "daemon/store/store.h"

#define IMPORT_UNFINISHED \
    "an import has not finished, so nothing is issued. If it was interrupted, run it again, or " \
    "run 'pkseed import --abandon'"

/* The rows of a freeze are CHECK_PENDING, the start of a daemon's id, '/' and its node. */
#define CHECK_PENDING "owes/"
enum { CHECK_PENDING_OWNER = 20 };

typedef struct {
    int64_t revision;
    int64_t created;   /* counters made by requests */
    int64_t importing; /* the stamp of an import that has not finished, or 0 */
    int64_t rewound;   /* counters in pk_rewound */
    int64_t now_ms;

    /* See recovery/freeze.h. */
    bool behind;           /* this daemon's last heartbeat is missing */
    bool check_pending;    /* this daemon is among those `owing` */
    int64_t owing;         /* daemons whose check is pending */
    int64_t held_ms;       /* when the freeze began */
    int64_t lost_since_ms; /* when the restored data ends */
    int64_t margin;        /* that new counters start past */
    int64_t recovered_ms;  /* when that margin was set */
    int64_t recoveries;    /* that have ended a freeze */
} store_state;

/* Taking the state fails the job if the server is read-only, or has another format. */
const db_rows *meta_ask_state(store *store);
void meta_take_state(store *store, const db_rows *asked, store_state *state);
void meta_read_state(store *store, store_state *state);

/* The SQL condition that the store is still in this state, and fit to reserve from. */
void meta_add_unchanged(store *store, buffer *out, const store_state *state);

/* Each begins a transaction: one with a revision of its own, or one that no such can overlap. */
void meta_begin_change(store *store, store_state *state);
void meta_begin_client_write(store *store, store_state *state);

/* Queued: waits for the lock under which counters and names are made. */
void meta_lock_creation(store *store);

/* Tries for it without waiting, and for the one that holds admin writes off. */
typedef struct {
    const db_rows *revision;
    const db_rows *created;
} creation_locks;

creation_locks meta_ask_to_create(store *store, bool counted);
bool meta_may_create(creation_locks asked);
void meta_count_created(store *store, int64_t counters);

void meta_set_importing(store *store, int64_t stamp);
