#include "daemon/generators/engine.h"

#include "daemon/generators/allocator.h"
#include "daemon/generators/membership.h"
#include "daemon/generators/patrol.h"
#include "daemon/generators/snowflake.h"

#include <stdio.h>
#include <stdlib.h>

enum { TICK_MS = 100, BUSY_TICK_MS = 5, NOTABLE_STEP_MS = 1000 };

engine *engine_new(const engine_options *options, const engine_hooks *hooks, int64_t wall_ms,
                   int64_t steady_us) {
    engine *core = allocate(sizeof *core);
    core->options = *options;
    core->hooks = *hooks;
    core->wall_ms = wall_ms;
    core->now_us = steady_us;
    core->started_ms = core->now_ms = core->member.reached_ms = steady_us / 1000;
    core->member.node = NO_NODE;
    core->known.revision = -1;
    catalog_reset(&core->known);
    return core;
}

void engine_free(engine *core) {
    requests_expire(core, INT64_MAX);
    allocator_free(core);
    catalog_free(&core->known);
    memo_free(&core->parsed);
    buffer_free(&core->room.reply);
    free(core);
}

void engine_set_time(engine *core, int64_t wall_ms, int64_t steady_us) {
    int64_t back = core->wall_ms - wall_ms;
    core->wall_ms = wall_ms;
    core->now_us = steady_us;
    core->now_ms = steady_us / 1000;
    if (back < NOTABLE_STEP_MS)
        return;
    core->step_back_ms = back;
    core->stepped_at_ms = core->now_ms;
    engine_event(core, LEVEL_WARNING, "clock_stepped_back", "the clock stepped back %jd ms", back);
}

void engine_submit(engine *core, job *work) {
    core->jobs++;
    core->hooks.submit(core->hooks.context, work);
}

void engine_job_done(engine *core, job *work) {
    core->jobs--;
    stats_count_job(&core->stats, core->now_ms, work);
    work->done(work, core);
}

void engine_event(engine *core, event_level level, const char *name, const char *format, ...) {
    char message[MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    const event *added =
        events_add(&core->events, core->wall_ms, core->now_ms, level, name, message);
    if (added)
        core->hooks.log(core->hooks.context, added);
}

void engine_stop(engine *core) {
    if (core->phase == RUNNING)
        core->phase = DRAINING;
}

static void wind_down(engine *core) {
    if (core->room.waiting > 0 || core->jobs > 0)
        return;
    if (core->phase == LEAVING || !core->member.joined || core->member.failing) {
        core->phase = STOPPED;
    } else if (!patrol_retire_all(core)) {
        core->phase = LEAVING;
        membership_leave(core);
    }
}

int engine_advance(engine *core) {
    requests_expire(core, core->now_ms);
    if (core->phase == RUNNING) {
        membership_advance(core);
        if (core->now_ms >= core->tick_due_ms) {
            core->tick_due_ms = core->now_ms + TICK_MS;
            snowflake_keep_ahead(core);
            patrol_some(core);
        }
    }
    allocator_start_jobs(core);
    stats_note_waiting(&core->stats, core->now_ms, core->room.waiting - core->room.tasks);
    if (core->phase != RUNNING)
        wind_down(core);
    return core->room.waiting > 0 ? BUSY_TICK_MS : TICK_MS;
}
