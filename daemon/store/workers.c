#include "daemon/store/workers.h"

#include "common/clock.h"
#include "common/protocol.h"

#include <errno.h>
#include <mysql.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>
#include <utlist.h>

enum { MYSQL_RESERVERS = 4, WORKERS_MAX = MYSQL_RESERVERS + LANE_COUNT, KEEP_ALIVE_SECONDS = 5 };

static const unsigned patience_seconds[LANE_COUNT] = {[LANE_RESERVE] = 5,
                                                      [LANE_HEARTBEAT] = 5,
                                                      [LANE_READ] = 60,
                                                      [LANE_CHANGE] = SLOW_DEADLINE_MS / 1000};

typedef struct {
    workers *pool;
    lane lane;
    store on;
    pthread_t thread;
} worker;

struct workers {
    pthread_mutex_t lock;
    pthread_cond_t ready[LANE_COUNT];
    job *waiting[LANE_COUNT], *finished;
    bool stopping;
    int signal, count, reserving;
    worker all[WORKERS_MAX];
};

/* Our sessions time out quickly, so an idle one has to speak now and then. */
static void keep_alive(worker *self) {
    if (!self->on.sql.handle || !self->on.sql.options.url->mysql)
        return;
    pthread_mutex_unlock(&self->pool->lock);
    db_value(&self->on.sql, "SELECT 1");
    db_reset(&self->on.sql);
    pthread_mutex_lock(&self->pool->lock);
}

static job *next_job(worker *self) {
    workers *pool = self->pool;
    while (!pool->waiting[self->lane] && !pool->stopping) {
        struct timespec until;
        clock_gettime(CLOCK_MONOTONIC, &until);
        until.tv_sec += KEEP_ALIVE_SECONDS;
        if (pthread_cond_timedwait(&pool->ready[self->lane], &pool->lock, &until) == ETIMEDOUT)
            keep_alive(self);
    }
    job *work = pool->waiting[self->lane];
    if (work)
        DL_DELETE(pool->waiting[self->lane], work);
    return work;
}

static void *work_loop(void *argument) {
    worker *self = argument;
    workers *pool = self->pool;
    pthread_mutex_lock(&pool->lock);
    for (job *work; (work = next_job(self));) {
        pthread_mutex_unlock(&pool->lock);
        int64_t started = steady_us();
        store_run(&self->on, work);
        work->took_us = steady_us() - started;
        pthread_mutex_lock(&pool->lock);
        DL_APPEND(pool->finished, work);
        pthread_mutex_unlock(&pool->lock);
        eventfd_write(pool->signal, 1);
        pthread_mutex_lock(&pool->lock);
    }
    pthread_mutex_unlock(&pool->lock);
    db_close(&self->on.sql);
    if (self->on.sql.options.url->mysql)
        mysql_thread_end();
    return NULL;
}

static void start_worker(workers *pool, lane which, const db_options *options, guard *memory) {
    worker *self = &pool->all[pool->count++];
    *self = (worker){.pool = pool, .lane = which, .on = {.memory = memory, .pause = pause_ms}};
    self->on.sql =
        (db){.driver = options->url->mysql ? &db_mysql : &db_sqlite, .options = *options};
    self->on.sql.options.patience_seconds = patience_seconds[which];
    must_have(pthread_create(&self->thread, NULL, work_loop, self) == 0 ? self : NULL);
}

workers *workers_start(const db_options *options, guard *memory) {
    workers *pool = allocate(sizeof *pool);
    pthread_condattr_t steady;
    pthread_condattr_init(&steady);
    pthread_condattr_setclock(&steady, CLOCK_MONOTONIC);
    pthread_mutex_init(&pool->lock, NULL);
    pool->signal = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
    pool->reserving = options->url->mysql ? MYSQL_RESERVERS : 1;
    if (options->url->mysql)
        mysql_library_init(0, NULL, NULL);
    for (lane which = 0; which < LANE_COUNT; which++) {
        pthread_cond_init(&pool->ready[which], &steady);
        for (int i = 0; i < (which == LANE_RESERVE ? pool->reserving : 1); i++)
            start_worker(pool, which, options, memory);
    }
    return pool;
}

void workers_submit(workers *pool, job *work) {
    lane which = work->lane;
    pthread_mutex_lock(&pool->lock);
    DL_APPEND(pool->waiting[which], work);
    pthread_mutex_unlock(&pool->lock);
    pthread_cond_signal(&pool->ready[which]);
}

int workers_reserving(const workers *pool) {
    return pool->reserving;
}

int workers_fd(const workers *pool) {
    return pool->signal;
}

job *workers_collect(workers *pool) {
    eventfd_t ignored;
    eventfd_read(pool->signal, &ignored);
    pthread_mutex_lock(&pool->lock);
    job *finished = pool->finished;
    pool->finished = NULL;
    pthread_mutex_unlock(&pool->lock);
    return finished;
}

void workers_stop(workers *pool) {
    pthread_mutex_lock(&pool->lock);
    pool->stopping = true;
    for (lane which = 0; which < LANE_COUNT; which++)
        pthread_cond_broadcast(&pool->ready[which]);
    pthread_mutex_unlock(&pool->lock);
    for (int i = 0; i < pool->count; i++)
        pthread_join(pool->all[i].thread, NULL);
    close(pool->signal);
    free(pool);
}
