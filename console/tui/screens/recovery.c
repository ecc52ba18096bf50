/* Recovery: where a restore or a failover stands, and the next step. */
#include "console/tui/screens/screen_list.h"

#include "console/tui/rules/any_form.h"
#include "console/tui/rules/serial_forms.h"

#include <string.h>

enum { STEP_LINES = 7, ID_SHOWN = 8, SILENT_S = 3 };

static source status;

/* In the order in which they are dealt with. */
static const struct {
    const char *alert;
    const char *step;
} steps[] = {
    {"store_unreachable", "Bring the database back, or let the dump finish loading."},
    {"several_writers", "Send every daemon to one and the same server."},
    {"daemon_awaited",
     "Start the daemons that are awaited. If one is gone for good, make sure that it is "
     "stopped: then press p for a margin to go by, and R to recover with it."},
    {"store_rewound", "Once the restore has finished, press R to recover."},
    {"numbers_missing", "Press F to enter the lost numbers from your own file, with their keys and "
                        "dates. It previews first. Void any that is on no "
                        "document: press 8, choose the tenant, and v. Or press R and switch on "
                        "'Accept missing': a retry may then get "
                        "a second number."},
    {"margin_in_force", "Raise the counters that were first used in the lost time. Then press R "
                        "and switch on 'Lift', which ends the "
                        "margin."},
};

static const json_t *find_alert(const char *name) {
    const json_t *alerts = json_object_get(status.reply, "alerts");
    for (size_t i = 0; i < json_array_size(alerts); i++) {
        if (text_equal(get_text(json_array_get(alerts, i), "name", ""), name))
            return json_array_get(alerts, i);
    }

    return NULL;
}

static style write_standing(const json_t *row, const json_t *value, buffer *out) {
    char id[ID_SHOWN + 1];
    text_copy(id, sizeof id, json_string_value(value));
    if (strstr(get_text(find_alert("daemon_awaited"), "message", ""), id)) {
        buffer_add_text(out, "AWAITED");
        return STYLE_BAD;
    }

    bool runs = get_flag(row, "leased") && get_number(row, "age_seconds", 0) <= SILENT_S;
    buffer_add_text(out, runs ? "running" : "not running");
    return runs ? STYLE_GOOD : STYLE_FAINT;
}

static const column daemon_columns[] = {
    {"NODE", 4, true, "node", NULL, NULL},
    {"HOST", -1, false, "host", NULL, NULL},
    {"STATE", 12, false, "id", write_standing, NULL},
    {"LAST SEEN (UTC)", 15, false, "heartbeat", column_time, NULL},
    {0},
};

static table daemons = {"daemons", "id", daemon_columns, "", .unfiltered = true};

static void show_preview(const json_t *request, const json_t *reply) {
    (void)request;
    SCOPED_BUFFER text = {0};
    buffer_printf(&text, "Found %s below what was reserved, and %s that cannot be asked.\n",
                  text_counted(get_number(reply, "counters", 0), "counter").text,
                  text_counted(get_number(reply, "daemons_unheard", 0), "daemon").text);

    if (json_object_get(reply, "suggested_margin"))
        buffer_printf(&text, "A margin is needed. Ten times the busiest counter's use is %jd.\n",
                      get_number(reply, "suggested_margin", 0));
    else
        buffer_add_text(&text, get_flag(reply, "needs_margin") ? "A margin is needed.\n"
                                                               : "No margin is needed.\n");

    const json_t *rows = json_object_get(reply, "rows");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        value_add(&text, json_object_get(row, "counter"));
        buffer_printf(&text, " goes from %jd to %jd\n", get_number(row, "was", 0),
                      get_number(row, "value", 0));
    }

    popup_show_text("What a recovery would do", text.data);
}

static void act(int key) {
    if (key == 'p')
        action_send(json_pack("{ss sb}", "op", "seed.recover", "dry_run", true), show_preview);
    else if (key == 'R')
        any_form_open(OP_SEED_RECOVER, json_object());
    else
        serial_form_open('R', json_pack("{sb}", "restore", true));
}

static const binding keys[] = {
    {{'p'}, "p", "Preview", "show what a recovery would do", act, true},
    {{'R'}, "R", "Recover", "put back what was lost, and issue again", act, true},
    {{'F'}, "F", "From a file", "enter lost gapless numbers from a CSV file", act, true},
    END_OF_KEYS,
};

static void draw_next_step(area box) {
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        const json_t *alert = find_alert(steps[i].alert);
        if (!alert)
            continue;

        SCOPED_BUFFER text = {0};
        buffer_add_text(&text, "Now: ");
        text_add_visible(&text, get_text(alert, "message", ""));
        buffer_printf(&text, ".\nNext: %s", steps[i].step);
        draw_wrapped(box, STYLE_WARNING, text.data);
        return;
    }

    if (status.reply)
        draw_wrapped(box, STYLE_GOOD,
                     "Nothing waits for a recovery.\nIf every daemon has lost its state dir, "
                     "pkseed cannot notice a restore. Then press R, and give a margin with 'All'.");
}

static void draw(area box) {
    source_follow(&status, json_pack("{ss}", "op", "status"));
    draw_next_step((area){box.top, 1, STEP_LINES, box.width - 2});
    table_draw(&daemons, (area){box.top + STEP_LINES, 0, box.height - STEP_LINES, box.width}, true);
}

const screen recovery_screen = {"Recovery", draw, {keys, &daemons}, NULL};
