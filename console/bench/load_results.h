/* What a load test received: latencies, and the values themselves, to prove that none repeats. */
#pragma once

#include "common/base/text.h"

enum { LATENCY_SLOTS = 1 << 16 };

/* Starts zeroed. */
typedef struct {
    int64_t requests, values, errors;
    int64_t by_microsecond[LATENCY_SLOTS]; /* how many requests took that long */
    int64_t by_millisecond[LATENCY_SLOTS]; /* likewise, for those that took longer still */
    buffer spans;
    char first_error[MESSAGE_SIZE];
} load_results;

/* `reply` is terminated. Anything but `count` values is an error, and is never counted as an ID. */
void load_results_add(load_results *self, const char *reply, size_t size, int64_t count,
                      int64_t type, int64_t took_us);

/* Frees the values, so it is for once only. */
json_t *load_results_report(load_results *self, double seconds);
