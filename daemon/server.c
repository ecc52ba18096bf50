#include "daemon/server.h"

#include "common/clock.h"
#include "common/lines.h"
#include "common/version.h"
#include "daemon/calendar.h"
#include "daemon/files.h"
#include "daemon/listeners/http.h"
#include "daemon/listeners/zeromq.h"
#include "daemon/log.h"
#include "daemon/store/workers.h"

#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/signalfd.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

enum { STOP_PATIENCE_MS = 3000 };
enum {
    WATCH_SIGNALS,
    WATCH_WORKERS,
    WATCH_HTTP,
    WATCH_ZEROMQ,
    WATCH_MAX = WATCH_ZEROMQ + ZEROMQ_FDS
};

typedef struct {
    settings *all;
    int lock, signals;
    char *password;
    guard *memory;
    workers *pool;
    engine *core;
    zeromq *sockets;
    http *web;
    int64_t progress_ms; /* when a stop last got further */
} server;

static void submit(void *context, job *work) {
    workers_submit(((server *)context)->pool, work);
}

static void write_log(void *context, const event *happened) {
    if (happened->level <= ((server *)context)->all->level)
        log_event(happened);
}

static bool open_state(server *self, fault *why) {
    const settings *all = self->all;
    const char *from_environment = getenv("PKSEED_DB_PASSWORD");
    SCOPED_BUFFER path = {0};
    if (all->password_file && !(self->password = lines_read_secret(all->password_file, why)))
        return false;
    if (!self->password && from_environment)
        self->password = duplicate(from_environment);
    if (!files_make_folder(all->state_dir, why) ||
        (self->lock = files_lock(all->state_dir, "/pkseedd.lock", "state dir", why)) < 0)
        return false;
    buffer_printf(&path, "%s/guard.db", all->state_dir);
    self->memory = guard_open(path.data, why);
    return self->memory != NULL;
}

static bool start(server *self, fault *why) {
    settings *all = self->all;
    sigset_t stops; /* blocked before any thread starts, so that all of them inherit it */
    sigemptyset(&stops);
    sigaddset(&stops, SIGTERM);
    sigaddset(&stops, SIGINT);
    sigaddset(&stops, SIGHUP);
    sigprocmask(SIG_BLOCK, &stops, NULL);
    self->signals = signalfd(-1, &stops, SFD_NONBLOCK | SFD_CLOEXEC);
    if (!open_state(self, why))
        return false;
    self->pool = workers_start(&(db_options){.url = &all->url,
                                             .password = self->password,
                                             .option_file = all->option_file},
                               self->memory);
    all->engine.reserving = workers_reserving(self->pool);
    if (getrandom(&all->engine.run, sizeof all->engine.run, 0) < 0)
        return fail(why, PKSEED_UNAVAILABLE, "the kernel gives no random numbers");
    srandom((unsigned)all->engine.run);
    self->core =
        engine_new(&all->engine, &(engine_hooks){self, submit, write_log, calendar_day, steady_us},
                   wall_ms(), steady_us());
    if (!(self->sockets = zeromq_open(self->core, all, why)) ||
        (all->http && !(self->web = http_open(self->core, all, why))))
        return false;
    engine_event(self->core, LEVEL_INFO, "started", "pkseedd %s listens on %s%s%s", PKSEED_VERSION,
                 zeromq_label(self->sockets), all->http ? " and http://" : "",
                 all->http ? all->http : "");
    return true;
}

static void take_signal(server *self) {
    struct signalfd_siginfo signal;
    if (read(self->signals, &signal, sizeof signal) < 0 || self->core->phase != RUNNING)
        return;
    sd_notify(0, "STOPPING=1");
    engine_event(self->core, LEVEL_INFO, "stopping", "handing back what is unused");
    engine_stop(self->core);
    self->progress_ms = self->core->now_ms;
}

static void take_jobs(server *self) {
    bool opened = self->core->member.opened;
    for (job *work = workers_collect(self->pool), *next; work; work = next) {
        next = work->next;
        if (work->status == DB_OK)
            self->progress_ms = self->core->now_ms;
        engine_job_done(self->core, work);
    }
    if (!opened && self->core->member.opened)
        sd_notify(0, "READY=1");
}

static bool is_over(const server *self) {
    const engine *core = self->core;
    return core->fatal.status || core->phase == STOPPED ||
           (core->phase != RUNNING && core->now_ms - self->progress_ms > STOP_PATIENCE_MS);
}

static void serve(server *self) {
    struct pollfd watched[WATCH_MAX] = {{self->signals, POLLIN, 0},
                                        {workers_fd(self->pool), POLLIN, 0},
                                        {self->web ? http_fd(self->web) : -1, POLLIN, 0}};
    nfds_t count = WATCH_ZEROMQ + zeromq_watch(self->sockets, watched + WATCH_ZEROMQ);
    while (!is_over(self)) {
        int timeout = engine_advance(self->core);
        if (self->web)
            timeout = http_timeout(self->web, timeout);
        if (zeromq_flush(self->sockets) || is_over(self))
            timeout = 0;
        if (poll(watched, count, timeout) < 0)
            continue;
        engine_set_time(self->core, wall_ms(), steady_us());
        if (watched[WATCH_SIGNALS].revents)
            take_signal(self);
        if (watched[WATCH_WORKERS].revents)
            take_jobs(self);
        zeromq_serve(self->sockets, watched + WATCH_ZEROMQ);
        if (self->web)
            http_serve(self->web, watched[WATCH_HTTP].revents);
    }
}

static void finish(server *self, const fault *why) {
    if (self->core)
        requests_expire(self->core, INT64_MAX);
    if (self->core && self->core->jobs > 0) {
        /* A worker is stuck in the store. Leaving now is as safe as a crash, and skips as much. */
        zeromq_unlink(self->sockets);
        if (why->status)
            log_failure(why);
        _exit(why->status ? EXIT_FAILURE : EXIT_SUCCESS);
    }
    http_close(self->web);
    zeromq_close(self->sockets);
    if (self->core)
        engine_free(self->core);
    if (self->pool)
        workers_stop(self->pool);
    guard_close(self->memory);
    free(self->password);
    if (self->lock >= 0)
        close(self->lock);
}

bool server_run(settings *all, fault *why) {
    server self = {.all = all, .lock = -1};
    if (start(&self, why)) {
        serve(&self);
        *why = self.core->fatal;
    }
    finish(&self, why);
    return why->status == PKSEED_OK;
}
