/* Listings of what the engine holds in memory. */
#pragma once

#include "daemon/generators/engine.h"

void listings_segments(engine *core, request *r);
void listings_definitions(engine *core, request *r);
void listings_events(engine *core, request *r);

/* Adds to each row of `seeds` what it counts, its ceiling, and when it will run out. */
void listings_explain_seeds(engine *core, json_t *reply);
