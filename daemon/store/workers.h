/* The threads that run jobs, each with its own connection. */
#pragma once

#include "daemon/store/store.h"

typedef struct workers workers;

workers *workers_start(const db_options *options, guard *memory);
void workers_submit(workers *pool, job *work);

/* How many reservations can run at once. */
int workers_reserving(const workers *pool);

/* Readable while workers_collect has something to return. */
int workers_fd(const workers *pool);
job *workers_collect(workers *pool); /* a list, oldest first */

/* Only when every job has been collected. */
void workers_stop(workers *pool);
