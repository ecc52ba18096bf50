/* The daemons, their workers and the passing of time.
 *
 * There are no threads. A race is one job running inside another, between two of its statements,
 * so these functions call each other in a circle that `sim.depth` bounds. */
// NOLINTBEGIN(misc-no-recursion)
#include "tests/sim/sim.h"

#include "daemon/runtime/workers.h"

enum { DEPTH_MAX = 3, TICK_MS = 100, START_MS = 6000, STOP_MS = 10000, ROUNDS_AT_ONE_TIME = 50 };

world sim;

static void submit(void *context, job *work) {
    sim_daemon *owner = context;
    g_queue_push_tail(&owner->queued, work);
}

static void log_to_trace(void *context, const event *happened) {
    const sim_daemon *owner = context;
    sim_trace("%s logs: %s", owner->name, happened->message);
}

static int64_t steady_time_us(void) {
    return (sim.now_ms - FIRST_MS + 1000) * 1000;
}

static void tell_time(sim_daemon *self) {
    engine_set_time(self->engine, sim.now_ms + self->clock_shift_ms, steady_time_us());
}

static void pass_time(int64_t ms) {
    sim.now_ms += ms;
    sim_set_store_clock();

    if (sim.weather != CALM)
        sim_trouble_until(sim.now_ms);
    if (sim.weather == FAULTS)
        sim.faulty_ms = sim.now_ms;
    if (sim.now_ms - HEARING_MS >= sim.troubled_until_ms)
        sim.heard_ms = sim.now_ms - HEARING_MS;
}

void sim_trouble_until(int64_t until_ms) {
    sim.troubled_until_ms = MAX(sim.troubled_until_ms, until_ms);
}

static bool is_awake(const sim_daemon *self) {
    return self->engine && !self->crashed && sim.now_ms >= self->paused_until_ms;
}

static bool in_sqlite_transaction(void) {
    for (int i = 0; i < STORES; i++)
        if (sim.stores[i].in_transaction)
            return true;
    return false;
}

static void pause_worker(int64_t ms) {
    if (sim.depth > DEPTH_MAX || in_sqlite_transaction())
        pass_time(ms);
    else
        sim_wait(ms);
}

static sim_worker *free_worker(sim_daemon *self, pool in) {
    int count = MIN(workers_in_pool(&self->store->url, in), WORKERS_IN_POOL);
    for (int i = 0; i < count; i++)
        if (!self->workers[in][i].busy)
            return &self->workers[in][i];
    return NULL;
}

/* Lanes overtake each other, but each keeps its order. NULL if no job can begin. */
static job *choose_job(sim_daemon *self) {
    job *firsts[POOL_COUNT];
    bool seen[POOL_COUNT] = {0};
    int count = 0;

    for (GList *link = self->queued.head; link; link = link->next) {
        job *work = link->data;
        if (!seen[work->pool] && free_worker(self, work->pool))
            firsts[count++] = work;
        seen[work->pool] = true;
    }

    if (count == 0)
        return NULL;
    if (sim.weather == CALM)
        return firsts[0];
    return firsts[roll(&sim.luck, count)];
}

static bool run_a_job(sim_daemon *self) {
    job *work = choose_job(self);
    if (!work)
        return false;

    sim_worker *worker = free_worker(self, work->pool);
    sim_daemon *interrupted = sim.working;
    g_queue_remove(&self->queued, work);
    worker->busy = true;
    sim.working = self;
    sim.depth++;

    sim_lend_connection(self->store, &worker->view.db);
    store_run(&worker->view, work);
    sim_take_connection_back(self->store, &worker->view.db);

    sim.depth--;
    sim.working = interrupted;
    worker->busy = false;
    g_queue_push_tail(&self->finished, work);
    return true;
}

static void finish_a_job(sim_daemon *self) {
    int place = 0;
    if (sim.weather != CALM)
        place = roll(&sim.luck, (int)self->finished.length);

    runtime_job_done(engine_runtime(self->engine), g_queue_pop_nth(&self->finished, (guint)place));
}

static bool dawdles(void) {
    return sim.weather != CALM && one_in(&sim.luck, 4);
}

/* One round of the daemon's loop, and then one job. False if it had nothing to do. */
static bool take_turn(sim_daemon *self) {
    if (!is_awake(self))
        return false;

    tell_time(self);
    while (self->finished.length > 0 && !dawdles())
        finish_a_job(self);
    engine_advance(self->engine);

    bool worked = run_a_job(self);
    return worked || self->finished.length > 0;
}

static bool take_turns(void) {
    int first = 0;
    if (sim.weather != CALM)
        first = roll(&sim.luck, DAEMONS);

    bool worked = false;
    for (int i = 0; i < DAEMONS; i++)
        worked |= take_turn(&sim.daemons[(first + i) % DAEMONS]);
    return worked;
}

static void work_until_idle(void) {
    for (int round = 0; round < ROUNDS_AT_ONE_TIME; round++)
        if (!take_turns())
            return;
}

void sim_maybe_interleave(void) {
    if (sim.weather == CALM || sim.depth >= DEPTH_MAX || in_sqlite_transaction())
        return;
    if (!one_in(&sim.luck, sim.race_odds))
        return;

    if (one_in(&sim.luck, 2))
        take_turns();
    else
        work_until_idle();
}

void sim_wait(int64_t ms) {
    int64_t until_ms = sim.now_ms + ms;
    while (sim.now_ms < until_ms) {
        work_until_idle();
        pass_time(CLAMP(until_ms - sim.now_ms, 0, TICK_MS));
    }
}

