/* The heartbeat's watch on the store: whether it is as this daemon left it, and what follows if
 * not. */
#pragma once

#include "daemon/store/heartbeat/daemons.h"

/* Before the heartbeat is written, which wipes the evidence out: freezes the store if need be. */
void watch_examine(heartbeat *beat, store *store);

/* After it: sees a harmless freeze through, and brings the state in `beat` up to date. */
void watch_follow_freeze(heartbeat *beat, store *store);

/* Fails the heartbeat if the tables are not all of one store. */
void watch_for_mixed_tables(const heartbeat *beat, store *store);
