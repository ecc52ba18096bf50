/* When a counter will run out. The rate is that of its row in the store, so it counts every daemon.
 */
#pragma once

#include "daemon/generators/generator.h"

typedef struct {
    enum { FORECAST_UNKNOWN, FORECAST_ENDS, FORECAST_OUTLASTS /* its period */ } verdict;
    int64_t seconds; /* if it ends */
} forecast;

/* `value` is the row's, and `counter` may be NULL. */
forecast forecast_of(const issuer *issuer, const counter *counter, int64_t value, int64_t ceiling);

/* The highest rate that is known of it, however short the history. */
double forecast_top_rate(const issuer *issuer, const counter *counter);

/* For the periodic scan: one counter, and the end of a round. They keep `issuer->nearest`, and each
 * type's fullest share. */
void forecast_visit(issuer *issuer, const counter *counter);
void forecast_end_round(issuer *issuer);
