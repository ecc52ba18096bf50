/* The freeze on a store that has gone back in time. Each daemon that was alive in the lost time has
 * a check of its counters pending, as a row of pk_meta, and nothing is reserved while any has. */
#pragma once

#include "common/model/layout.h"
#include "daemon/store/meta.h"

enum { FREEZE_OVERLAP_MS = 5000 };

/* A row of pk_mark with the sum of all margins. It has a high-water mark, so a restore cannot undo
 * one unseen. */
#define MARGINS_MARK "margins"

/* Has guard.db remember the daemons seen since FREEZE_OVERLAP_MS before this one last renewed. */
void freeze_note_daemons(store *store, const char *owner, const store_state *state);
void freeze_note_margins(store *store);

/* For a daemon that has found its last heartbeat gone, before it writes another. */
void freeze_begin(store *store, const char *owner, int node, const store_state *state);

/* A part of that, which is repeated afterwards: a dump is restored a table at a time, and may wipe
 * the freeze out again. False if this daemon remembers no heartbeat at all. */
bool freeze_for_lost_heartbeats(store *store, const store_state *state);

/* Queued: this daemon's check is no longer pending. */
void freeze_answer(store *store, const char *owner);

/* Sets the flags of the nodes that the silent daemons held. */
void freeze_silent_nodes(store *store, bool nodes[NODE_MAX + 1]);

/* Queued: ends the freeze, and has every new counter start past `margin`. */
void freeze_release(store *store, int64_t margin, const store_state *state);
void freeze_lift_margin(store *store);

/* Whether the daemons that run may yet answer, so that a request should wait. */
bool freeze_is_young(const store_state *state);

/* Fails with store_rewound if nothing may be reserved. */
bool freeze_allows(const store_state *state, fault *why);
