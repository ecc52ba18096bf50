/* What the three generators work with, and the one table through which the rest reaches them. */
#pragma once

#include "daemon/counters/allocator.h"

typedef struct {
    int64_t step;
    int64_t max_step;
    int64_t outage_seconds;
    int64_t clock_tolerance_ms;
    int64_t key_days;
} issuer_options;

#define NEAR_END_SHARE 0.8

typedef struct {
    char row[NAME_SIZE]; /* empty if none is near its end */
    double share;
    int64_t seconds; /* or ABSENT */
} near_end;

typedef struct {
    issuer_options options;
    runtime *runtime;
    const catalog *catalog;
    allocator *allocator;
    int node;      /* or NO_NODE */
    fault no_node; /* why not */
    unsigned short luck[3];
    near_end nearest;        /* as of the periodic scan's last round */
    near_end nearest_so_far; /* in this round */
} issuer;

/* Answers the request or parks it. If it does neither, it says why. */
typedef bool issuing(issuer *issuer, request *TAKEN_ON_SUCCESS request, fault *why);

/* Any but `prepare` may be NULL. A definition that is passed is readable, or NULL if there is none.
 */
typedef struct {
    bool (*prepare)(issuer *issuer, const counter *counter, const definition *known,
                    reservation *reservation);
    void (*tick)(issuer *issuer); /* ten times a second */
    void (*node_changed)(issuer *issuer);
    void (*look_ahead)(issuer *issuer, counter *counter); /* for each counter, every few seconds */
    bool (*is_stale)(issuer *issuer, const counter *counter); /* so it need not stay in memory */
} generator;

/* Enough numbers to outlast an outage at the last minute's rate. */
static inline int64_t issuer_cushion(const issuer *issuer, const counter *counter) {
    int64_t minute = meter_minute(&counter->traffic, issuer->runtime->now_ms);
    return (int64_t)((double)minute * (double)issuer->options.outage_seconds * (1.1 / 60));
}

/* NULL unless the type is defined, and among the first TOTALS_MAX to be used. */
static inline type_totals *issuer_totals(const issuer *issuer, definition_kind kind, name type) {
    definition *known = catalog_find(issuer->catalog, kind, type);
    if (!known)
        return NULL;

    if (!known->totals)
        known->totals = totals_find(&issuer->runtime->types, known->name);
    return known->totals;
}
