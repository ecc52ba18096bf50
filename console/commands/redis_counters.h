/* The counters that an application keeps in Redis with INCR. */
#pragma once

#include "common/base/text.h"

/* Reads by take-over's options `from`, `match`, `user` and `db`, and adds a {type, value} to `rows`
 * for each counter. Fails if there is none. */
bool redis_counters_read(const json_t *options, json_t *rows, fault *why);
