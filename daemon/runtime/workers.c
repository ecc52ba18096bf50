#include "daemon/runtime/workers.h"

#include "common/base/clock.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>
#include <utlist.h>

enum { WORKERS_MAX = 16, KEEP_ALIVE_SECONDS = 5 };

static const struct {
    int on_server;
    int on_file;
    unsigned patience_seconds;
} pools[POOL_COUNT] = {
    [POOL_RESERVE] = {4, 1, 5},
    [POOL_WAIT] = {2, 0, 5},
    [POOL_NAMES] = {1, 1, 5},
    [POOL_HEARTBEAT] = {1, 1, 5},
    [POOL_UPKEEP] = {1, 1, 30},
    [POOL_READ] = {1, 1, 60},
    [POOL_CLIENT_WRITE] = {2, 1, 60},
    [POOL_BULK] = {1, 1, 60},
    [POOL_ADMIN_WRITE] = {1, 1, SLOW_DEADLINE_MS / 1000},
};

typedef struct {
    workers *all;
    pool pool;
    store store;
    pthread_t thread;
} worker;

struct workers {
    pthread_mutex_t lock;
    pthread_cond_t ready[POOL_COUNT];
    job *waiting[POOL_COUNT];
    job *finished;
    bool stopping;
    atomic_int host; /* where the last heartbeat got through */
    int signal;
    int count;
    worker each[WORKERS_MAX];
};

int workers_in_pool(const store_url *url, pool pool) {
    if (url->driver->remote)
        return pools[pool].on_server;

    return pools[pool].on_file;
}

/* Called with the lock held. NULL once the workers are stopping and nothing waits. */
static job *next_job(worker *self) {
    workers *all = self->all;
    while (!all->waiting[self->pool] && !all->stopping) {
        struct timespec until;
        clock_gettime(CLOCK_MONOTONIC, &until);
        until.tv_sec += KEEP_ALIVE_SECONDS;

        int status = pthread_cond_timedwait(&all->ready[self->pool], &all->lock, &until);
        if (status != ETIMEDOUT)
            continue;

        pthread_mutex_unlock(&all->lock);
        store_keep_alive(&self->store);
        pthread_mutex_lock(&all->lock);
    }

    job *next = all->waiting[self->pool];
    if (next)
        DL_DELETE(all->waiting[self->pool], next);

    return next;
}

/* A primary that is cut from its group still answers reads, and its commits hang with their locks
 * held. Only the heartbeat can tell, since no one else locks its row; the others follow it. */
static void run_on_the_right_host(worker *self, job *job) {
    db *db = &self->store.db;
    int proven = self->all->host;
    if (self->pool != POOL_HEARTBEAT && db->host != proven)
        db_move_to(db, proven);

    store_run(&self->store, job);

    if (self->pool != POOL_HEARTBEAT)
        return;

    if (job->status == DB_OK)
        self->all->host = db->host;
    else if (job->status == DB_BUSY && db->options.url->host_count > 1)
        db_move_to(db, (db->host + 1) % db->options.url->host_count);
}

static void finish_job(workers *all, job *TAKEN job) {
    pthread_mutex_lock(&all->lock);
    DL_APPEND(all->finished, job);
    pthread_mutex_unlock(&all->lock);

    eventfd_write(all->signal, 1); /* it can fail only when it is already readable */
}

static void *work_loop(void *argument) {
    worker *self = argument;
    workers *all = self->all;

    while (true) {
        pthread_mutex_lock(&all->lock);
        job *job = next_job(self);
        pthread_mutex_unlock(&all->lock);
        if (!job)
            break;

        int64_t started = steady_us();
        run_on_the_right_host(self, job);
        job->took_us = steady_us() - started;

        finish_job(all, job);
    }

    db_close(&self->store.db);
    if (self->store.db.driver->end_thread)
        self->store.db.driver->end_thread();
    return NULL;
}

/* Returns an error number. */
static int start_worker(workers *all, pool pool, const db_options *options,
                        high_water *high_water) {
    worker *self = &all->each[all->count];
    *self =
        (worker){.all = all, .pool = pool, .store = {.high_water = high_water, .pause = pause_ms}};
    self->store.db = (db){.driver = options->url->driver, .options = *options};
    self->store.db.options.patience_seconds = pools[pool].patience_seconds;

    int error = pthread_create(&self->thread, NULL, work_loop, self);
    if (error == 0)
        all->count++;

    return error;
}

/* Returns an error number. */
static int start_all(workers *all, const db_options *options, high_water *high_water) {
    all->signal = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
    if (all->signal < 0)
        return errno;

    for (pool each = 0; each < POOL_COUNT; each++) {
        for (int i = 0; i < workers_in_pool(options->url, each); i++) {
            int error = start_worker(all, each, options, high_water);
            if (error)
                return error;
        }
    }

    return 0;
}

workers *workers_start(const db_options *options, high_water *high_water, fault *why) {
    workers *all = allocate(sizeof *all);
    pthread_condattr_t steady;
    pthread_condattr_init(&steady);
    pthread_condattr_setclock(&steady, CLOCK_MONOTONIC);
    pthread_mutex_init(&all->lock, NULL);
    for (int i = 0; i < POOL_COUNT; i++)
        pthread_cond_init(&all->ready[i], &steady);

    if (options->url->driver->begin_process)
        options->url->driver->begin_process();

    int error = start_all(all, options, high_water);
    if (!error)
        return all;

    fault_set(why, PKSEED_UNAVAILABLE, "cannot start the store's workers: %s", strerror(error));
    workers_stop(all);
    return NULL;
}

void workers_submit(workers *workers, job *job) {
    pool pool = job->pool; /* the job is a worker's once the lock is released */

    pthread_mutex_lock(&workers->lock);
    DL_APPEND(workers->waiting[pool], job);
    pthread_mutex_unlock(&workers->lock);
    pthread_cond_signal(&workers->ready[pool]);
}

int workers_fd(const workers *workers) {
    return workers->signal;
}

job *workers_collect(workers *workers) {
    eventfd_t ignored;
    eventfd_read(workers->signal, &ignored);

    pthread_mutex_lock(&workers->lock);
    job *finished = workers->finished;
    workers->finished = NULL;
    pthread_mutex_unlock(&workers->lock);
    return finished;
}

void workers_stop(workers *workers) {
    pthread_mutex_lock(&workers->lock);
    workers->stopping = true;
    for (int i = 0; i < POOL_COUNT; i++)
        pthread_cond_broadcast(&workers->ready[i]);
    pthread_mutex_unlock(&workers->lock);

    for (int i = 0; i < workers->count; i++)
        pthread_join(workers->each[i].thread, NULL);
    if (workers->signal >= 0)
        close(workers->signal);
    free(workers);
}
