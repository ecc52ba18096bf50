/* Recent events, for the log and the console. A repeating one is counted rather than repeated. */
#pragma once

#include "common/base/fault.h"

typedef enum { LEVEL_ERROR, LEVEL_WARNING, LEVEL_INFO, LEVEL_COUNT } event_level;

extern const char *const level_names[LEVEL_COUNT];

enum { EVENTS_KEPT = 200, EVENT_NAMES = 32 };

typedef struct event {
    int64_t number;
    int64_t at_ms;
    event_level level;
    const char *name;
    int suppressed; /* of this name, since the one before */
    char message[MESSAGE_SIZE];
} event;

/* How often the events of one name have come lately. */
typedef struct {
    const char *name;
    int64_t window_ms; /* when `shown` last started from nothing */
    int shown;
    int suppressed;
} event_rate;

typedef struct {
    event ring[EVENTS_KEPT];
    int64_t total;
    event_rate recent[EVENT_NAMES];
} event_log;

/* `name` must be a literal. Returns NULL if the event was suppressed. */
const event *events_add(event_log *log, int64_t wall_ms, int64_t now_ms, event_level level,
                        const char *name, const char *message);
