/* Snowflake IDs. A node's positions are reserved from the store like any other counter, ahead of
 * the clock. Uniqueness rests on that alone; the lease only keeps daemons on different nodes. */
#pragma once

#include "daemon/generators/generator.h"

extern const generator snowflake_generator;

issuing snowflake_issue, snowflake_decode;

/* The furthest that a node may have gone ahead of its clock. */
int64_t snowflake_lead_ms(const issuer *issuer);
