#include "daemon/server.h"

#include "common/base/clock.h"
#include "common/base/version.h"
#include "daemon/listeners/http/http.h"
#include "daemon/listeners/redis/redis.h"
#include "daemon/listeners/zeromq/zeromq.h"
#include "daemon/password.h"
#include "daemon/reload_socket.h"
#include "daemon/runtime/files.h"
#include "daemon/runtime/log.h"
#include "daemon/runtime/workers.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/signalfd.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

enum { STOP_PATIENCE_MS = 3000, EXTEND_EVERY_MS = 1000, EXTEND_BY_MS = 60000 };

static const listener_kind *const listeners[] = {&zeromq_listener, &http_listener, &redis_listener};

typedef struct {
    settings *all;
    int lock, signals, reloads;
    password password;
    high_water *high_water;
    workers *workers;
    engine *engine;
    runtime *runtime;
    loop *loop;
    watcher on_signal, on_reload, on_jobs;
    int64_t progress_ms; /* when a stop last got further */
    int64_t stop_due_ms; /* while it drains */
    int64_t extend_due_ms;
} server;

static void submit(void *context, job *job) {
    server *self = context;
    workers_submit(self->workers, job);
}

static void write_log(void *context, const event *event) {
    const server *self = context;
    if (event->level <= self->all->level)
        log_event(event);
}

/* All of them, or none if it sets `why`. */
static void apply_settings(server *self, const settings *fresh, fault *why) {
    char *password;
    if (!password_read(fresh->password_file, &password, why))
        return;

    if (loop_reload(self->loop, &fresh->listeners, why)) {
        password_use(&self->password, password);
        self->all->level = fresh->level;
    }

    free(password);
}

/* The fault has no status if all went well. */
static fault reload(server *self) {
    if (engine_phase_of(self->engine) >= DRAINING)
        return (fault){PKSEED_UNAVAILABLE, "it is stopping"};

    settings fresh;
    fault why = {0};

    settings_outcome outcome = settings_load(&fresh, self->all->argc, self->all->argv, &why);
    if (outcome == SETTINGS_RUN)
        apply_settings(self, &fresh, &why);

    engine_note_reload(self->engine, &why);
    settings_free(&fresh);

    return why;
}

static void take_reload(watcher *watcher, uint32_t events) {
    server *self = watcher->context;
    (void)events;

    int caller = reload_socket_accept(self->reloads);
    if (caller < 0)
        return;

    fault outcome = reload(self);
    reload_socket_answer(caller, &outcome);
}

static void stop(server *self) {
    runtime_event(self->runtime, LEVEL_INFO, "stopping", "handing back what is unused");
    engine_stop(self->engine);

    self->progress_ms = self->runtime->now_ms;
    self->stop_due_ms = 0;
}

static void drain(server *self) {
    runtime_event(self->runtime, LEVEL_INFO, "draining", "not ready, and serving for %jd s more",
                  self->all->drain_seconds);
    engine_announce_leaving(self->engine);

    self->stop_due_ms = self->runtime->now_ms + self->all->drain_seconds * 1000;
}

static void take_signal(watcher *watcher, uint32_t events) {
    server *self = watcher->context;
    (void)events;

    struct signalfd_siginfo signal;
    if (read(self->signals, &signal, sizeof signal) < 0)
        return;
    if (engine_phase_of(self->engine) >= DRAINING)
        return;

    if (signal.ssi_signo == SIGHUP) {
        reload(self);
        return;
    }

    sd_notify(0, "STOPPING=1");

    /* SIGINT, or a second SIGTERM, is from someone who will not wait. */
    bool urgent = signal.ssi_signo != SIGTERM || self->stop_due_ms != 0;
    if (urgent || self->all->drain_seconds == 0)
        stop(self);
    else
        drain(self);
}

static void take_jobs(watcher *watcher, uint32_t events) {
    server *self = watcher->context;
    bool starting = engine_phase_of(self->engine) == STARTING;
    (void)events;

    job *each = workers_collect(self->workers);
    while (each) {
        job *next = each->next;
        if (each->status == DB_OK)
            self->progress_ms = self->runtime->now_ms;

        runtime_job_done(self->runtime, each);
        each = next;
    }

    if (starting && engine_phase_of(self->engine) == RUNNING)
        sd_notify(0, "READY=1");
}

/* Before any thread starts, so that all of them inherit the mask. */
static bool catch_signals(server *self, fault *why) {
    sigset_t caught;
    sigemptyset(&caught);
    sigaddset(&caught, SIGTERM);
    sigaddset(&caught, SIGINT);
    sigaddset(&caught, SIGHUP);
    sigprocmask(SIG_BLOCK, &caught, NULL);

    self->signals = signalfd(-1, &caught, SFD_NONBLOCK | SFD_CLOEXEC);
    if (self->signals < 0)
        return fail(why, PKSEED_UNAVAILABLE, "cannot catch signals: %s", strerror(errno));

    return true;
}

static bool load_password(server *self, fault *why) {
    char *password;
    if (!password_read(self->all->password_file, &password, why))
        return false;

    password_use(&self->password, password);
    free(password);

    return true;
}

static bool open_state(server *self, fault *why) {
    const char *folder = self->all->state_dir;
    if (!files_make_folder(folder, why))
        return false;

    self->lock = files_lock(folder, STATE_LOCK, "state dir", why);
    if (self->lock < 0)
        return false;

    SCOPED_BUFFER path = {0};
    buffer_printf(&path, "%s/guard.db", folder);
    self->high_water = high_water_open(path.data, why);

    return self->high_water != NULL;
}

