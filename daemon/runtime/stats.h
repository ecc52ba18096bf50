/* Totals since the start, and the last two minutes second by second. */
#pragma once

#include "common/protocol/protocol.h"
#include "daemon/store/store.h"

enum { BUCKETS = 12, HISTORY_SECONDS = 120, SERIES_STORE = GENERATORS, SERIES_COUNT };

extern const int64_t bucket_limits_us[BUCKETS];

/* The listener that a request came through. */
typedef enum { DOOR_ZEROMQ, DOOR_HTTP, DOOR_REDIS, DOOR_COUNT } door;
extern const char *const door_names[DOOR_COUNT];

typedef struct {
    int64_t count;
    int64_t values;
    int64_t total_us;
} work_done;

typedef struct {
    int64_t second;
    work_done series[SERIES_COUNT];
    int64_t races;
    int64_t waiting;
    int64_t errors;
} stats_second;

/* A series is a generator's requests, or the store's reservations. */
typedef struct {
    work_done series[SERIES_COUNT];
    int64_t buckets[SERIES_COUNT][BUCKETS];
    int64_t errors[STATUS_COUNT];
    int64_t races;
    int64_t store_failures;
    int64_t by_door[DOOR_COUNT]; /* requests */
    stats_second history[HISTORY_SECONDS + 1];
} statistics;

void stats_count_requests(statistics *stats, int64_t now_ms, operation_id op, pkseed_status status,
                          work_done done);
void stats_count_job(statistics *stats, int64_t now_ms, const job *job);
void stats_note_waiting(statistics *stats, int64_t now_ms, int waiting);

/* Values issued a second, over the last few whole seconds. */
double stats_rate(const statistics *stats, int64_t now_ms);
json_t *stats_to_json(const statistics *stats, int64_t now_ms);
