/* Monitor: the last minutes of rates and latencies, errors, the busiest types and every daemon. */
#include <sys/param.h>

#include "console/tui/app.h"

enum { LABEL_CELLS = 9, FIGURE_CELLS = 8, CHART_LINES = 9 };

static source stats;

static style write_heartbeat(const json_t *row, const json_t *value, buffer *out) {
    int64_t age = json_integer_value(value);
    bool leased = get_flag(row, "leased");
    value_add_duration(out, (double)MAX(age, 0));
    buffer_add_text(out, !leased ? ", gone" : age > 10 ? ", late" : " ago");
    return !leased ? STYLE_FAINT : age > 10 ? STYLE_BAD : STYLE_GOOD;
}

static style write_host(const json_t *row, const json_t *value, buffer *out) {
    value_add(out, value);
    buffer_add_text(out, get_flag(row, "self") ? " (this one)" : "");
    return STYLE_PLAIN;
}

static const column busy_columns[] = {
    {"BUSIEST TYPES", -1, false, "type", NULL, NULL},
    {"RATE", 6, true, "rate", column_amount, NULL},
    {0},
};

static const column daemon_columns[] = {
    {"NODE", 4, true, "node", NULL, NULL},
    {"DAEMON ON", -1, false, "host", write_host, NULL},
    {"VERSION", 7, false, "version", NULL, NULL},
    {"HEARTBEAT", 12, true, "age_seconds", write_heartbeat, NULL},
    {0},
};

static table busiest = {"segments", "type", busy_columns, .empty = "No serial or code yet."};
static table daemons = {"daemons", "id", daemon_columns, "", .unfiltered = true};

static void draw_chart(int y, int x, int width, const json_t *series, bool microseconds,
                       style look) {
    double last = json_number_value(json_array_get(series, json_array_size(series) - 1));
    SCOPED_BUFFER figure = {0};
    SCOPED_BUFFER line = {0};
    if (microseconds && last > 0)
        buffer_printf(&figure,
                      last < 1000  ? "%.0f us"
                      : last < 1e5 ? "%.1f ms"
                                   : "%.0f ms",
                      last < 1000 ? last : last / 1000);
    else if (microseconds)
        buffer_add_text(&figure, "-");
    else
        value_add_amount(&figure, last);

    draw_add_sparkline(&line, series, width - FIGURE_CELLS - 2);
    draw_cell(y, x, FIGURE_CELLS, STYLE_STRONG, figure.data, true);
    draw_text(y, x + FIGURE_CELLS + 1, width, source_is_stale(&stats) ? STYLE_FAINT : look,
              line.data);
}

static void draw_charts(area box) {
    static const char *const rows[] = {"id", "serial", "code", "store"};
    const json_t *history = json_object_get(stats.reply, "history");
    int half = (box.width - LABEL_CELLS) / 2, right = LABEL_CELLS + half, y = box.top;
    draw_cell(y, 0, box.width, STYLE_HEADING, "", false);
    draw_format(y, LABEL_CELLS + 2, half, STYLE_HEADING, "PER SECOND, LAST %d S",
                MIN(half - FIGURE_CELLS - 2, 120));
    draw_text(y++, right + 1, half, STYLE_HEADING, "MEAN LATENCY");

    for (size_t i = 0; i < COUNT_OF(rows); i++, y++) {
        const json_t *series = json_object_get(history, rows[i]);
        draw_text(y, 1, LABEL_CELLS, STYLE_PLAIN, rows[i]);
        draw_chart(y, LABEL_CELLS, half,
                   json_object_get(series, i < GENERATORS ? "values" : "requests"), false,
                   STYLE_GOOD);
        draw_chart(y, right, half, json_object_get(series, "latency_us"), true, STYLE_ACCENT);
    }

    static const char *const troubles[][2] = {
        {"waiting", "waiting"}, {"lost races", "races"}, {"errors", "errors"}};
    for (size_t i = 0; i < COUNT_OF(troubles); i++, y++) {
        draw_chart(y, LABEL_CELLS, half, json_object_get(history, troubles[i][1]), false,
                   STYLE_WARNING);
        draw_text(y, 1, LABEL_CELLS + 2, STYLE_PLAIN, troubles[i][0]);
    }

    SCOPED_BUFFER errors = {0};
    const json_t *by_kind = json_object_get(stats.reply, "errors");
    buffer_add_text(&errors, json_object_size(by_kind) ? "Errors so far: " : "No errors so far.");
    if (json_object_size(by_kind))
        value_add(&errors, by_kind);

    SCOPED_BUFFER doors = {0};
    const char *door;
    const json_t *count;
    json_object_foreach (json_object_get(stats.reply, "requests_by_listener"), door, count) {
        buffer_printf(&doors, "%s ", door);
        value_add_amount(&doors, json_number_value(count));
        buffer_add_text(&doors, "  ");
    }

    draw_text(y - 3, right + 1, half - 1, STYLE_PLAIN, buffer_text(&doors));
    draw_wrapped((area){y - 2, right + 1, 3, half - 1},
                 json_object_size(by_kind) ? STYLE_WARNING : STYLE_FAINT, errors.data);
}

static const binding keys[] = {
    {{KEY_RETURN}, "Enter", "Daemon", "show the selected daemon", app_show_details, false},
    {{0}, NULL, NULL, NULL, NULL, false},
};

static void draw(area box) {
    int left = box.width * 2 / 5, top = box.top + CHART_LINES, height = box.height - CHART_LINES;
    source_follow(&stats, json_pack("{ss}", "op", "stats"));
    draw_charts(box);
    if (!busiest.arguments)
        table_retarget(&busiest, json_pack("{ss si}", "sort", "rate", "limit", 40));
    table_rewind(&busiest);
    table_draw(&busiest, (area){top, 0, height, left}, false);
    table_draw(&daemons, (area){top, left + 1, height, box.width - left - 1}, true);
}

const screen monitor_screen = {"Monitor", draw, {keys, &daemons}, NULL};
