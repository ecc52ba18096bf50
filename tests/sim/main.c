/* sim FIRST COUNT runs that many seeds. sim SEED replays one, and prints all that happens.
 * PKSEED_PLANTED names a bug to switch on. */
#define PKSEED_SIMULATOR
#include "daemon/store/planted.h"
#include "tests/sim/sim.h"

#include <sqlite3.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MIDNIGHT_MS INT64_C(1740441600000)

enum { STEPS = 500, RESTORE_STEPS = 100, SETTLE_STEPS = 2000, FAULTS_THAT_KEEP_THE_STORE = 10 };

world sim;

bool bug_is_planted(const char *name) {
    static const char *planted;
    if (!planted && !(planted = getenv("PKSEED_PLANTED")))
        planted = "";
    return text_equal(name, planted);
}

void sim_trace(const char *format, ...) {
    char line[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);

    for (const char *at = line; *at; at++)
        sim.digest = (sim.digest ^ (uint8_t)*at) * UINT64_C(0x100000001b3);
    if (sim.tracing)
        printf("%8jd %s\n", sim.now_ms, line);
}

void sim_violation(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    printf("seed %ju: ", sim.seed);
    vprintf(format, arguments);
    va_end(arguments);
    puts("");
    fflush(stdout);
    _Exit(EXIT_FAILURE);
}

static void submit(void *context, job *work) {
    sim_daemon *owner = context;
    if (owner->queued_count + owner->finished_count >= JOBS_MAX - 2)
        sim_violation("the queue of jobs is not bounded");
    owner->queued[owner->queued_count++] = work;
}

static void log_to_trace(void *context, const event *happened) {
    sim_trace("run %d: %s", ((sim_daemon *)context)->run, happened->message);
}

static int64_t steady_us(void) {
    return sim.now_ms * 1000;
}

static int64_t wall_ms(const sim_daemon *of) {
    return MIDNIGHT_MS - 20000 + sim.now_ms + of->clock_shift_ms;
}

static void start(sim_daemon *self) {
    self->run = ++sim.runs;
    self->crashed = false;
    engine_options options = {.deadline_ms = 3000,
                              .step = 5,
                              .max_step = 40,
                              .outage_seconds = 10,
                              .clock_tolerance_ms = 2000,
                              .lease_seconds = 4,
                              .key_days = 7,
                              .max_counters = 100,
                              .max_cached = 100,
                              .max_waiting = 400,
                              .auto_create = true,
                              .node_first = 1,
                              .node_last = DAEMONS,
                              .reservers = 2,
                              .waiters = 1,
                              .run = self->run,
                              .host = "sim",
                              .store_label = "sim"};

    self->engine = engine_new(&options, &(runtime_hooks){self, submit, log_to_trace, steady_us},
                              wall_ms(self), steady_us());
}

static void finish_a_job(sim_daemon *self) {
    int index = roll(&sim.luck, self->finished_count);
    job *work = self->finished[index];
    self->finished[index] = self->finished[--self->finished_count];
    runtime_job_done(engine_runtime(self->engine), work);
}

/* What its workers had under way may or may not reach the store. Only the guard survives. */
static void crash(sim_daemon *self) {
    sim_trace("run %d ends", self->run);
    self->crashed = true;
    self->paused_until_ms = 0;

    while (self->queued_count + self->finished_count > 0) {
        for (int i = 0; i < self->queued_count; i++)
            self->queued[i]->abandoned = one_in(&sim.luck, 2);
        sim_run_a_job(self);
        if (self->finished_count > 0)
            finish_a_job(self);
    }

    engine_free(self->engine);
    self->engine = NULL;
}

/* False if it is down or paused. */
static bool turn(sim_daemon *self) {
    if (!self->engine || sim.now_ms < self->paused_until_ms)
        return false;

    engine_set_time(self->engine, wall_ms(self), steady_us());
    while (self->finished_count > 0 && !(sim.faulty && one_in(&sim.luck, 6)))
        finish_a_job(self);
    engine_advance(self->engine);
    while (self->queued_count > 0 && !(sim.faulty && one_in(&sim.luck, 3)))
        sim_run_a_job(self);

    if (engine_phase_of(self->engine) == STOPPED)
        crash(self);
    return self->engine != NULL;
}