static bool start_engine(server *self, fault *why) {
    settings *all = self->all;
    db_options options = {
        .url = &all->url, .password = &self->password.current, .option_file = all->option_file};

    self->workers = workers_start(&options, self->high_water, why);
    if (!self->workers)
        return false;

    if (getrandom(&all->engine.run, sizeof all->engine.run, 0) < 0)
        return fail(why, PKSEED_UNAVAILABLE, "the kernel gives no random numbers");
    srandom((unsigned)all->engine.run);

    all->engine.reservers = workers_in_pool(&all->url, POOL_RESERVE);
    all->engine.waiters = workers_in_pool(&all->url, POOL_WAIT);

    runtime_hooks hooks = {self, submit, write_log, steady_us};
    self->engine = engine_new(&all->engine, &hooks, wall_ms(), steady_us());
    self->runtime = engine_runtime(self->engine);

    return true;
}

/* Any local user could take its name first, so the daemon starts without it if need be. */
static void watch_for_reloads(server *self) {
    fault why = {0};
    self->on_reload = (watcher){take_reload, self};
    self->reloads = reload_socket_open(self->all->state_dir, &why);
    if (self->reloads >= 0)
        loop_watch(self->loop, self->reloads, EPOLLIN, &self->on_reload, &why);

    if (why.status != PKSEED_OK)
        runtime_event(self->runtime, LEVEL_WARNING, "reload_by_signal_only", "%s", why.message);
}

static bool start_loop(server *self, fault *why) {
    self->loop = loop_new(self->engine, &self->all->listeners, why);
    if (!self->loop)
        return false;

    self->on_signal = (watcher){take_signal, self};
    if (!loop_watch(self->loop, self->signals, EPOLLIN, &self->on_signal, why))
        return false;

    self->on_jobs = (watcher){take_jobs, self};
    if (!loop_watch(self->loop, workers_fd(self->workers), EPOLLIN, &self->on_jobs, why))
        return false;

    watch_for_reloads(self);

    SCOPED_BUFFER label = {0};
    for (size_t i = 0; i < COUNT_OF(listeners); i++)
        if (!loop_listen(self->loop, listeners[i], &self->all->listeners, &label, why))
            return false;

    runtime_event(self->runtime, LEVEL_INFO, "started", "pkseedd %s listens on %s", PKSEED_VERSION,
                  buffer_text(&label));
    return true;
}

static bool start(server *self, fault *why) {
    if (!catch_signals(self, why))
        return false;
    if (!load_password(self, why))
        return false;
    if (!open_state(self, why))
        return false;
    if (!start_engine(self, why))
        return false;

    return start_loop(self, why);
}

static bool is_over(const server *self) {
    engine_phase phase = engine_phase_of(self->engine);
    if (engine_fatal(self->engine) || phase == STOPPED)
        return true;

    bool stalled = self->runtime->now_ms - self->progress_ms > STOP_PATIENCE_MS;
    return phase >= DRAINING && stalled;
}

/* systemd kills a service that takes too long to stop. A drain may rightly take an hour, while a
 * daemon that hangs no longer asks. */
static void ask_for_more_time(server *self) {
    int64_t now_ms = self->runtime->now_ms;
    if (!engine_is_leaving(self->engine) || now_ms < self->extend_due_ms)
        return;

    sd_notifyf(0, "EXTEND_TIMEOUT_USEC=%d", EXTEND_BY_MS * 1000);
    self->extend_due_ms = now_ms + EXTEND_EVERY_MS;
}

/* Sets `why` to what ended it, which is nothing after an ordinary stop. */
static void serve(server *self, fault *why) {
    while (!is_over(self)) {
        if (self->stop_due_ms && self->runtime->now_ms >= self->stop_due_ms)
            stop(self);
        ask_for_more_time(self);

        int timeout_ms = engine_advance(self->engine);
        loop_turn(self->loop, !is_over(self), timeout_ms);
    }

    const fault *fatal = engine_fatal(self->engine);
    if (fatal)
        *why = *fatal;
    else
        *why = (fault){0};
}

/* A worker is stuck in the store. Leaving now is as safe as a crash, and skips as much. */
static _Noreturn void exit_at_once(server *self, const fault *why) {
    loop_unlink(self->loop);
    if (why->status == PKSEED_OK)
        _exit(EXIT_SUCCESS);

    log_failure(why);
    _exit(EXIT_FAILURE);
}

static void finish(server *self, const fault *why) {
    if (self->engine) {
        engine_give_up(self->engine);
        if (self->runtime->jobs > 0)
            exit_at_once(self, why);
    }

    if (self->loop)
        loop_free(self->loop);
    if (self->engine)
        engine_free(self->engine);
    if (self->workers)
        workers_stop(self->workers);

    high_water_close(self->high_water);
    password_free(&self->password);
    if (self->reloads >= 0)
        close(self->reloads);
    if (self->lock >= 0)
        close(self->lock);
}

bool server_run(settings *all, fault *why) {
    server self = {.all = all, .lock = -1, .reloads = -1};
    if (start(&self, why))
        serve(&self, why);

    finish(&self, why);
    return why->status == PKSEED_OK;
}
