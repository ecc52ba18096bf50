/* A counter as one daemon holds it: the ranges it has reserved, and how fast they are used. */
#pragma once

#include "daemon/requests/request.h"

enum { RANGES_MAX = 4, METER_SLOTS = 4 };

/* The numbers below + 1 to last, which needs no number past INT64_MAX. */
typedef struct {
    int64_t below;
    int64_t last;
    int64_t spent; /* taken from it so far */
} range;

typedef struct {
    int64_t used[METER_SLOTS];
    int64_t first_ms;
    int64_t last_ms;
} meter;

typedef struct counter counter;
struct counter {
    counter *older; /* in its table */
    counter *newer;
    counter *prev; /* in its line */
    counter *next;
    struct counter_line *line; /* the allocator's line that it is in, if any */
    request_queue waiters;

    range ranges[RANGES_MAX]; /* ascending */
    int range_count;
    definition_kind kind;
    unsigned drops; /* a batch that began before a drop brings a range that is no longer wanted */
    bool exact : 1; /* nothing is cached: each request is committed */
    bool keyed : 1; /* some exact request has written its numbers out */
    bool must_be_read : 1; /* some exact request has needed its row read first */
    bool reserving : 1;    /* it is in a batch; it is never in two */
    bool exists : 1;       /* in the store, as far as is known */
    bool unrecorded : 1;   /* see reservation */
    bool one_row : 1;      /* it has no equivalent row there, and `reserved` was its value */
    uint16_t regroup_at;   /* its rest ends early once this many requests wait; or 0 */
    uint8_t blocked;       /* times in a row that someone else held its row */

    int64_t passed; /* the last number issued */
    int64_t issued_wall_ms;
    int64_t spread_tick; /* the last in which a snowflake skipped */
    uint32_t shuffle;    /* the order of its low bytes */
    uint32_t dealt;      /* how many of them it has had */

    /* As of this daemon's last reservation. */
    int64_t reserved;
    int64_t version;
    int64_t ceiling;

    int64_t alone_above; /* no other writer has had the row since it was at this */
    int64_t retry_ms;
    int64_t contended_until_ms;
    int64_t shared_until_ms;
    meter traffic;
    int64_t use_noted_ms; /* when the store was last told that its scope is in use */
    struct {
        int64_t wall_ms;
        int64_t value;
    } seen[2]; /* its row: as the history began, and up to a week later */

    name type;
    char *row;
    char key[];
};

counter *counter_new(definition_kind kind, const char *key, const char *row, name type);
void counter_free(counter *TAKEN counter);

/* The scope in its row, or "". */
const char *counter_scope(const counter *counter);

/* The same scope, in other letter case. */
void counter_respell(counter *counter, const char *scope);

/* Before `reserved` takes the value. */
void counter_note_value(counter *counter, int64_t wall_ms, int64_t value);

bool counter_is_idle(const counter *counter);

int64_t counter_remaining(const counter *counter);

/* Whether another range fits without one being thrown away. */
bool counter_has_room(const counter *counter);
void counter_add(counter *counter, range reserved);

/* Discards the numbers outside floor to ceiling. */
void counter_clip(counter *counter, int64_t floor, int64_t ceiling);
void counter_drop(counter *counter);

/* Discards ranges from the front until the next `count` numbers follow each other, or all do. */
void counter_skip_breaks(counter *counter, int64_t count);

/* Takes up to `most` consecutive numbers, and returns how many. */
int64_t counter_take(counter *counter, int64_t most, int64_t *first);

/* The value that the row could go back to, if the end of the last reservation is unused. */
bool counter_unused_range(const counter *counter, int64_t *back_to);

void meter_add(meter *traffic, int64_t now_ms, int64_t count);

/* At least what was used in the last minute. Younger traffic is scaled up to a minute. */
int64_t meter_minute(const meter *traffic, int64_t now_ms);
double meter_rate(const meter *traffic, int64_t now_ms); /* a second */
