/* What a daemon remembers outside its store: who it is, and how far it has reserved each counter.
 * A store found below that has been rewound. Any thread may call these.
 *
 * A failure here is reported on `caller`, so that the job in hand fails and issues nothing. */
#pragma once

#include "daemon/store/db.h"

enum { OWNER_SIZE = 33, GUARD_FORMAT = 1 };

typedef struct guard guard;

typedef struct {
    int64_t value;
    int64_t reset; /* the stamp of the counter's last reset; a later one voids the mark */
} guard_mark;

/* Creates the file if there is none. NULL for `path` keeps it in memory, for tests. */
guard *guard_open(const char *path, fault *why);
void guard_close(guard *memory);

guard_mark guard_read(guard *memory, db *caller, const char *counter);
void guard_raise(guard *memory, db *caller, const char *counter, guard_mark mark);
void guard_lower(guard *memory, db *caller, const char *counter, int64_t value);

/* The next counters' names in order, as a JSON array. */
json_t *guard_list(guard *memory, db *caller, const char *after);

/* Returns the last heartbeat that the store accepted. */
int64_t guard_identity(guard *memory, db *caller, char owner[OWNER_SIZE]);
void guard_new_identity(guard *memory, db *caller);

/* Also flushes the file to disk. Between flushes, only a loss of power can lose a mark. */
void guard_set_beat(guard *memory, db *caller, int64_t beat);
