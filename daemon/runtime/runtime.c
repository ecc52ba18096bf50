#include "daemon/runtime/runtime.h"

#include <stdio.h>

void runtime_submit(runtime *runtime, job *job) {
    runtime->jobs++;
    runtime->jobs_in[job->pool]++;

    runtime->hooks.submit(runtime->hooks.context, job);
}

void runtime_job_done(runtime *runtime, job *job) {
    runtime->jobs--;
    runtime->jobs_in[job->pool]--;
    stats_count_job(&runtime->stats, runtime->now_ms, job);
    symptoms_note_job(&runtime->symptoms, runtime->now_ms, job);

    job->done(job);
}

void runtime_event(runtime *runtime, event_level level, const char *name, const char *format, ...) {
    char message[MESSAGE_SIZE];
    va_list values;
    va_start(values, format);
    vsnprintf(message, sizeof message, format, values);
    va_end(values);

    const event *added =
        events_add(&runtime->events, runtime->wall_ms, runtime->now_ms, level, name, message);
    if (added)
        runtime->hooks.log(runtime->hooks.context, added);
}
