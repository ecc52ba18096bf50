/* One line on stderr for each event, as key=value pairs. */
#pragma once

#include "daemon/runtime/events.h"

void log_event(const event *event);

/* Why the daemon exits. */
void log_failure(const fault *why);
