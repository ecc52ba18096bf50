#include "console/tui/frame.h"

#include <string.h>

#include "common/base/clock.h"
#include "console/tui/screens/screen_list.h"

enum { TABS_LINE, SUMMARY_LINE, ALERT_LINE, FIX_LINE };

static int tab_ends[SCREENS]; /* as they were last drawn */
static int first_short;

/* Where not all have room, those at the end show only their number, unless one of them is open. */
static int first_short_tab(int current, int room) {
    int cells = 0;
    for (int i = 0; i < SCREENS; i++)
        cells += (int)strlen(screens[i]->title) + (int)strlen(" 1  ");

    int first = SCREENS;
    while (cells > room && first > 0) {
        first--;
        if (first != current)
            cells -= (int)strlen(screens[first]->title) + 1;
    }

    return first;
}

static void draw_tabs(int current, bool readonly) {
    const char *mode = readonly ? "read-only " : "";
    draw_cell(TABS_LINE, 0, COLS, STYLE_BAR, mode, true);
    int x = draw_text(TABS_LINE, 0, COLS, STYLE_BAR, " pkseed ");
    first_short = first_short_tab(current, COLS - x - (int)strlen(mode));

    for (int i = 0; i < SCREENS; i++) {
        const char *title = screens[i]->title;
        int key = (i + 1) % SCREENS;

        if (i == current)
            x += draw_format(TABS_LINE, x, COLS - x, STYLE_SELECTED, "[%d %s]", key, title);
        else if (i < first_short)
            x += draw_format(TABS_LINE, x, COLS - x, STYLE_BAR, " %d %s ", key, title);
        else
            x += draw_format(TABS_LINE, x, COLS - x, STYLE_BAR, " %d ", key);
        tab_ends[i] = x;
    }
}

int frame_tab_at(int y, int x) {
    for (int i = 0; y == TABS_LINE && i < SCREENS; i++) {
        if (x < tab_ends[i])
            return i;
    }

    return -1;
}

static bool is_inside_character(char byte) {
    return (byte & 0xc0) == 0x80;
}

/* The end of a path says more than its start, so it is the start that is cut. */
static int draw_path(int x, int width, const char *path) {
    if (draw_cells(path) <= width)
        return draw_text(SUMMARY_LINE, x, width, STYLE_FAINT, path);

    while (*path && (draw_cells(path) > width - 2 || is_inside_character(*path)))
        path++;

    return draw_format(SUMMARY_LINE, x, width, STYLE_FAINT, "..%s", path);
}

static void draw_summary(const source *status, const char *endpoint) {
    const json_t *reply = status->reply;

    SCOPED_BUFFER node = {0};
    value_add(&node, json_object_get(reply, "node"));

    SCOPED_BUFFER rate = {0};
    const char *health = "unknown";
    if (source_is_stale(status)) {
        buffer_add_text(&rate, "-");
    } else {
        value_add_amount(&rate, json_number_value(json_object_get(reply, "rate")));
        health = get_text(reply, "store_health", "unknown");
    }

    style health_look = text_equal(health, "ok") ? STYLE_GOOD : STYLE_BAD;
    int x = draw_format(SUMMARY_LINE, 0, COLS, STYLE_STRONG, " node %s  %s/s  store ", node.data,
                        rate.data);
    x += draw_text(SUMMARY_LINE, x, COLS - x, health_look, health) + 1;

    /* The store gets half of the room, or all that the endpoint leaves. */
    int room = COLS - x - (int)strlen(" at ");
    int store_width = MAX(room / 2, room - draw_cells(endpoint));

    x += draw_path(x, store_width, get_text(reply, "store", ""));
    x += draw_text(SUMMARY_LINE, x, COLS - x, STYLE_STRONG, " at ");
    draw_path(x, COLS - x, endpoint);
}

static void draw_trouble(style look, const char *what, const char *fix) {
    draw_cell(ALERT_LINE, 0, COLS, look, what, false);
    draw_text(FIX_LINE, 1, COLS - 1, STYLE_STRONG, fix);
}

static void draw_no_daemon(const source *status) {
    const fault *problem = &status->problem;
    const char *reason = "it does not answer";
    if (problem->status != PKSEED_OK && problem->status < PKSEED_UNREACHABLE)
        reason = problem->message;

    SCOPED_BUFFER line = {0};
    buffer_printf(&line, " NO DAEMON: %s", reason);
    if (status->reply)
        buffer_printf(&line, ", last heard %jd s ago", (steady_ms() - status->reply_ms) / 1000);

    draw_trouble(STYLE_ALARM, line.data,
                 "Start pkseedd or check --endpoint. The console reconnects by itself.");
}

