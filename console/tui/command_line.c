#include "console/tui/command_line.h"

#include "console/cli/command_table.h"
#include "console/cli/guide.h"
#include "console/tui/rules/any_form.h"
#include "console/tui/rules/rules.h"
#include "console/tui/rules/serial_forms.h"
#include "console/tui/screens/screen_list.h"
#include "console/tui/services/subcommand.h"

#include <glib.h>
#include <string.h>

enum { HISTORY_KEPT = 100 };

static const struct {
    const char *name;
    const screen *screen;
} places[] = {
    {"find", &find_screen},         {"scopes", &tenants_screen},
    {"tenants", &tenants_screen},   {"month-end", &month_end_screen},
    {"recovery", &recovery_screen}, {"issue", &issue_screen},
    {"seeds", &seeds_screen},       {"segments", &segments_screen},
    {"rules", &rules_screen},       {"serials", &rules_screen},
    {"layouts", &rules_screen},     {"monitor", &monitor_screen},
    {"log", &log_screen},
};

static struct {
    bool is_open;
    bool readonly;
    input line;
    json_t *fields;
    json_t *history;
    size_t recalled; /* how far back in that */
    json_t *choices; /* that Tab goes through; NULL until it is pressed */
    size_t chosen;
} prompt;

void command_line_open(json_t *fields, bool readonly) {
    json_decref(prompt.fields);
    prompt.fields = fields;
    prompt.readonly = readonly;
    prompt.is_open = true;
    prompt.recalled = 0;
    input_set(&prompt.line, "");
}

bool command_line_is_open(void) {
    return prompt.is_open;
}

static void offer(json_t *names, const char *name, const char *start) {
    for (size_t i = 0; i < json_array_size(names); i++) {
        if (text_equal(json_string_value(json_array_get(names, i)), name))
            return;
    }

    if (text_starts(name, start))
        json_array_append_new(names, json_string(name));
}

static json_t *names_beginning(const char *start) {
    json_t *names = json_array();
    for (size_t i = 0; i < COUNT_OF(places); i++)
        offer(names, places[i].name, start);
    offer(names, "quit", start);

    for (const guide_entry *each = guide; each->name; each++) {
        if (each->example)
            offer(names, each->name, start);
    }

    return names;
}

static void complete(void) {
    if (prompt.choices) {
        prompt.chosen++;
    } else {
        prompt.choices = names_beginning(prompt.line.text);
        prompt.chosen = 0;
    }

    size_t count = json_array_size(prompt.choices);
    if (count > 0)
        input_set(&prompt.line,
                  json_string_value(json_array_get(prompt.choices, prompt.chosen % count)));
}

static void recall(int step) {
    int count = (int)json_array_size(prompt.history);
    prompt.recalled = (size_t)clamp((int)prompt.recalled + step, 0, count);

    const json_t *earlier = json_array_get(prompt.history, (size_t)count - prompt.recalled);
    input_set(&prompt.line, earlier ? json_string_value(earlier) : "");
}

static void remember(const char *line) {
    if (!prompt.history)
        prompt.history = json_array();

    json_array_append_new(prompt.history, json_string(line));
    if (json_array_size(prompt.history) > HISTORY_KEPT)
        json_array_remove(prompt.history, 0);
}

static operation_id operation_of_command(const char *name) {
    operation_id op = 0;
    while (op < OP_COUNT && !text_equal(operations[op].command, name))
        op++;

    return op;
}

static const screen *go_to_place(const char *name, const char *rest) {
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        const screen *place = places[i].screen;
        if (!text_equal(places[i].name, name))
            continue;

        if (place == &find_screen)
            find_start(rest);
        else if (place == &tenants_screen)
            tenants_show_list(rest);
        else if (place == &rules_screen)
            rules_show_list(operation_of_command(name));
        return place;
    }

    return NULL;
}

static bool only_looks(const operation *op) {
    return op->rights & RIGHT_READ || op->traits & TRAIT_LOOKS;
}

/* With arguments, or if it works on files, it runs as it would from a shell. */
static void run_action(const char *name, const char *rest) {
    operation_id op = operation_of_command(name);
    bool has_form = op < OP_COUNT && (!command_find(name) || serial_form_of(op));
    if (*rest || !has_form) {
        g_autofree char *line = g_strconcat(name, " ", rest, NULL);
        if (!subcommand_run_line(line))
            notice_show(STYLE_WARNING, "A quotation mark is not closed.");
    } else if (prompt.readonly && !only_looks(&operations[op])) {
        notice_show(STYLE_WARNING, READ_ONLY_NOTICE);
    } else {
        json_object_del(prompt.fields, "last");
        any_form_open(op, json_copy(prompt.fields));
    }
}

/* The name that is typed in full, or else the only one that begins so. */
static const char *choose_name(const json_t *names, const char *typed) {
    for (size_t i = 0; i < json_array_size(names); i++) {
        if (text_equal(json_string_value(json_array_get(names, i)), typed))
            return typed;
    }

    return json_array_size(names) == 1 ? json_string_value(json_array_get(names, 0)) : NULL;
}

static command_outcome run(void) {
    g_autofree char *line = g_strstrip(g_strdup(prompt.line.text));
    if (!*line)
        return (command_outcome){0};
    remember(line);

    g_autofree char *typed = g_strndup(line, strcspn(line, " "));
    const char *rest = g_strchug(line + strlen(typed));
    json_auto_t *names = names_beginning(typed);
    const char *name = choose_name(names, typed);
    if (!name) {
        notice_show(STYLE_WARNING, "%s command begins with '%s'. Tab completes a name.",
                    json_array_size(names) == 0 ? "No" : "More than one", typed);
        return (command_outcome){0};
    }

    command_outcome outcome = {go_to_place(name, rest), text_equal(name, "quit")};
    if (!outcome.go_to && !outcome.quits)
        run_action(name, rest);
    return outcome;
}

command_outcome command_line_key(int key) {
    if (key != KEY_TAB)
        g_clear_pointer(&prompt.choices, json_decref);
    if (key == KEY_RETURN || key == KEY_ESCAPE)
        prompt.is_open = false;

    if (key == KEY_RETURN)
        return run();

    if (key == KEY_TAB)
        complete();
    else if (key == SPECIAL(KEY_UP))
        recall(1);
    else if (key == SPECIAL(KEY_DOWN))
        recall(-1);
    else
        input_key(&prompt.line, key);

    return (command_outcome){0};
}

void command_line_draw(void) {
    json_auto_t *names =
        prompt.choices ? json_incref(prompt.choices) : names_beginning(prompt.line.text);
    SCOPED_BUFFER hint = {0};
    for (size_t i = 0; i < json_array_size(names); i++)
        buffer_printf(&hint, " %s ", json_string_value(json_array_get(names, i)));
    draw_cell(LINES - 2, 0, COLS, STYLE_FAINT, buffer_text(&hint), false);

    draw_key_bar(":");
    draw_place_cursor(LINES - 1, input_draw(&prompt.line, LINES - 1, 1, COLS - 2, STYLE_BAR));
}
