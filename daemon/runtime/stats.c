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
    return slot->second == second ? slot : &quiet;
}

static void add(work_done *to, int64_t values, int64_t took_us) {
    to->count++;
    to->values += values;
    to->total_us += took_us;
}

static void observe(statistics *stats, int64_t now_ms, int series, int64_t values,
                    int64_t took_us) {
    add(&stats->series[series], values, took_us);
    add(&this_second(stats, now_ms)->series[series], values, took_us);
    int bucket = 0;
    while (bucket < BUCKETS && took_us > bucket_limits_us[bucket])
        bucket++;
    if (bucket < BUCKETS)
        stats->buckets[series][bucket]++;
}

void stats_count_request(statistics *stats, int64_t now_ms, operation_id op, pkseed_status status,
                         int64_t values, int64_t took_us) {
    int series = op == OP_SERIAL_LEASE ? OP_SERIAL : (int)op;
    if (status != PKSEED_OK) {
        stats->errors[status]++;
        this_second(stats, now_ms)->errors++;
    }
    if (series < GENERATORS)
        observe(stats, now_ms, series, status == PKSEED_OK ? values : 0, took_us);
}

void stats_count_job(statistics *stats, int64_t now_ms, const job *job) {
    stats->races += job->races;
    this_second(stats, now_ms)->races += job->races;
    stats->store_failures += job->status > DB_RACE;
    if (job->lane == LANE_RESERVE || job->lane == LANE_WAIT)
        observe(stats, now_ms, SERIES_STORE, 0, job->took_us);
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

static void push(json_t *object, const char *name, int64_t number) {
    if (!json_object_get(object, name))
        json_object_set_new(object, name, json_array());
    json_array_append_new(json_object_get(object, name), json_integer(number));
}

json_t *stats_to_json(const statistics *stats, int64_t now_ms) {
    json_t *totals = json_object(), *history = json_object(), *errors = json_object();
    for (int series = 0; series < SERIES_COUNT; series++) {
        const char *name = series == SERIES_STORE ? "store" : operations[series].name;
        json_t *past = json_object();
        for (int ago = HISTORY_SECONDS; ago >= 1; ago--) {
            const work_done *then = &seconds_ago(stats, now_ms, ago)->series[series];
            push(past, "requests", then->count);
            push(past, "values", then->values);
            push(past, "latency_us", then->total_us / MAX(then->count, 1));
        }
        json_object_set_new(history, name, past);
        json_object_set_new(totals, name,
                            json_pack("{sI sI}", "requests",
                                      (json_int_t)stats->series[series].count, "values",
                                      (json_int_t)stats->series[series].values));
    }

    for (int ago = HISTORY_SECONDS; ago >= 1; ago--) {
        const stats_second *then = seconds_ago(stats, now_ms, ago);
        push(history, "races", then->races);
        push(history, "waiting", then->waiting);
        push(history, "errors", then->errors);
    }

    for (int status = 0; status < STATUS_COUNT; status++)
        if (stats->errors[status])
            json_object_set_new(errors, pkseed_status_name((pkseed_status)status),
                                json_integer(stats->errors[status]));

    return json_pack("{so so sI sI so}", "totals", totals, "errors", errors, "races",
                     (json_int_t)stats->races, "store_failures", (json_int_t)stats->store_failures,
                     "history", history);
}
