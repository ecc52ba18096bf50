#include "daemon/runtime/log.h"

#include "common/base/clock.h"
#include "common/base/text.h"

#include <stdio.h>

static void add_quoted(buffer *line, const char *text) {
    SCOPED_BUFFER visible = {0};
    text_add_visible(&visible, text);

    buffer_add(line, "\"", 1);
    for (const char *at = visible.data; *at; at++) {
        if (*at == '"' || *at == '\\')
            buffer_add(line, "\\", 1);
        buffer_add(line, at, 1);
    }

    buffer_add(line, "\"", 1);
}

void log_event(const event *event) {
    char when[TIME_SIZE];
    text_time(when, event->at_ms);

    SCOPED_BUFFER line = {0};
    buffer_printf(&line, "time=%s level=%s event=%s message=", when, level_names[event->level],
                  event->name);
    add_quoted(&line, event->message);
    if (event->suppressed)
        buffer_printf(&line, " suppressed=%d", event->suppressed);

    fprintf(stderr, "%s\n", line.data);
}

void log_failure(const fault *why) {
    struct event failure = {.at_ms = wall_ms(), .level = LEVEL_ERROR, .name = "exiting"};
    text_copy(failure.message, sizeof failure.message, why->message);
    log_event(&failure);
}
