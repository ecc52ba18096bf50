/* All of a daemon's state but its sockets and threads. It does no I/O and reads no clock: the
 * caller gives it the time, requests and finished jobs, and it answers through hooks. */
#pragma once

#include "daemon/requests/request.h"

typedef struct engine engine;

typedef struct {
    int64_t deadline_ms;
    int64_t step;
    int64_t max_step;
    int64_t outage_seconds;
    int64_t clock_tolerance_ms;
    int64_t lease_seconds;
    int64_t key_days;
    int64_t max_counters;
    int64_t max_cached;
    int64_t max_waiting;
    bool auto_create;
    bool node_given;
    bool upgrade_now;
    bool sole_writer;
    bool synchronous_failover;
    int node_first;
    int node_last;
    int reservers; /* jobs that can run at once in POOL_RESERVE */
    int waiters;   /* and in POOL_WAIT */
    int64_t run;
    const char *host;
    const char *store_label;
} engine_options;

engine *engine_new(const engine_options *options, const runtime_hooks *hooks, int64_t wall_ms,
                   int64_t steady_us);

/* Fails whatever still waits. Every job must have come back. */
void engine_free(engine *TAKEN engine);

/* For the time, the log, the limits and finished jobs. */
runtime *engine_runtime(engine *engine);
void engine_set_time(engine *engine, int64_t wall_ms, int64_t steady_us);

/* A listener begins a request, fills in its rights and arguments, and then submits or fails it. */
void engine_begin(engine *engine, request *request, const channel *channel);
void engine_submit(engine *engine, request *TAKEN request);

/* Call after each round of requests and jobs. Starting batches only here lets a round's requests
 * share a commit. Returns how many ms may pass before the next call. */
int engine_advance(engine *engine);

typedef enum { STARTING, RUNNING, DRAINING, LEAVING, STOPPED } engine_phase;

engine_phase engine_phase_of(const engine *engine);
const fault *engine_fatal(const engine *engine); /* why the daemon must exit, or NULL */
bool engine_is_at_rest(const engine *engine);    /* it runs, has its node, and nothing waits */

/* Goes on serving, but asks to be sent no more. */
void engine_announce_leaving(engine *engine);
bool engine_is_leaving(const engine *engine);

/* `problem` has no status if the reload was good. */
void engine_note_reload(engine *engine, const fault *problem);

/* Finishes what waits, returns unused numbers and the node, and reaches STOPPED. */
void engine_stop(engine *engine);

/* Fails whatever still waits, and logs what a stop did and did not return. */
void engine_give_up(engine *engine);

/* Why this daemon should be sent no requests, or NULL. */
const char *engine_not_ready(const engine *engine);

/* Prometheus's text format. Only defined types' names become labels, up to TOTALS_MAX. */
void engine_add_metrics(const engine *engine, buffer *out);
