/* Every generator, by the kind of counter that it serves. */
#pragma once

#include "daemon/generators/generator.h"

bool generators_prepare(issuer *issuer, const counter *counter, reservation *reservation);
void generators_node_changed(issuer *issuer);

/* Ticks each, and walks on over the counters in memory, retiring those no longer needed. */
void generators_tick(issuer *issuer, int64_t max_cached);