static void inject_fault(sim_daemon *self) {
    static const int steps_ms[] = {-3600000, -30000, -1500, -5, 5, 30000};
    int fault = roll(&sim.luck, sim.restoring ? FAULTS_THAT_KEEP_THE_STORE : 14);
    sim_trace("fault %d on run %d", fault, self->run);
    if (fault < 2)
        crash(self);
    else if (fault < 5)
        engine_stop(self->engine);
    else if (fault < 6)
        self->paused_until_ms = sim.now_ms + roll(&sim.luck, 7000);
    else if (fault < 7)
        sim.outage_until_ms = sim.now_ms + roll(&sim.luck, 4000);
    else if (fault < 10)
        self->clock_shift_ms = steps_ms[roll(&sim.luck, COUNT_OF(steps_ms))];
    else if (fault < 11)
        sim_rewind(one_in(&sim.luck, 2) ? "own" : "solo");
    else if (fault < 12)
        sim_repair();
    else
        clients_change_something(self);
}

static void step(void) {
    sim_daemon *self = &sim.daemons[roll(&sim.luck, DAEMONS)];
    sim.now_ms += roll(&sim.luck, one_in(&sim.luck, 20) ? 1000 : 20);
    if (!self->engine && one_in(&sim.luck, 3))
        start(self);
    if (!turn(self))
        return;

    if (one_in(&sim.luck, 14))
        inject_fault(self);
    else if (!sim.restoring && one_in(&sim.luck, 15))
        sim_reference_write();
    else if (one_in(&sim.luck, 2))
        for (int burst = one_in(&sim.luck, 4) ? 6 : 1; burst > 0; burst--)
            clients_send_something(self);
}

void sim_settle(void) {
    for (int steps = 0, busy = 1; busy; steps++, sim.now_ms += 20) {
        if (steps == SETTLE_STEPS)
            sim_violation("service: the daemons never come to rest");
        busy = 0;
        for (sim_daemon *each = sim.daemons; each < sim.daemons + DAEMONS; each++) {
            if (!each->engine)
                start(each);
            busy += !turn(each) || !engine_is_at_rest(each->engine);
        }
    }
}

static void suffer(int steps) {
    sim.faulty = true;
    for (int i = 0; i < steps; i++)
        step();
    sim.faulty = false;
    sim_settle();
}

/* Within what the manual covers: a daemon that keeps its state dir sees the lost time end. */
static void lose_time_to_a_restore(void) {
    sim.restoring = true;
    sim_back_up();
    suffer(RESTORE_STEPS);

    if (one_in(&sim.luck, 2)) {
        fault why;
        sim_daemon *replaced = &sim.daemons[roll(&sim.luck, DAEMONS)];
        crash(replaced);
        guard_close(replaced->guard);
        replaced->guard = must_have(guard_open(NULL, &why));
    }
    sim.now_ms += 1000;
    sim_settle();

    sim_restore();
    suffer(RESTORE_STEPS);
}

static void run_seed(uint64_t seed, bool tracing) {
    fault why;
    sim = (world){.seed = seed,
                  .digest = sim.digest,
                  .luck = dice_from(seed),
                  .tracing = tracing,
                  .now_ms = 1000};
    sim_store_open();
    checker_reset();
    clients_reset();

    for (int i = 0; i < DAEMONS; i++)
        sim.daemons[i].guard = must_have(guard_open(NULL, &why));
    sim_settle();
    clients_define();
    sim_settle();
    sim.now_ms += 2000; /* by when every daemon must know the definitions */
    sim_settle();

    suffer(STEPS);
    sim_repair();
    sim.now_ms += 60000; /* past any step forward */

    for (int i = 0; i < DAEMONS; i++)
        sim.daemons[i].clock_shift_ms = 0;
    sim_settle();
    clients_check_service();
    if (one_in(&sim.luck, 4))
        lose_time_to_a_restore();

    for (int i = 0; i < DAEMONS; i++) {
        crash(&sim.daemons[i]);
        guard_close(sim.daemons[i].guard);
    }
    sim_store_close();
}

int main(int argc, char **argv) {
    int64_t first, count = 1;
    if (argc < 2 || !text_number(argv[1], &first) || (argc > 2 && !text_number(argv[2], &count))) {
        fputs("usage: sim FIRST COUNT, or sim SEED to replay one\n", stderr);
        return 2;
    }

    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0); /* which takes a lock for every allocation */
    for (int64_t seed = first; seed < first + count; seed++)
        run_seed((uint64_t)seed, argc == 2);
    printf("%jd seeds passed, digest %016jx\n", count, sim.digest);
    return 0;
}
