#include "daemon/runtime/events.h"

#include "common/base/text.h"

enum { WINDOW_MS = 60000, SHOWN_IN_WINDOW = 5 };

const char *const level_names[LEVEL_COUNT] = {"error", "warning", "info"};

/* The name's own place, or else a free one. The last is shared by all that find neither. */
static event_rate *find_rate(event_log *log, const char *name) {
    for (size_t i = 0; i < EVENT_NAMES - 1; i++) {
        event_rate *rate = &log->recent[i];
        if (!rate->name || text_equal(rate->name, name))
            return rate;
    }

    return &log->recent[EVENT_NAMES - 1];
}

const event *events_add(event_log *log, int64_t wall_ms, int64_t now_ms, event_level level,
                        const char *name, const char *message) {
    event_rate *rate = find_rate(log, name);
    if (!rate->name || now_ms - rate->window_ms >= WINDOW_MS) {
        rate->name = name;
        rate->window_ms = now_ms;
        rate->shown = 0;
    }

    if (rate->shown == SHOWN_IN_WINDOW) {
        rate->suppressed++;
        return NULL;
    }

    event *added = &log->ring[log->total % EVENTS_KEPT];
    log->total++;
    *added = (event){
        .number = log->total,
        .at_ms = wall_ms,
        .level = level,
        .name = name,
        .suppressed = rate->suppressed,
    };
    text_copy(added->message, sizeof added->message, message);

    rate->shown++;
    rate->suppressed = 0;

    return added;
}
