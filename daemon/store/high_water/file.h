/* guard.db itself, for this folder alone. */
#pragma once

#include "daemon/store/high_water/high_water.h"

#include <pthread.h>

struct high_water {
    pthread_mutex_t lock;
    db db;
    store_url url;
    char unwritable[DB_ERROR_SIZE]; /* why the last write failed */
    high_water_visit visit;         /* as the file has it */
};

/* Takes the lock. Leaving gives it up, and passes any failure on to the caller. */
db *file_enter(high_water *high_water);
void file_leave(high_water *high_water, db *caller);
void file_leave_written(high_water *high_water, db *caller);

/* Under the lock: reads `visit` again. */
void file_read_visit(high_water *high_water);

/* Under the lock: fails the caller if it began before the fence was last raised. */
bool file_admits(const high_water *high_water, db *caller, int64_t fence);
