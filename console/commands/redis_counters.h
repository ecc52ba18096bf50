/* The counters that an application keeps in Redis with INCR. */
#pragma once

#include "common/base/text.h"

/* Objects, by key. */
typedef struct {
    json_t *values;      /* each counter's highest */
    json_t *expiring;    /* the counters that have a timeout */
    json_t *passed_over; /* the keys that hold something else */
} redis_counters;

#define SCOPED_COUNTERS __attribute__((cleanup(redis_counters_free))) redis_counters

/* Reads by take-over's options `from`, `match`, `user` and `db`: without `db` every database, and
 * of a cluster every primary. */
bool redis_counters_read(const json_t *options, redis_counters *counters, fault *why);
void redis_counters_free(redis_counters *counters);
