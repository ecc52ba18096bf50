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
    int on_mysql, on_sqlite;
    unsigned patience_seconds;
} lanes[LANE_COUNT] = {
    [LANE_RESERVE] = {4, 1, 5},
    [LANE_WAIT] = {2, 0, 5},
    [LANE_NAMES] = {1, 1, 5},
    [LANE_HEARTBEAT] = {1, 1, 5},
    [LANE_UPKEEP] = {1, 1, 30},
    [LANE_READ] = {1, 1, 60},
    [LANE_EDIT] = {2, 1, 60},
    [LANE_BULK] = {1, 1, 60},
    [LANE_CHANGE] = {1, 1, SLOW_DEADLINE_MS / 1000},
};

typedef struct {
    workers *pool;
    lane lane;
    store store;
    pthread_t thread;
} worker;

struct workers {
    pthread_mutex_t lock;
    pthread_cond_t ready[LANE_COUNT];
    job *waiting[LANE_COUNT], *finished;
    bool stopping;
    atomic_int host; /* where the last heartbeat got through */
    int signal, count;
    worker all[WORKERS_MAX];
};

int workers_in_lane(const store_url *url, lane lane) {
    return url->mysql ? lanes[lane].on_mysql : lanes[lane].on_sqlite;
}

static job *next_job(worker *self) {
    workers *pool = self->pool;
    while (!pool->waiting[self->lane] && !pool->stopping) {
        struct timespec until;
        clock_gettime(CLOCK_MONOTONIC, &until);
        until.tv_sec += KEEP_ALIVE_SECONDS;
        if (pthread_cond_timedwait(&pool->ready[self->lane], &pool->lock, &until) != ETIMEDOUT)
            continue;

        pthread_mutex_unlock(&pool->lock);
        store_keep_alive(&self->store);
        pthread_mutex_lock(&pool->lock);
    }

    job *next = pool->waiting[self->lane];
    if (next)
        DL_DELETE(pool->waiting[self->lane], next);
    return next;
}

/* A primary that is cut from its group still answers reads, and its commits hang with their locks
 * held. Only the heartbeat can tell, since no one else locks its row; the others follow it. */
static void run_on_the_right_host(worker *self, job *job) {
    db *db = &self->store.db;
    int proven = self->pool->host;
    if (self->lane != LANE_HEARTBEAT && db->host != proven)
        db_move_to(db, proven);

    store_run(&self->store, job);

    if (self->lane == LANE_HEARTBEAT && job->status == DB_OK)
        self->pool->host = db->host;
    else if (self->lane == LANE_HEARTBEAT && job->status == DB_BUSY &&
             db->options.url->host_count > 1)
        db_move_to(db, (db->host + 1) % db->options.url->host_count);
}

static void *work_loop(void *argument) {
    worker *self = argument;
    workers *pool = self->pool;

    pthread_mutex_lock(&pool->lock);
    for (job *job; (job = next_job(self));) {
        pthread_mutex_unlock(&pool->lock);
        int64_t started = steady_us();
        run_on_the_right_host(self, job);
        job->took_us = steady_us() - started;

        pthread_mutex_lock(&pool->lock);
        DL_APPEND(pool->finished, job);
        pthread_mutex_unlock(&pool->lock);
        eventfd_write(pool->signal, 1); /* it can fail only when it is already readable */
        pthread_mutex_lock(&pool->lock);
    }
    pthread_mutex_unlock(&pool->lock);

    db_close(&self->store.db);
    db_thread_end(self->store.db.options.url);
    return NULL;
}

/* Returns an error number. */
static int start_worker(workers *pool, lane lane, const db_options *options, guard *guard) {
    worker *self = &pool->all[pool->count];
    *self = (worker){.pool = pool, .lane = lane, .store = {.guard = guard, .pause = pause_ms}};
    self->store.db =
        (db){.driver = options->url->mysql ? &db_mysql : &db_sqlite, .options = *options};
    self->store.db.options.patience_seconds = lanes[lane].patience_seconds;

    int error = pthread_create(&self->thread, NULL, work_loop, self);
    pool->count += error == 0;
    return error;
}

workers *workers_start(const db_options *options, guard *guard, fault *why) {
    workers *pool = allocate(sizeof *pool);
    pthread_condattr_t steady;
    pthread_condattr_init(&steady);
    pthread_condattr_setclock(&steady, CLOCK_MONOTONIC);
    pthread_mutex_init(&pool->lock, NULL);
    for (int i = 0; i < LANE_COUNT; i++)
        pthread_cond_init(&pool->ready[i], &steady);
    db_library_begin(options->url);

    pool->signal = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
    int error = pool->signal < 0 ? errno : 0;
    for (lane each = 0; each < LANE_COUNT; each++)
        for (int i = 0; !error && i < workers_in_lane(options->url, each); i++)
            error = start_worker(pool, each, options, guard);
    if (!error)
        return pool;

    fault_set(why, PKSEED_UNAVAILABLE, "cannot start the store's workers: %s", strerror(error));
    workers_stop(pool);
    return NULL;
}

void workers_submit(workers *workers, job *job) {
    lane lane = job->lane;
    pthread_mutex_lock(&workers->lock);
    DL_APPEND(workers->waiting[lane], job);
    pthread_mutex_unlock(&workers->lock);
    pthread_cond_signal(&workers->ready[lane]);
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
    for (int i = 0; i < LANE_COUNT; i++)
        pthread_cond_broadcast(&workers->ready[i]);
    pthread_mutex_unlock(&workers->lock);

    for (int i = 0; i < workers->count; i++)
        pthread_join(workers->all[i].thread, NULL);
    if (workers->signal >= 0)
        close(workers->signal);
    free(workers);
}
