#include "daemon/generators/all/forecast.h"

#include <sys/param.h>

#include "daemon/generators/serial/serial.h"

enum {
    LEAST_HISTORY_S = 600,
    LEAST_USED = 20,
    LEAST_USED_CACHED = 1000, /* a few segments say little */
    HORIZON = 100,            /* times the history */
    NEAR_END_S = 30 * 86400,
};

static double history_s(const issuer *issuer, const counter *counter) {
    if (counter->seen[0].wall_ms == 0)
        return 0;

    return (double)(issuer->runtime->wall_ms - counter->seen[0].wall_ms) / 1000;
}

forecast forecast_of(const issuer *issuer, const counter *counter, int64_t value, int64_t ceiling) {
    if (!counter)
        return (forecast){FORECAST_UNKNOWN, 0};
    if (!serial_is_current(issuer, counter, issuer->runtime->wall_ms))
        return (forecast){FORECAST_OUTLASTS, 0};

    double history = history_s(issuer, counter);
    double used = (double)value - (double)counter->seen[0].value;
    double least_used = counter->exact ? LEAST_USED : LEAST_USED_CACHED;
    if (history < LEAST_HISTORY_S || used < least_used)
        return (forecast){FORECAST_UNKNOWN, 0};

    double left = (double)MAX(ceiling - value, 0) + (double)counter_remaining(counter);
    double seconds = left / used * history;
    double foreseen = MIN(seconds, history * HORIZON);
    if (!serial_is_current(issuer, counter, issuer->runtime->wall_ms + (int64_t)foreseen * 1000))
        return (forecast){FORECAST_OUTLASTS, 0};
    if (seconds > foreseen)
        return (forecast){FORECAST_UNKNOWN, (int64_t)foreseen};

    return (forecast){FORECAST_ENDS, (int64_t)foreseen};
}

double forecast_top_rate(const issuer *issuer, const counter *counter) {
    double shared = ((double)counter->reserved - (double)counter->seen[0].value) /
                    MAX(history_s(issuer, counter), 1);
    return MAX(shared, meter_rate(&counter->traffic, issuer->runtime->now_ms));
}

/* One that is foreseen to end comes before one that is only full, and the sooner first. */
static bool is_nearer(const near_end *a, const near_end *b) {
    if (a->seconds != ABSENT && b->seconds != ABSENT)
        return a->seconds < b->seconds;
    if (a->seconds != b->seconds)
        return a->seconds != ABSENT;

    return a->share > b->share;
}

static bool is_near_end(forecast ahead, double share) {
    if (ahead.verdict == FORECAST_ENDS)
        return ahead.seconds < NEAR_END_S;

    return ahead.verdict == FORECAST_UNKNOWN && share >= NEAR_END_SHARE;
}

/* A range is meant to end, and has an alert of its own. */
static bool needs_room(const catalog *catalog, const counter *counter) {
    if (catalog_is_retired(catalog, counter->type))
        return false;

    counter_parts parts;
    if (!serial_parent_type(catalog, counter->key) ||
        !counter_split(KIND_SERIAL, counter->key, &parts))
        return true;

    return granted_first_of(parts.name.period) == 0;
}

void forecast_visit(issuer *issuer, const counter *counter) {
    if (counter->ceiling <= 0)
        return;

    double share = (double)counter->reserved / (double)counter->ceiling;
    forecast ahead = forecast_of(issuer, counter, counter->reserved, counter->ceiling);
    type_totals *totals = issuer_totals(issuer, counter->kind, counter->type);
    if (totals && serial_is_current(issuer, counter, issuer->runtime->wall_ms))
        totals->fullest_so_far = MAX(totals->fullest_so_far, share);

    if (!is_near_end(ahead, share) || !needs_room(issuer->catalog, counter))
        return;

    near_end own = {"", share, ABSENT};
    text_copy(own.row, sizeof own.row, counter->row);
    if (ahead.verdict == FORECAST_ENDS)
        own.seconds = ahead.seconds;

    if (!issuer->nearest_so_far.row[0] || is_nearer(&own, &issuer->nearest_so_far))
        issuer->nearest_so_far = own;
}

void forecast_end_round(issuer *issuer) {
    issuer->nearest = issuer->nearest_so_far;
    issuer->nearest_so_far.row[0] = '\0';

    for (type_totals *each = issuer->runtime->types; each; each = each->hh.next) {
        each->fullest = each->fullest_so_far;
        each->fullest_so_far = 0;
    }
}
