#include "daemon/runtime/stats.h"

#include <sys/param.h>

enum { RATE_SECONDS = 3 };

const char *const door_names[DOOR_COUNT] = {"zeromq", "http", "redis"};

const int64_t bucket_limits_us[BUCKETS] = {10,    50,    100,    500,    1000,    5000,
                                           10000, 50000, 100000, 500000, 1000000, 5000000};

static stats_second *this_second(statistics *stats, int64_t now_ms) {
    int64_t second = now_ms / 1000;
    stats_second *slot = &stats->history[second % (HISTORY_SECONDS + 1)];
    if (slot->second != second)
        *slot = (stats_second){.second = second};

    return slot;
}

static const stats_second *seconds_ago(const statistics *stats, int64_t now_ms, int ago) {
    static const stats_second quiet;

    int64_t second = now_ms / 1000 - ago;
    const stats_second *slot = &stats->history[MAX(second, 0) % (HISTORY_SECONDS + 1)];
    if (slot->second != second) /* nothing happened then, and the slot has an older second */
        return &quiet;

    return slot;
}

static void add(work_done *to, work_done more) {
    to->count += more.count;
    to->values += more.values;
    to->total_us += more.total_us;
}

static void observe(statistics *stats, int64_t now_ms, int series, work_done done) {
    stats_second *now = this_second(stats, now_ms);
    add(&now->series[series], done);
    add(&stats->series[series], done);

    for (int bucket = 0; bucket < BUCKETS; bucket++) {
        if (done.total_us <= bucket_limits_us[bucket] * done.count) {
            stats->buckets[series][bucket] += done.count;
            return;
        }
    }
}

void stats_count_requests(statistics *stats, int64_t now_ms, operation_id op, pkseed_status status,
                          work_done done) {
    if (status != PKSEED_OK) {
        stats_second *now = this_second(stats, now_ms);
        now->errors += done.count;
        stats->errors[status] += done.count;
        done.values = 0;
    }

    int series = (int)op;
    if (op == OP_SERIAL_LEASE)
        series = OP_SERIAL;

    if (series < GENERATORS)
        observe(stats, now_ms, series, done);
}

void stats_count_job(statistics *stats, int64_t now_ms, const job *job) {
    stats_second *now = this_second(stats, now_ms);
    now->races += job->races;
    stats->races += job->races;

    if (job->status > DB_RACE)
        stats->store_failures++;
    if (job->pool == POOL_RESERVE || job->pool == POOL_WAIT)
        observe(stats, now_ms, SERIES_STORE, (work_done){.count = 1, .total_us = job->took_us});
}

void stats_note_waiting(statistics *stats, int64_t now_ms, int waiting) {
    stats_second *slot = this_second(stats, now_ms);
    slot->waiting = MAX(slot->waiting, waiting);
}

double stats_rate(const statistics *stats, int64_t now_ms) {
    int64_t values = 0;
    for (int ago = 1; ago <= RATE_SECONDS; ago++)
        for (int series = 0; series < GENERATORS; series++)
            values += seconds_ago(stats, now_ms, ago)->series[series].values;

    return (double)values / RATE_SECONDS;
}

/* Adds to the object's array of that name, which it makes if need be. */
static void push(json_t *object, const char *name, int64_t number) {
    json_t *array = json_object_get(object, name);
    if (!array) {
        array = json_array();
        json_object_set_new(object, name, array);
    }

    json_array_append_new(array, json_integer(number));
}

static const char *series_name(int series) {
    if (series == SERIES_STORE)
        return "store";

    return operations[series].name;
}

static json_t *series_history(const statistics *stats, int64_t now_ms, int series) {
    json_t *past = json_object();

    for (int ago = HISTORY_SECONDS; ago >= 1; ago--) {
        const work_done *then = &seconds_ago(stats, now_ms, ago)->series[series];
        push(past, "requests", then->count);
        push(past, "values", then->values);
        push(past, "latency_us", then->total_us / MAX(then->count, 1));
    }

    return past;
}

static json_t *history_to_json(const statistics *stats, int64_t now_ms) {
    json_t *history = json_object();
    for (int series = 0; series < SERIES_COUNT; series++)
        json_object_set_new(history, series_name(series), series_history(stats, now_ms, series));

    for (int ago = HISTORY_SECONDS; ago >= 1; ago--) {
        const stats_second *then = seconds_ago(stats, now_ms, ago);
        push(history, "races", then->races);
        push(history, "waiting", then->waiting);
        push(history, "errors", then->errors);
    }

    return history;
}

static json_t *totals_to_json(const statistics *stats) {
    json_t *totals = json_object();

    for (int series = 0; series < SERIES_COUNT; series++) {
        const work_done *done = &stats->series[series];
        json_t *total = json_pack("{sI sI}", "requests", (json_int_t)done->count, "values",
                                  (json_int_t)done->values);
        json_object_set_new(totals, series_name(series), total);
    }

    return totals;
}

static json_t *errors_to_json(const statistics *stats) {
    json_t *errors = json_object();

    for (int status = 0; status < STATUS_COUNT; status++) {
        if (stats->errors[status] == 0)
            continue;

        const char *name = pkseed_status_name((pkseed_status)status);
        json_object_set_new(errors, name, json_integer(stats->errors[status]));
    }

    return errors;
}

json_t *stats_to_json(const statistics *stats, int64_t now_ms) {
    json_t *all = json_object();
    json_object_set_new(all, "totals", totals_to_json(stats));
    json_object_set_new(all, "errors", errors_to_json(stats));
    json_object_set_new(all, "races", json_integer(stats->races));
    json_object_set_new(all, "store_failures", json_integer(stats->store_failures));
    json_object_set_new(all, "history", history_to_json(stats, now_ms));

    return all;
}
