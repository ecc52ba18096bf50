/* What a load test received: latencies, and the values themselves, to prove that none repeats. */
#pragma once

#include "common/base/text.h"

enum { LATENCY_SLOTS = 1 << 16 };

typedef struct {
    int64_t requests, values, errors;
    int64_t fine[LATENCY_SLOTS], coarse[LATENCY_SLOTS]; /* counts by microsecond, and by ms */
    buffer spans;
    char first_error[MESSAGE_SIZE];
} tally;

/* `reply` is terminated. Anything but `count` values is an error, and is never counted as an ID. */
void tally_reply(tally *self, const char *reply, size_t size, int64_t count, int64_t type,
                 int64_t took_us);
json_t *tally_report(tally *self, double seconds);
