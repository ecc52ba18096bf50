/* What a daemon remembers outside its store: who it is, and how far it has reserved each counter.
 * A store found below that has been rewound. Any thread may call these.
 *
 * A failure here is reported on `caller`, so that the job in hand fails and issues nothing. */
#pragma once

#include "daemon/store/drivers/db.h"

enum { OWNER_SIZE = 33, GUARD_FORMAT = 3 };

/* How long daemons that are gone, and pruned counters, are remembered. */
#define GUARD_MEMORY_MS (INT64_C(30) * 24 * 3600 * 1000)

typedef struct guard guard;

typedef struct {
    int64_t value;
    int64_t reset; /* the stamp of the counter's last reset; a later one voids the mark */
} guard_mark;

/* Creates the file if there is none. NULL for `path` keeps it in memory, for tests. */
guard *guard_open(const char *path, fault *why);
void guard_close(guard *guard);

typedef struct {
    const char *counter;
    guard_mark mark;
} guard_entry;

/* Fills in the marks of the counters that have one. */
void guard_read(guard *guard, db *caller, guard_entry *entries, size_t count);
void guard_raise(guard *guard, db *caller, const guard_entry *entries, size_t count);
void guard_lower(guard *guard, db *caller, const guard_entry *entries, size_t count);

/* Has a counter's mark go by another key in its table. If that has one too, the higher stays. */
void guard_rename(guard *guard, db *caller, const char *table, const char *from, const char *to);

/* A file of format 1 has its marks under the spellings that the rows had. It has the present format
 * once they go by their names. */
bool guard_is_outdated(guard *guard, db *caller);
void guard_set_current(guard *guard, db *caller);

/* For pruned counters: forgets those that were first given here GUARD_MEMORY_MS ago. */
void guard_forget(guard *guard, db *caller, const guard_entry *entries, size_t count,
                  int64_t now_ms);

/* The next counters' names in order, as a JSON array. */
json_t *guard_list(guard *guard, db *caller, const char *after, int64_t most);

/* Returns the last heartbeat that the store accepted. */
int64_t guard_identity(guard *guard, db *caller, char owner[OWNER_SIZE]);
void guard_new_identity(guard *guard, db *caller);

/* Also flushes the file to disk. Between flushes, only a loss of power can lose a mark. */
void guard_set_beat(guard *guard, db *caller, int64_t beat);

/* The daemons that this one has seen, itself too, each with the last of its heartbeats. */
typedef struct {
    const char *owner;
    int64_t beat, seen_ms;
    int node;
} guard_daemon;

/* `recoveries` is the store's count of them: a later one covers what these daemons have done. */
void guard_note_daemons(guard *guard, db *caller, const guard_daemon *seen, size_t count,
                        int64_t recoveries);

void guard_forget_daemons(guard *guard, db *caller, int64_t now_ms);
json_t *guard_daemons(guard *guard, db *caller); /* {beat, recoveries, node} by owner */
