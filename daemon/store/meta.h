/* The state of the store, from pk_meta and pk_check, and the locks that stand on its revision.
 *
 * An admin write takes the next revision, which locks out other admin writes, client writes and the
 * creation of counters until it commits. Daemons follow the revisions. */
#pragma once

#include "daemon/store/store.h"

#define IMPORT_UNFINISHED \
    "an import has not finished, so nothing is issued. If it was interrupted, run it again, or " \
    "run 'pkseed import --abandon'"

/* The rows of pk_check: each daemon's last heartbeat; the `server`, `started` and `group` that the
 * store was last on; and the `freeze`, with its `since`, `lost_since` and `round`. A daemon whose
 * check is pending has a row of CHECK_PENDING, the start of its id, '/' and its node. */
#define CHECK_BEAT "beat/"
#define CHECK_KNOWS "aware/" /* and its id: the revision that a daemon was serving by */
#define CHECK_PENDING "owes/"
enum { CHECK_PENDING_OWNER = 20 };

/* See recovery/freeze.h. These are stored, and a later one overrides an earlier. */
typedef enum {
    FREEZE_NONE,
    FREEZE_HARMLESS,   /* nothing should have been lost: the daemons that run make sure */
    FREEZE_FAILOVER,   /* every daemon puts back what was lost, and then it ends */
    FREEZE_RECOVERING, /* the same, for `pkseed recover` to end */
    FREEZE_RESTORED,   /* nothing is put back until that is run */
    FREEZE_FOREIGN,    /* likewise; some daemon last knew another store */
} freeze_kind;

typedef struct {
    int64_t store_id;
    int64_t revision;
    int64_t created;    /* counters made by requests */
    int64_t importing;  /* the stamp of an import that has not finished, or 0 */
    int64_t rewound;    /* counters in pk_rewound */
    int64_t margin;     /* that new counters start past */
    int64_t recoveries; /* that have put something back */
    int64_t now_ms;

    server_facts server;   /* that has answered */
    server_facts recorded; /* that the store was last on */
    int64_t recorded_group;

    /* What the next heartbeat must look into. */
    bool moved;   /* the server is not the recorded one, or has restarted */
    bool arrived; /* likewise, since this daemon's last heartbeat */
    bool behind;  /* that heartbeat is missing, or a change that this daemon has seen */
    bool foreign; /* this daemon last knew another store */

    freeze_kind freeze;
    int64_t round;         /* a new one asks every daemon to check its counters */
    int64_t held_ms;       /* when the freeze began */
    int64_t lost_since_ms; /* when the surviving data ends */
    int64_t owing;         /* daemons whose check is pending */
    bool check_pending;    /* this daemon is among them */
} store_state;

bool meta_has_restarted(server_facts before, server_facts now);
bool meta_is_unexamined(const store_state *state); /* by a heartbeat */
bool meta_is_sound(const store_state *state);      /* so it may be believed, and reserved from */

typedef struct {
    high_water_visit visit;
    const db_rows *rows;
    const db_rows *facts;
} state_question;

/* Taking the state fails the job if the server is read-only, or has another format. */
state_question meta_ask_state(store *store);
void meta_take_state(store *store, const state_question *asked, store_state *state);
void meta_read_state(store *store, store_state *state);

/* The SQL condition that the store is still in this state, and is sound. */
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

/* These are queued, in an admin write. */
void meta_set_importing(store *store, int64_t stamp);
void meta_set_margin(store *store, int64_t margin);
void meta_catch_up(store *store, const store_state *state, int64_t revision, int64_t recoveries);
