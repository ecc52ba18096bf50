/* The threads that run jobs, each with its own connection, which it opens when first needed. */
#pragma once

#include "daemon/store/store.h"

typedef struct workers workers;

/* How many jobs of this pool run at once. */
int workers_in_pool(const store_url *url, pool pool);

workers *workers_start(const db_options *options, high_water *high_water, fault *why);
void workers_submit(workers *workers, job *TAKEN job);

/* Readable while workers_collect has something to return. */
int workers_fd(const workers *workers);
job *workers_collect(workers *workers); /* a list, oldest first */

/* Only when every job has been collected. */
void workers_stop(workers *TAKEN workers);
