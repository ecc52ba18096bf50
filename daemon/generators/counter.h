/* A counter as one daemon holds it: the ranges it has reserved, and how fast they are used. */
#pragma once

#include "daemon/store/definition.h"

#include <uthash.h>

enum { RANGES_MAX = 4, METER_SLOTS = 4 };

/* The numbers below + 1 to last, which needs no number past INT64_MAX. */
typedef struct {
    int64_t below, last;
    int64_t spent; /* taken from it so far */
} range;

typedef struct {
    int64_t used[METER_SLOTS];
    int64_t first_ms, last_ms;
} meter;

typedef struct counter counter;
struct counter {
    UT_hash_handle hh;
    counter *prev, *next, **queue; /* the allocator's queue that it is in, if any */
    struct request *waiters;
    range ranges[RANGES_MAX]; /* ascending */
    int range_count;
    definition_kind kind;
    bool exact;     /* nothing is cached: each request is committed */
    bool reserving; /* a job is out; there is never more than one */
    unsigned drops; /* a job that began before a drop brings a range that is no longer wanted */
    int64_t passed; /* the last number issued */
    int64_t issued_wall_ms;
    int64_t reserved, version, ceiling; /* as of this daemon's last reservation */
    int64_t alone_above;                /* no other writer has had the row since it was at this */
    int64_t retry_ms, contended_ms;
    meter traffic;
    char *alias; /* the row's own spelling, when the table's collation equates the two */
    char *name, *type;
    char key[];
};

counter *counter_new(definition_kind kind, const char *key, const char *name, const char *type);
void counter_free(counter *tally);

int64_t counter_remaining(const counter *tally);

/* Whether another range fits without one being thrown away. */
bool counter_has_room(const counter *tally);
void counter_add(counter *tally, range reserved);

/* Discards the numbers outside floor to ceiling. */
void counter_clip(counter *tally, int64_t floor, int64_t ceiling);
void counter_drop(counter *tally);

/* Takes up to `most` consecutive numbers, and returns how many. */
int64_t counter_take(counter *tally, int64_t most, int64_t *first);

/* The value that the row could go back to, if the end of the last reservation is unused. */
bool counter_tail(const counter *tally, int64_t *back_to);

void meter_add(meter *traffic, int64_t now_ms, int64_t count);

/* At least what was used in the last minute. Younger traffic is scaled up to a minute. */
int64_t meter_minute(const meter *traffic, int64_t now_ms);
double meter_rate(const meter *traffic, int64_t now_ms); /* a second */
