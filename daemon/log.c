#include "daemon/log.h"

#include "common/clock.h"
#include "common/text.h"

#include <stdio.h>

void log_event(const event *happened) {
    char when[TIME_SIZE];
    SCOPED_BUFFER visible = {0};
    SCOPED_BUFFER line = {0};
    text_time(when, happened->at_ms);
    text_add_visible(&visible, happened->message);
    buffer_printf(&line, "time=%s level=%s event=%s message=\"", when, level_names[happened->level],
                  happened->name);
    for (const char *at = visible.data; *at; at++) {
        if (*at == '"' || *at == '\\')
            buffer_add(&line, "\\", 1);
        buffer_add(&line, at, 1);
    }
    buffer_add(&line, "\"", 1);
    if (happened->suppressed)
        buffer_printf(&line, " suppressed=%d", happened->suppressed);
    fprintf(stderr, "%s\n", line.data);
}

void log_failure(const fault *why) {
    event failure = {.at_ms = wall_ms(), .level = LEVEL_ERROR, .name = "exiting"};
    text_copy(failure.message, sizeof failure.message, why->message);
    log_event(&failure);
}
