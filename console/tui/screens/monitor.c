/* Monitor: the last minutes of rates and latencies, errors, the busiest types and every daemon. */
#include <sys/param.h>

#include "console/tui/services/screen.h"

enum { LABEL_CELLS = 9, FIGURE_CELLS = 8, CHART_LINES = 9 };
enum { HISTORY_SECONDS = 120, LATE_SECONDS = 10 };

static source stats;

static style write_heartbeat(const json_t *row, const json_t *value, buffer *out) {
    int64_t age = json_integer_value(value);
    value_add_duration(out, (double)MAX(age, 0));

    if (!get_flag(row, "leased")) {
        buffer_add_text(out, ", gone");
        return STYLE_FAINT;
    }

    if (age > LATE_SECONDS) {
        buffer_add_text(out, ", late");
        return STYLE_BAD;
    }

    buffer_add_text(out, " ago");
    return STYLE_GOOD;
}

static style write_host(const json_t *row, const json_t *value, buffer *out) {
    value_add(out, value);
    if (get_flag(row, "self"))
        buffer_add_text(out, " (this one)");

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

static void add_latency(buffer *out, double microseconds) {
    if (microseconds <= 0)
        buffer_add_text(out, "-");
    else if (microseconds < 1000)
        buffer_printf(out, "%.0f us", microseconds);
    else if (microseconds < 1e5)
        buffer_printf(out, "%.1f ms", microseconds / 1000);
    else
        buffer_printf(out, "%.0f ms", microseconds / 1000);
}

/* The latest figure, and then the series. */
static void draw_chart(int y, int x, int width, const json_t *series,
                       void (*add_figure)(buffer *out, double figure), style look) {
    const json_t *latest = json_array_get(series, json_array_size(series) - 1);
    SCOPED_BUFFER figure = {0};
    add_figure(&figure, json_number_value(latest));
    draw_cell(y, x, FIGURE_CELLS, STYLE_STRONG, figure.data, true);

    if (source_is_stale(&stats))
        look = STYLE_FAINT;

    SCOPED_BUFFER line = {0};
    draw_add_sparkline(&line, series, width - FIGURE_CELLS - 2);
    draw_text(y, x + FIGURE_CELLS + 1, width, look, buffer_text(&line));
}

static const json_t *history_of(const char *name) {
    return json_object_get(json_object_get(stats.reply, "history"), name);
}

/* A heading and four lines, in two columns that are each `half` wide. */
static void draw_rates(area box, int half) {
    static const struct {
        const char *name, *counted;
    } lines[] = {{"id", "values"}, {"serial", "values"}, {"code", "values"}, {"store", "requests"}};

    int right = LABEL_CELLS + half;
    draw_cell(box.top, 0, box.width, STYLE_HEADING, "", false);
    draw_format(box.top, LABEL_CELLS + 2, half, STYLE_HEADING, "PER SECOND, LAST %d S",
                MIN(half - FIGURE_CELLS - 2, HISTORY_SECONDS));
    draw_text(box.top, right + 1, half, STYLE_HEADING, "MEAN LATENCY");

    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        const json_t *history = history_of(lines[i].name);
        const json_t *rates = json_object_get(history, lines[i].counted);
        const json_t *latencies = json_object_get(history, "latency_us");
        int y = box.top + 1 + (int)i;

        draw_text(y, 1, LABEL_CELLS, STYLE_PLAIN, lines[i].name);
        draw_chart(y, LABEL_CELLS, half, rates, value_add_amount, STYLE_GOOD);
        draw_chart(y, right, half, latencies, add_latency, STYLE_ACCENT);
    }
}

static void draw_troubles(int top, int width) {
    static const struct {
        const char *label, *name;
    } lines[] = {{"waiting", "waiting"}, {"lost races", "races"}, {"errors", "errors"}};

    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        int y = top + (int)i;

        /* The label comes last, since it may reach into the figure's cells. */
        draw_chart(y, LABEL_CELLS, width, history_of(lines[i].name), value_add_amount,
                   STYLE_WARNING);
        draw_text(y, 1, LABEL_CELLS + 2, STYLE_PLAIN, lines[i].label);
    }
}

static void draw_listeners(int y, int x, int width) {
    SCOPED_BUFFER text = {0};
    const char *listener;
    const json_t *count;

    json_object_foreach (json_object_get(stats.reply, "requests_by_listener"), listener, count) {
        buffer_printf(&text, "%s ", listener);
        value_add_amount(&text, json_number_value(count));
        buffer_add_text(&text, "  ");
    }

    draw_text(y, x, width, STYLE_PLAIN, buffer_text(&text));
}

static void draw_errors(area box) {
    const json_t *by_kind = json_object_get(stats.reply, "errors");
    if (json_object_size(by_kind) == 0) {
        draw_wrapped(box, STYLE_FAINT, "No errors so far.");
        return;
    }

    SCOPED_BUFFER text = {0};
    buffer_add_text(&text, "Errors so far: ");
    value_add(&text, by_kind);
    draw_wrapped(box, STYLE_WARNING, text.data);
}

static void draw_charts(area box) {
    int half = (box.width - LABEL_CELLS) / 2;
    draw_rates(box, half);

    int y = box.top + 5;
    int right = LABEL_CELLS + half + 1;
    draw_troubles(y, half);
    draw_listeners(y, right, half - 1);
    draw_errors((area){y + 1, right, 3, half - 1});
}

static void show_daemon(int key) {
    (void)key;
    popup_show_details(table_selected(&daemons));
}

static const binding keys[] = {
    {{KEY_RETURN}, "Enter", "Daemon", "show the selected daemon", show_daemon, false},
    END_OF_KEYS,
};

static void draw(area box) {
    source_follow(&stats, json_pack("{ss}", "op", "stats"));
    draw_charts(box);

    if (!busiest.arguments)
        table_retarget(&busiest, json_pack("{ss si}", "sort", "rate", "limit", 40));
    table_rewind(&busiest);

    int top = box.top + CHART_LINES;
    int height = box.height - CHART_LINES;
    int split = box.width * 2 / 5;
    table_draw(&busiest, (area){top, 0, height, split}, false);
    table_draw(&daemons, (area){top, split + 1, height, box.width - split - 1}, true);
}

const screen monitor_screen = {"Monitor", draw, {keys, &daemons}, NULL};
