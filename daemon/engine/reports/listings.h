/* Listings of what the engine holds in memory. */
#pragma once

#include "daemon/engine/state.h"

answering listings_segments, listings_definitions, listings_events;

/* Adds to each row of `seeds` what it counts, its ceiling, and when it will run out. */
void listings_explain_seeds(void *context, json_t *reply);
