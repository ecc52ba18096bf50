#include "daemon/runtime/log.h"

#include "common/base/clock.h"
#include "common/base/text.h"

#include <stdio.h>

void log_event(const event *event) {
    char when[TIME_SIZE];
    SCOPED_BUFFER visible = {0};
    SCOPED_BUFFER line = {0};
    text_time(when, event->at_ms);
    text_add_visible(&visible, event->message);
    buffer_printf(&line, "time=%s level=%s event=%s message=\"", when, level_names[event->level],
                  event->name);

    for (const char *at = visible.data; *at; at++) {
        if (*at == '"' || *at == '\\')
            buffer_add(&line, "\\", 1);
        buffer_add(&line, at, 1);
    }

    buffer_add(&line, "\"", 1);
    if (event->suppressed)
        buffer_printf(&line, " suppressed=%d", event->suppressed);
    fprintf(stderr, "%s\n", line.data);
}

void log_failure(const fault *why) {
    struct event failure = {.at_ms = wall_ms(), .level = LEVEL_ERROR, .name = "exiting"};
    text_copy(failure.message, sizeof failure.message, why->message);
    log_event(&failure);
}
