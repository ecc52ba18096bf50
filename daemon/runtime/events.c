#include "daemon/runtime/events.h"

#include "common/base/text.h"

enum { WINDOW_MS = 60000, SHOWN_IN_WINDOW = 5 };

const char *const level_names[LEVEL_COUNT] = {"error", "warning", "info"};

const event *events_add(event_log *log, int64_t wall_ms, int64_t now_ms, event_level level,
                        const char *name, const char *message) {
    size_t i = 0;
    while (i + 1 < EVENT_NAMES && log->recent[i].name && !text_equal(log->recent[i].name, name))
        i++;
    if (!log->recent[i].name || now_ms - log->recent[i].window_ms >= WINDOW_MS) {
        log->recent[i].name = name;
        log->recent[i].window_ms = now_ms;
        log->recent[i].shown = 0;
    }

    if (log->recent[i].shown == SHOWN_IN_WINDOW) {
        log->recent[i].suppressed++;
        return NULL;
    }

    event *added = &log->ring[log->total % EVENTS_KEPT];
    *added = (event){++log->total, wall_ms, level, name, log->recent[i].suppressed, ""};
    text_copy(added->message, sizeof added->message, message);
    log->recent[i].shown++;
    log->recent[i].suppressed = 0;
    return added;
}