static void draw_worst_alert(const json_t *alerts) {
    const json_t *worst = json_array_get(alerts, 0);
    const char *severity = "WARNING";
    style look = STYLE_WARNING;
    if (text_equal(get_text(worst, "severity", ""), "critical")) {
        severity = "CRITICAL";
        look = STYLE_ALARM;
    }

    SCOPED_BUFFER line = {0};
    buffer_printf(&line, " %s", severity);
    if (json_array_size(alerts) > 1)
        buffer_printf(&line, " (1 of %zu, ! for all)", json_array_size(alerts));
    buffer_printf(&line, ": %s", get_text(worst, "message", ""));

    /* The whole of this fix is too long for a line. */
    const char *fix = get_text(worst, "fix", "");
    if (text_equal(get_text(worst, "name", ""), "store_unreachable"))
        fix = "Served: IDs, cached. Refused: strict, gapless, codes. Bring the database back.";

    draw_trouble(look, line.data, fix);
}

/* The line is free, so it names the tabs that had no room for a name. */
static void draw_no_alerts(int current) {
    SCOPED_BUFFER names = {0};
    for (int i = first_short; i < SCREENS; i++) {
        if (i != current)
            buffer_printf(&names, " %d %s ", (i + 1) % SCREENS, screens[i]->title);
    }

    draw_cell(ALERT_LINE, 0, COLS, STYLE_FAINT, buffer_text(&names), true);
    draw_text(ALERT_LINE, 1, COLS, STYLE_GOOD, "No alerts");
}

void frame_draw_header(const source *status, const char *endpoint, int current, bool readonly) {
    draw_tabs(current, readonly);
    draw_summary(status, endpoint);

    const json_t *alerts = json_object_get(status->reply, "alerts");
    if (source_is_stale(status))
        draw_no_daemon(status);
    else if (json_array_size(alerts) > 0)
        draw_worst_alert(alerts);
    else if (status->reply)
        draw_no_alerts(current);
    else
        draw_text(ALERT_LINE, 1, COLS, STYLE_FAINT, "Connecting...");
}

/* 0 if it has no place in the bar. */
static int key_cells(const binding *key, bool readonly) {
    if (!key->label || (readonly && key->writes))
        return 0;

    return (int)(strlen(key->shown) + strlen(key->label)) + 3;
}

/* Draws those that fit between `x` and `end`, and returns where the last one ends. */
static int draw_key_list(const binding *list, int x, int end, bool readonly) {
    for (const binding *key = list; key->shown; key++) {
        int cells = key_cells(key, readonly);
        if (cells == 0 || x + cells > end)
            continue;

        x += draw_format(LINES - 1, x, COLS - x, STYLE_STRONG, " %s ", key->shown);
        x += draw_format(LINES - 1, x, COLS - x, STYLE_BAR, "%s ", key->label);
    }

    return x;
}

void frame_draw_keys(const binding_lists *bindings, bool readonly) {
    /* Help and Quit always have room. */
    int kept = 0;
    for (const binding *key = bindings->lists[KEYS_GLOBAL]; key->shown; key++)
        kept += key_cells(key, readonly);

    draw_key_bar("");

    int x = draw_key_list(bindings->lists[KEYS_OF_SCREEN], 0, COLS - kept, readonly);
    x = draw_key_list(bindings->lists[KEYS_OF_TABLE], x, COLS - kept, readonly);
    draw_key_list(bindings->lists[KEYS_GLOBAL], x, COLS, readonly);
}

void frame_add_help(buffer *out, const binding_lists *bindings) {
    for (int list = 0; list < BINDING_LISTS; list++)
        for (const binding *key = bindings->lists[list]; key->shown; key++)
            if (key->help)
                buffer_printf(out, "%-11s %s\n", key->shown, key->help);

    buffer_add_text(out, "\n");
    for (int i = 0; i < SCREENS; i++)
        buffer_printf(out, "%d %s  ", (i + 1) % SCREENS, screens[i]->title);
}

void frame_add_alerts(buffer *out, const source *status) {
    const json_t *alerts = json_object_get(status->reply, "alerts");
    if (json_array_size(alerts) == 0)
        buffer_add_text(out, "No alerts.");

    for (size_t i = 0; i < json_array_size(alerts); i++) {
        const json_t *alert = json_array_get(alerts, i);
        if (i > 0)
            buffer_add_text(out, "\n");

        buffer_printf(out, "%s (%s): ", get_text(alert, "name", ""),
                      get_text(alert, "severity", ""));
        text_add_visible(out, get_text(alert, "message", ""));
        buffer_printf(out, "\n%s\n", get_text(alert, "fix", ""));
    }
}
