/* The freeze on a store that may have lost commits. Each daemon that was alive in the lost time has
 * a check pending, as a row of pk_check, and nothing is reserved or changed until the freeze ends.
 * Its kind says who ends it. */
#pragma once

#include "common/model/layout.h"
#include "daemon/store/meta.h"

enum { FREEZE_OVERLAP_MS = 5000 };

/* A row of pk_mark with the sum of all margins. It has a high-water mark, so a restore cannot undo
 * one unseen. */
#define MARGINS_MARK "margins"

/* witnesses.c: the daemons that must check in */

/* Has guard.db remember the daemons seen since FREEZE_OVERLAP_MS before this one last renewed. */
void freeze_note_daemons(store *store, const char *owner, const store_state *state);

/* {beat, recoveries, node} of those whose last heartbeats the store lacks, by owner. */
json_t *freeze_lost_daemons(store *store, const store_state *state);

/* These are queued. */
void freeze_demand(store *store, const char *owner, int node);
void freeze_demand_lost(store *store, const store_state *state);
void freeze_demand_running(store *store, int64_t at_ms);

/* Those whose check is pending. */
typedef struct {
    const char *id; /* its start */
    int node;
    const char *host; /* NULL if the store does not list it */
    int64_t seen_ms;
    int64_t checked; /* the last round in which it compared its counters */
} awaited_daemon;

size_t freeze_awaited(store *store, awaited_daemon **awaited);

/* freeze.c */

void freeze_note_margins(store *store);

/* Queued: the store is on this server from now on. */
void freeze_record_server(store *store, server_facts server);

/* In a transaction: keeps the freeze as it is, and reads the state again. */
void freeze_lock(store *store, store_state *state);

/* Begins a freeze, joins one, or makes it graver; before this daemon writes another heartbeat. */
void freeze_begin(store *store, freeze_kind kind, const char *owner, int node);

/* Asks every daemon to check its counters, and returns the round. If `recovers`, they also put back
 * what a restore has lost. */
int64_t freeze_call_round(store *store, bool recovers);

/* This daemon's check is no longer pending, unless the freeze has changed since that state. */
void freeze_answer(store *store, const char *owner, const store_state *checked);

/* Ends a harmless one, unless a daemon that was running may yet answer. */
void freeze_end_if_harmless(store *store);

/* Queued, under the lock: ends it as a recovery. */
void freeze_release(store *store, const store_state *state);

/* Whether it should end by itself in a moment, so that a request should wait. */
bool freeze_is_passing(const store_state *state);

/* Fails unless the store is sound. */
bool freeze_allows(const store_state *state, fault *why);
