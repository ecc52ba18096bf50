/* Snowflake IDs. A node's positions are reserved from the store like any other counter, ahead of
 * the clock. Uniqueness rests on that alone; the lease only keeps daemons on different nodes. */
#pragma once

#include "daemon/generators/allocator.h"

void snowflake_issue(engine *core, request *r);
void snowflake_decode(engine *core, request *r);
bool snowflake_prepare(engine *core, const counter *tally, const definition *known,
                       reservation *asked);
void snowflake_keep_ahead(engine *core);
void snowflake_node_changed(engine *core);

/* The layout that a request names; NULL with `why` if there is none. */
definition *snowflake_layout(const engine *core, const json_t *args, fault *why);
