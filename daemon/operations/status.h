#pragma once

#include "daemon/generators/engine.h"

void status_ping(engine *core, request *r);
void status_summary(engine *core, request *r);
void status_stats(engine *core, request *r);

/* Prometheus's text format. The number of series is fixed: no label holds a user's text. */
void status_metrics(const engine *core, buffer *out);
