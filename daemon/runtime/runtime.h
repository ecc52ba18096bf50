/* What every layer above needs from its surroundings: the time, workers, the log and statistics.
 * It is given all of these, so that the simulator can give its own. */
#pragma once

#include "daemon/runtime/events.h"
#include "daemon/runtime/limits.h"
#include "daemon/runtime/stats.h"
#include "daemon/runtime/symptoms.h"
#include "daemon/runtime/type_totals.h"

typedef struct {
    void *context;
    void (*submit)(void *context, job *job);
    void (*log)(void *context, const event *event);
    int64_t (*stopwatch_us)(void); /* for statistics alone */
} runtime_hooks;

typedef struct runtime {
    runtime_hooks hooks;
    int64_t wall_ms;
    int64_t now_ms; /* never steps */
    int64_t now_us;
    int jobs;
    int jobs_in[POOL_COUNT];
    event_log events;
    statistics stats;
    symptoms symptoms;
    type_totals *types;
    limit_table limits;
} runtime;

void runtime_submit(runtime *runtime, job *TAKEN job);
void runtime_job_done(runtime *runtime, job *TAKEN job);

/* `name` must be a literal. */
void runtime_event(runtime *runtime, event_level level, const char *name, const char *format, ...)
    PRINTF_LIKE(4);
