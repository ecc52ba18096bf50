/* The engine's side of the heartbeat: the store's health, this daemon's node, and changes made
 * through other daemons. */
#pragma once

#include "daemon/generators/engine.h"

void membership_advance(engine *core);
void membership_leave(engine *core);
void membership_apply(engine *core, const feed *changes);

/* Why the store cannot be used just now, or NULL. */
const char *membership_store_problem(const engine *core);
