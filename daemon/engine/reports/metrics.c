/* Prometheus's text format. */
#include "common/base/version.h"
#include "daemon/engine/reports/alerts.h"

static void write_histogram(buffer *out, const char *name, const statistics *stats, int series) {
    SCOPED_BUFFER label = {0};
    if (series < GENERATORS)
        buffer_printf(&label, "generator=\"%s\"", operations[series].name);

    const char *labels = buffer_text(&label);
    const char *comma = label.length ? "," : "";
    const work_done *all = &stats->series[series];

    int64_t below = 0;
    for (int i = 0; i < BUCKETS; i++) {
        below += stats->buckets[series][i];
        buffer_printf(out, "%s_bucket{%s%sle=\"%g\"} %jd\n", name, labels, comma,
                      (double)bucket_limits_us[i] / 1e6, below);
    }

    buffer_printf(out, "%s_bucket{%s%sle=\"+Inf\"} %jd\n", name, labels, comma, all->count);
    buffer_printf(out, "%s_sum{%s} %.6f\n", name, labels, (double)all->total_us / 1e6);
    buffer_printf(out, "%s_count{%s} %jd\n", name, labels, all->count);
}

static void write_request_times(const engine *engine, const char *name, buffer *out) {
    for (int series = 0; series < GENERATORS; series++)
        write_histogram(out, name, &engine->runtime.stats, series);
}

static void write_store_times(const engine *engine, const char *name, buffer *out) {
    write_histogram(out, name, &engine->runtime.stats, SERIES_STORE);
}

static void write_values(const engine *engine, const char *name, buffer *out) {
    for (int series = 0; series < GENERATORS; series++)
        buffer_printf(out, "%s{generator=\"%s\"} %jd\n", name, operations[series].name,
                      engine->runtime.stats.series[series].values);
}

static void write_doors(const engine *engine, const char *name, buffer *out) {
    for (door door = 0; door < DOOR_COUNT; door++)
        buffer_printf(out, "%s{listener=\"%s\"} %jd\n", name, door_names[door],
                      engine->runtime.stats.by_door[door]);
}

static void write_errors(const engine *engine, const char *name, buffer *out) {
    for (pkseed_status status = PKSEED_BAD_REQUEST; status < PKSEED_UNREACHABLE; status++)
        buffer_printf(out, "%s{error=\"%s\"} %jd\n", name, pkseed_status_name(status),
                      engine->runtime.stats.errors[status]);
}

static void write_alerts(const engine *engine, const char *name, buffer *out) {
    for (const alert *kind = alerts; kind->name; kind++) {
        SCOPED_BUFFER message = {0};
        bool is_on = kind->is_on(engine, &message);
        buffer_printf(out, "%s{name=\"%s\"} %d\n", name, kind->name, is_on);
    }
}

static void write_limits(const engine *engine, const char *name, buffer *out) {
    const limit_table *limits = &engine->runtime.limits;
    for (const limit *each = limits->all; each < limits->all + limits->count; each++)
        buffer_printf(out, "%s{limit=\"%s\"} %.6g\n", name, each->name, limit_share(each));
}

static void begin_type_series(buffer *out, const char *name, const type_totals *totals) {
    buffer_printf(out, "%s{type=\"", name);

    for (const char *at = totals->type; *at; at++) {
        if (*at == '\n')
            buffer_add_text(out, "\\n");
        else if (*at == '"' || *at == '\\')
            buffer_printf(out, "\\%c", *at);
        else
            buffer_add(out, at, 1);
    }

    buffer_add_text(out, "\"} ");
}

static void write_type_values(const engine *engine, const char *name, buffer *out) {
    for (const type_totals *each = engine->runtime.types; each; each = each->hh.next) {
        begin_type_series(out, name, each);
        buffer_printf(out, "%jd\n", each->issued);
    }
}

static void write_type_errors(const engine *engine, const char *name, buffer *out) {
    for (const type_totals *each = engine->runtime.types; each; each = each->hh.next) {
        begin_type_series(out, name, each);
        buffer_printf(out, "%jd\n", each->errors);
    }
}

static void write_type_shares(const engine *engine, const char *name, buffer *out) {
    for (const type_totals *each = engine->runtime.types; each; each = each->hh.next) {
        begin_type_series(out, name, each);
        buffer_printf(out, "%.6g\n", each->fullest);
    }
}

static void write_build(const engine *engine, const char *name, buffer *out) {
    (void)engine;
    buffer_printf(out, "%s{version=\"%s\"} 1\n", name, PKSEED_VERSION);
}

void engine_add_metrics(const engine *engine, buffer *out) {
    const struct {
        const char *name;
        const char *type;
        const char *help;
        void (*write)(const struct engine *, const char *name, buffer *out);
        double value;
    } metrics[] = {
        {"pkseed_build_info", "gauge", "The daemon's version.", write_build, 0},
        {"pkseed_values_issued_total", "counter", "Values issued or leased.", write_values, 0},
        {"pkseed_requests_total", "counter", "Requests answered.", write_doors, 0},
        {"pkseed_errors_total", "counter", "Requests refused.", write_errors, 0},
        {"pkseed_request_duration_seconds", "histogram", "From a request's arrival to its reply.",
         write_request_times, 0},
        {"pkseed_store_duration_seconds", "histogram", "Time that reservations take.",
         write_store_times, 0},
        {"pkseed_store_lost_races_total", "counter", "Writes lost to another writer and retried.",
         NULL, (double)engine->runtime.stats.races},
        {"pkseed_store_failures_total", "counter", "Visits to the store that failed.", NULL,
         (double)engine->runtime.stats.store_failures},
        {"pkseed_store_up", "gauge", "Whether the store is usable.", NULL,
         !membership_problem(&engine->member)},
        {"pkseed_requests_waiting", "gauge", "Requests waiting for the store.", NULL,
         engine->room.waiting},
        {"pkseed_counters_cached", "gauge", "Counters in memory.", NULL,
         (double)allocator_count(engine->issuer.allocator)},
        {"pkseed_counters_rewound", "gauge", "Counters stopped until a recovery.", NULL,
         (double)engine->member.rewound},
        {"pkseed_highest_used_ratio", "gauge", "The largest share that a counter has used.", NULL,
         allocator_fullest(engine->issuer.allocator)->share},
        {"pkseed_type_values_issued_total", "counter", "Values of each defined type.",
         write_type_values, 0},
        {"pkseed_type_errors_total", "counter", "Requests for each defined type that were refused.",
         write_type_errors, 0},
        {"pkseed_type_used_ratio", "gauge",
         "The share that each defined type's fullest counter has used.", write_type_shares, 0},
        {"pkseed_limit_used_ratio", "gauge", "The share of each limit that is used.", write_limits,
         0},
        {"pkseed_node", "gauge", "The snowflake node, or -1.", NULL, engine->issuer.node},
        {"pkseed_alert", "gauge", "Whether each alert is on.", write_alerts, 0},
    };

    for (size_t i = 0; i < COUNT_OF(metrics); i++) {
        const char *name = metrics[i].name;
        buffer_printf(out, "# HELP %s %s\n# TYPE %s %s\n", name, metrics[i].help, name,
                      metrics[i].type);
        if (metrics[i].write)
            metrics[i].write(engine, name, out);
        else
            buffer_printf(out, "%s %.15g\n", name, metrics[i].value);
    }
}
