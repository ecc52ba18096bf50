/* Gapless series that have lost ledger rows. Their keys are lost too, and a retry would get a
 * second number, so they refuse new keys.
 *
 * A hold is a KIND_MISSING row of pk_definition, under the key of its type and scope. Its body has
 * `periods`, with the first and last lost number of each. An empty body is a release. */
#pragma once

#include "daemon/store/definitions.h"

/* The key of the hold that comes with a margin. It is on each series that has no later release. */
#define EVERY_SERIES "\t"

bool hold_is_on(const json_t *body);
void holds_refuse(const char *type, fault *why);

/* Queued. */
void holds_add(store *store, int64_t revision, const char *key, const char *period, int64_t first,
               int64_t last);
void holds_add_for_all(store *store, int64_t revision);
void holds_release(store *store, int64_t revision, const char *key);

int64_t holds_release_all(store *store, int64_t revision); /* returns how many there were */
