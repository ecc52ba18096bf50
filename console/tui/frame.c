#include "console/tui/frame.h"

#include "common/base/clock.h"

#include <string.h>

const screen *const screens[SCREENS] = {&issue_screen, &seeds_screen,   &segments_screen,
                                        &rules_screen, &monitor_screen, &log_screen};

static void draw_tabs(int current, bool readonly) {
    draw_cell(0, 0, COLS, STYLE_BAR, readonly ? "read-only " : "", true);
    int x = draw_text(0, 0, COLS, STYLE_BAR, " pkseed ");
    for (int i = 0; i < SCREENS; i++)
        x += draw_format(0, x, COLS - x, i == current ? STYLE_SELECTED : STYLE_BAR,
                         i == current ? "[%d %s]" : " %d %s ", i + 1, screens[i]->title);
}

/* The end of a path says more than its start. */
static int draw_tail(int y, int x, int width, const char *text) {
    bool cut = draw_cells(text) > width;
    while (*text && cut && (draw_cells(text) > width - 2 || (*text & 0xc0) == 0x80))
        text++;
    return draw_format(y, x, width, STYLE_FAINT, "%s%s", cut ? ".." : "", text);
}

static void draw_summary(const source *status, const char *endpoint) {
    const json_t *reply = status->reply;
    const char *health =
        source_is_stale(status) ? "unknown" : get_text(reply, "store_health", "unknown");
    SCOPED_BUFFER node = {0};
    SCOPED_BUFFER rate = {0};

    value_add(&node, json_object_get(reply, "node"));
    value_add_amount(&rate, json_number_value(json_object_get(reply, "rate")));
    int x = draw_format(1, 0, COLS, STYLE_STRONG, " node %s  %s/s  store ", node.data,
                        source_is_stale(status) ? "-" : rate.data);
    x += draw_text(1, x, COLS - x, text_equal(health, "ok") ? STYLE_GOOD : STYLE_BAD, health) + 1;

    int share = MAX((COLS - x - 4) / 2, COLS - x - 4 - draw_cells(endpoint));
    x += draw_tail(1, x, share, get_text(reply, "store", ""));
    x += draw_text(1, x, COLS - x, STYLE_STRONG, " at ");
    draw_tail(1, x, COLS - x, endpoint);
}

static void draw_trouble(style look, const char *what, const char *fix) {
    draw_cell(2, 0, COLS, look, what, false);
    draw_text(3, 1, COLS - 1, STYLE_STRONG, fix);
}

static void draw_worst_alert(const source *status) {
    const json_t *alerts = json_object_get(status->reply, "alerts"),
                 *worst = json_array_get(alerts, 0);
    SCOPED_BUFFER line = {0};
    if (source_is_stale(status)) {
        bool refused = status->problem.status && status->problem.status < PKSEED_UNREACHABLE;
        buffer_printf(&line, " NO DAEMON: %s",
                      refused ? status->problem.message : "it does not answer");
        if (status->reply)
            buffer_printf(&line, ", last heard %jd s ago", (steady_ms() - status->reply_ms) / 1000);
        draw_trouble(STYLE_ALARM, line.data,
                     "Start pkseedd or check --endpoint. The console reconnects by itself.");
    } else if (worst) {
        bool critical = text_equal(get_text(worst, "severity", ""), "critical");
        buffer_printf(&line, " %s", critical ? "CRITICAL" : "WARNING");
        if (json_array_size(alerts) > 1)
            buffer_printf(&line, " (1 of %zu, ! for all)", json_array_size(alerts));
        buffer_printf(&line, ": %s", get_text(worst, "message", ""));
        draw_trouble(critical ? STYLE_ALARM : STYLE_WARNING, line.data, get_text(worst, "fix", ""));
    } else {
        draw_text(2, 1, COLS, status->reply ? STYLE_GOOD : STYLE_FAINT,
                  status->reply ? "No alerts" : "Connecting...");
    }
}

void frame_draw_header(const source *status, const char *endpoint, int current, bool readonly) {
    draw_tabs(current, readonly);
    draw_summary(status, endpoint);
    draw_worst_alert(status);
}

static int key_cells(const binding *key, bool readonly) {
    return key->label && !(readonly && key->writes)
               ? (int)(strlen(key->shown) + strlen(key->label)) + 3
               : 0;
}

/* The last list, with help and quit, always has room. */
void frame_draw_keys(const binding *const lists[BINDING_LISTS], bool readonly) {
    int x = 0, kept = 0;
    for (const binding *key = lists[BINDING_LISTS - 1]; key->shown; key++)
        kept += key_cells(key, readonly);
    draw_cell(LINES - 1, 0, COLS, STYLE_BAR, "", false);

    for (int list = 0; list < BINDING_LISTS; list++)
        for (const binding *key = lists[list]; key && key->shown; key++) {
            int cells = key_cells(key, readonly);
            if (cells == 0 || x + cells > COLS - (list < BINDING_LISTS - 1 ? kept : 0))
                continue;
            x += draw_format(LINES - 1, x, COLS - x, STYLE_STRONG, " %s ", key->shown);
            x += draw_format(LINES - 1, x, COLS - x, STYLE_BAR, "%s ", key->label);
        }
}

void frame_add_help(buffer *out, const binding *const lists[BINDING_LISTS]) {
    for (int list = 0; list < BINDING_LISTS; list++)
        for (const binding *key = lists[list]; key && key->shown; key++)
            if (key->help)
                buffer_printf(out, "%-11s %s\n", key->shown, key->help);
}

void frame_add_alerts(buffer *out, const source *status) {
    const json_t *alerts = json_object_get(status->reply, "alerts"), *alert;
    size_t index;
    buffer_add_text(out, json_array_size(alerts) ? "" : "No alerts.");

    json_array_foreach (alerts, index, alert) {
        buffer_printf(out, "%s%s (%s): ", index ? "\n" : "", get_text(alert, "name", ""),
                      get_text(alert, "severity", ""));
        text_add_visible(out, get_text(alert, "message", ""));
        buffer_printf(out, "\n%s\n", get_text(alert, "fix", ""));
    }
}
