/* The engine's parts, for this folder and those in it. */
#pragma once

#include "daemon/engine/engine.h"

#include "daemon/admin/task.h"
#include "daemon/engine/membership.h"
#include "daemon/engine/name_lookups.h"
#include "daemon/engine/series_lookups.h"

struct engine {
    engine_options options;
    engine_phase phase;
    int64_t started_ms;
    int64_t tick_due_ms;
    int64_t ending_due_ms; /* of the next try at ending a failover */
    int64_t step_back_ms;  /* the size of the wall clock's last step back */
    int64_t stepped_at_ms;

    int64_t ranges_due_ms; /* of the next look at what is left of them */
    json_t *low_ranges;    /* what that last found: see watch_ranges */

    bool leaving_soon;
    fault reload_problem;

    runtime runtime;
    waiting_room room;
    request_queue early; /* came before the store was opened */
    limit *waiting_limit;
    name_cache names;
    name_lookups lookups;
    series_cache series;
    series_lookups series_lookups;
    catalog catalog;
    issuer issuer;
    task_host tasks;
    membership member;
};

/* Answers from memory. */
typedef bool answering(engine *engine, request *TAKEN_ON_SUCCESS request, fault *why);
