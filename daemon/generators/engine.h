/* All of a daemon's state but its sockets and threads. It does no I/O and reads no clock: the
 * caller gives it the time, requests and finished jobs, and it answers through hooks. */
#pragma once

#include "daemon/generators/catalog.h"
#include "daemon/generators/counter.h"
#include "daemon/operations/events.h"
#include "daemon/operations/memo.h"
#include "daemon/operations/request.h"
#include "daemon/operations/stats.h"
#include "daemon/store/heartbeat.h"

typedef struct {
    int64_t deadline_ms, step, max_step, outage_seconds, clock_tolerance_ms, lease_seconds;
    int64_t key_days, max_counters, max_cached, max_waiting;
    bool auto_create, node_given;
    int node_first, node_last;
    int reserving; /* jobs that can run at once */
    int64_t run;
    const char *host, *store_label;
} engine_options;

typedef struct {
    void *context;
    void (*submit)(void *context, job *work);
    void (*log)(void *context, const event *happened);
    bool (*local_day)(const char *zone, int64_t wall_ms, date *day); /* false: no such zone */
    int64_t (*stopwatch_us)(void);                                   /* for statistics alone */
} engine_hooks;

typedef struct {
    char name[NAME_SIZE];
    double share;
} fullest_counter;

typedef struct {
    counter *seeds, *marks;            /* hash tables */
    counter *urgent, *ahead, *resting; /* queues: with waiters; refilling early; backing off */
    counter *patrol;                   /* the next to look at */
    int reserving, handing_back, aliases;
    fullest_counter fullest, fullest_so_far;
} allocator;

typedef struct {
    bool opened, joined, beating, failing, sweeping, sweep_wanted;
    bool restored; /* and its counters have not all been checked yet */
    int64_t beat_due_ms, beat_began_ms, renewed_ms, reached_ms;
    int64_t swept, rewound, skew_ms;
    int node;
    char node_text[16], owner[OWNER_SIZE];
    fault no_node;
    char error[sizeof((db *)0)->error];
    table_facts facts;
} membership;

typedef enum { RUNNING, DRAINING, LEAVING, STOPPED } engine_phase;

typedef struct engine {
    engine_options options;
    engine_hooks hooks;
    int64_t wall_ms, now_ms, now_us; /* `now` never steps */
    int64_t started_ms, tick_due_ms;
    int64_t step_back_ms, stepped_at_ms; /* the wall clock's last step back */
    engine_phase phase;
    fault fatal; /* why the daemon must exit, if it must */
    int jobs;
    catalog known;
    allocator counters;
    membership member;
    waiting_room room;
    memo parsed;
    statistics stats;
    event_log events;
} engine;

engine *engine_new(const engine_options *options, const engine_hooks *hooks, int64_t wall_ms,
                   int64_t steady_us);

/* Fails whatever still waits. Every job must have come back. */
void engine_free(engine *core);

void engine_set_time(engine *core, int64_t wall_ms, int64_t steady_us);
void engine_job_done(engine *core, job *work);

/* Call after each round of requests and jobs. Starting jobs only here lets a round's requests share
 * a commit. Returns how many ms may pass before the next call. */
int engine_advance(engine *core);

/* Finishes what waits, hands unused numbers and the node back, and reaches STOPPED. */
void engine_stop(engine *core);

void engine_submit(engine *core, job *work);
void engine_event(engine *core, event_level level, const char *name, const char *format, ...)
    PRINTF_LIKE(4);
