/* A slow walk over the counters in memory: it notices those near their end, and retires those no
 * longer needed, handing their unused numbers back. */
#pragma once

#include "daemon/generators/engine.h"

void patrol_some(engine *core);
void patrol_note_share(engine *core, const counter *tally);

/* Retires a batch of counters, for a clean stop. False once none is left. */
bool patrol_retire_all(engine *core);
