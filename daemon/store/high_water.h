/* What a daemon remembers outside its store: who it is, and how far it has reserved each counter.
 * A store found below that has been rewound. Any thread may call these.
 *
 * A failure here is reported on `caller`, so that the job in hand fails and issues nothing. */
#pragma once

#include "daemon/store/drivers/db.h"

enum { OWNER_SIZE = 33, HIGH_WATER_FORMAT = 3 };

/* How long daemons that are gone, and pruned counters, are remembered. */
#define HIGH_WATER_MEMORY_MS (INT64_C(30) * 24 * 3600 * 1000)

typedef struct high_water high_water;

typedef struct {
    int64_t value;
    int64_t reset; /* the stamp of the counter's last reset; a later one voids the mark */
} high_water_mark;

/* Creates the file if there is none. NULL for `path` keeps it in memory, for tests. */
high_water *high_water_open(const char *path, fault *why);
void high_water_close(high_water *high_water);

typedef struct {
    const char *counter;
    high_water_mark mark;
} high_water_entry;

/* Fills in the marks of the counters that have one. */
void high_water_read(high_water *high_water, db *caller, high_water_entry *entries, size_t count);
void high_water_raise(high_water *high_water, db *caller, const high_water_entry *entries,
                      size_t count);
void high_water_lower(high_water *high_water, db *caller, const high_water_entry *entries,
                      size_t count);

/* Has a counter's mark go by another key in its table. If that has one too, the higher stays. */
void high_water_rename(high_water *high_water, db *caller, const char *table, const char *from,
                       const char *to);

/* A file of format 1 has its marks under the spellings that the rows had. It has the present format
 * once they go by their names. */
bool high_water_is_outdated(high_water *high_water, db *caller);
void high_water_set_current(high_water *high_water, db *caller);

/* For pruned counters: forgets those that were first given here HIGH_WATER_MEMORY_MS ago. */
void high_water_forget(high_water *high_water, db *caller, const high_water_entry *entries,
                       size_t count, int64_t now_ms);

/* The next counters' names in order, as a JSON array. */
json_t *high_water_list(high_water *high_water, db *caller, const char *after, int64_t most);

/* Returns the last heartbeat that the store accepted. */
int64_t high_water_identity(high_water *high_water, db *caller, char owner[OWNER_SIZE]);
void high_water_new_identity(high_water *high_water, db *caller);

/* Also flushes the file to disk. Between flushes, only a loss of power can lose a mark. */
void high_water_set_beat(high_water *high_water, db *caller, int64_t beat);

/* The daemons that this one has seen, itself too, each with the last of its heartbeats. */
typedef struct {
    const char *owner;
    int64_t beat;
    int64_t seen_ms;
    int node;
} high_water_daemon;

/* `recoveries` is the store's count of them: a later one covers what these daemons have done. */
void high_water_note_daemons(high_water *high_water, db *caller, const high_water_daemon *seen,
                             size_t count, int64_t recoveries);

void high_water_forget_daemons(high_water *high_water, db *caller, int64_t now_ms);

/* {beat, recoveries, node} by owner. */
json_t *high_water_daemons(high_water *high_water, db *caller);