bool sim_await_replies(void) {
    int64_t began_ms = sim.now_ms;
    for (int64_t ms = 1; sim.now_ms - began_ms < 2 * SLOW_DEADLINE_MS; ms = MIN(2 * ms, TICK_MS)) {
        work_until_idle();
        pass_time(ms);
        if (sim.unanswered == 0)
            return true;
    }
    return false;
}

static void hire_workers(sim_daemon *self) {
    db connection = {.driver = sim_faulty_driver(self->store),
                     .options = sim_store_direct(self->store)->options};

    for (int in = 0; in < POOL_COUNT; in++)
        for (int i = 0; i < WORKERS_IN_POOL; i++)
            self->workers[in][i].view =
                (store){.db = connection, .high_water = self->high_water, .pause = pause_worker};
}

static void dismiss_workers(sim_daemon *self) {
    for (int in = 0; in < POOL_COUNT; in++) {
        for (int i = 0; i < WORKERS_IN_POOL; i++)
            db_close(&self->workers[in][i].view.db);
    }
}

/* Segments and leases are short, so that a short history sees many of them. */
static engine_options options_of(const sim_daemon *self) {
    return (engine_options){.deadline_ms = 3000,
                            .step = 5,
                            .max_step = 40,
                            .outage_seconds = 10,
                            .clock_tolerance_ms = 2000,
                            .lease_seconds = 4,
                            .key_days = 7,
                            .max_counters = 1000,
                            .max_cached = 100,
                            .max_waiting = 400,
                            .auto_create = true,
                            .node_given = self->store->kind->adopted_table != NULL,
                            .node_first = 1,
                            .node_last = DAEMONS,
                            .reservers = workers_in_pool(&self->store->url, POOL_RESERVE),
                            .waiters = workers_in_pool(&self->store->url, POOL_WAIT),
                            .run = self->run,
                            .host = self->name,
                            .store_label = self->store->kind->name};
}

void sim_start(sim_daemon *self) {
    if (self->engine && engine_fatal(self->engine))
        sim_crash(self);
    if (self->engine)
        return;

    self->run = ++sim.runs;
    self->crashed = false;
    if (!self->high_water) {
        fault why;
        self->high_water = must_have(high_water_open(NULL, &why));
        self->state_dir = self->run;
    }
    hire_workers(self);

    engine_options options = options_of(self);
    runtime_hooks hooks = {self, submit, log_to_trace, steady_time_us};
    self->engine =
        engine_new(&options, &hooks, sim.now_ms + self->clock_shift_ms, steady_time_us());

    int64_t until_ms = sim.now_ms + START_MS;
    sim_wait(1);
    while (engine_phase_of(self->engine) == STARTING && sim.now_ms < until_ms)
        sim_wait(TICK_MS);
}

void sim_wake(sim_daemon *self) {
    sim_start(self);
    self->paused_until_ms = 0;
    tell_time(self);
}

void sim_crash(sim_daemon *self) {
    if (!self->engine)
        return;
    self->crashed = true;
    self->paused_until_ms = 0;

    /* What its workers had under way may still reach the store. */
    for (GList *link = self->queued.head; link; link = link->next)
        ((job *)link->data)->abandoned = one_in(&sim.luck, 2);

    while (self->queued.length + self->finished.length > 0) {
        while (run_a_job(self))
            continue;
        while (self->finished.length > 0)
            finish_a_job(self);
        for (GList *link = self->queued.head; link; link = link->next)
            ((job *)link->data)->abandoned = true;
    }

    engine_free(self->engine);
    self->engine = NULL;
    dismiss_workers(self);
}

void sim_stop(sim_daemon *self) {
    if (!self->engine)
        return;

    int64_t until_ms = sim.now_ms + STOP_MS;
    self->paused_until_ms = 0;
    engine_stop(self->engine);
    while (engine_phase_of(self->engine) != STOPPED && sim.now_ms < until_ms)
        sim_wait(10);

    sim_crash(self);
}

void sim_lose_state_dir(sim_daemon *self) {
    sim_crash(self);
    high_water_close(self->high_water);
    self->high_water = NULL;
    self->state_dir = 0;
}

sim_daemon *sim_daemon_named(const char *name) {
    for (int i = 0; i < DAEMONS; i++)
        if (text_equal(sim.daemons[i].name, name))
            return &sim.daemons[i];
    return NULL;
}

void sim_begin(void) {
    static const struct {
        const char *name;
        int store;
    } places[DAEMONS] = {{"a", 0}, {"b", 0}, {"c", 0}, {"x", 1}, {"y", 1}};

    sim = (world){.now_ms = FIRST_MS,
                  .race_odds = 1,
                  .exchanges = g_ptr_array_new_with_free_func(sim_free_exchange)};
    sim_seed_libraries();
    sim_set_store_clock();

    for (int i = 0; i < STORES; i++) {
        sim.stores[i].kind = store_kind_named("sqlite");
        sim_set_server(&sim.stores[i], (server_facts){.id = 1});
    }
    for (int i = 0; i < DAEMONS; i++) {
        sim.daemons[i].name = places[i].name;
        sim.daemons[i].store = &sim.stores[places[i].store];
    }
}

void sim_end(void) {
    sim.weather = CALM;
    for (int i = 0; i < DAEMONS; i++)
        sim_lose_state_dir(&sim.daemons[i]);
    for (int i = 0; i < STORES; i++)
        sim_store_close(&sim.stores[i]);

    sim_remove_export();
    g_ptr_array_unref(sim.exchanges);
}
// NOLINTEND(misc-no-recursion)
