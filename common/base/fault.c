#include "common/base/fault.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static const struct {
    const char *name;
    bool retry;
    unsigned http;
} statuses[STATUS_COUNT] = {
    [PKSEED_OK] = {"ok", false, 200},
    [PKSEED_BAD_REQUEST] = {"bad_request", false, 400},
    [PKSEED_BAD_RULE] = {"bad_rule", false, 400},
    [PKSEED_BAD_PARENT] = {"bad_parent", false, 400},
    [PKSEED_LAST_LEVEL] = {"last_level", false, 400},
    [PKSEED_EXHAUSTED] = {"exhausted", false, 409},
    [PKSEED_NOT_FOUND] = {"not_found", false, 404},
    [PKSEED_CONFLICT] = {"conflict", false, 409},
    [PKSEED_FORBIDDEN] = {"forbidden", false, 403},
    [PKSEED_STORE_REWOUND] = {"store_rewound", false, 500},
    [PKSEED_UNAVAILABLE] = {"unavailable", true, 503},
    [PKSEED_BUSY] = {"busy", true, 429},
    [PKSEED_CLOCK] = {"clock", true, 503},
    [PKSEED_UNREACHABLE] = {"unreachable", true, 503},
    [PKSEED_NO_REPLY] = {"no_reply", true, 504},
    [PKSEED_NO_MEMORY] = {"no_memory", false, 500},
};

void fault_set(fault *why, pkseed_status status, const char *format, ...) {
    why->status = status;

    va_list arguments;
    va_start(arguments, format);
    vsnprintf(why->message, sizeof why->message, format, arguments);
    va_end(arguments);
}

const char *pkseed_status_name(pkseed_status status) {
    if ((unsigned)status >= STATUS_COUNT)
        return "unknown";

    return statuses[status].name;
}

bool status_allows_retry(pkseed_status status) {
    return statuses[status].retry;
}

unsigned status_http(pkseed_status status) {
    return statuses[status].http;
}

pkseed_status status_from_name(const char *name) {
    for (int status = PKSEED_BAD_REQUEST; name && status < STATUS_COUNT; status++)
        if (strcmp(name, statuses[status].name) == 0)
            return (pkseed_status)status;

    return PKSEED_BAD_REQUEST;
}
