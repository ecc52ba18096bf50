#include "console/tui/app.h"

#include "common/base/clock.h"
#include "console/commands/command.h"
#include "console/tui/frame.h"
#include "console/tui/services/terminal.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

enum { MIN_COLUMNS = 80, MIN_LINES = 24, NOTICE_MS = 15000, TEXT_WIDTH = 72, FRAME_MS = 500 };

/* There is one terminal, and so one of these. */
static struct {
    pkseed_client *client;
    bool readonly, quitting;
    int current;
    source status, action;
    void (*done)(const json_t *request, const json_t *reply);
    form *dialog, *sender; /* the one shown, and the one whose request is under way */
    buffer title, text;    /* of the message shown */
    int text_scroll;
    char notice[MESSAGE_SIZE];
    style notice_look;
    int64_t notice_ms;
} app;

void app_notify(style look, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(app.notice, sizeof app.notice, format, arguments);
    va_end(arguments);
    app.notice_look = look;
    app.notice_ms = steady_ms();
}

void app_show_text(const char *title, const char *text) {
    buffer_cut(&app.title, 0);
    buffer_cut(&app.text, 0);
    buffer_add_text(&app.title, title);
    buffer_add_text(&app.text, text);
    app.text_scroll = 0;
}

void app_show_fields(const char *title, const json_t *object) {
    SCOPED_BUFFER text = {0};
    const char *name;
    const json_t *value;

    json_object_foreach ((json_t *)object, name, value) {
        if (text_equal(name, "ok") || text_equal(name, "rows") || text_equal(name, "more"))
            continue;
        buffer_printf(&text, "%-16s ", name);
        value_add(&text, value);
        buffer_add_text(&text, "\n");
    }
    app_show_text(title, buffer_text(&text));
}

void app_show_reply(const json_t *request, const json_t *reply) {
    app_show_fields(get_text(request, "op", ""), reply);
}

static view current_view(void) {
    const screen *shown = screens[app.current];
    return shown->current ? shown->current() : shown->only;
}

static table *focused_table(void) {
    return current_view().rows;
}

void app_show_details(int key) {
    (void)key;
    if (table_selected(focused_table()))
        app_show_fields("Details", table_selected(focused_table()));
}

void app_open_form(form *dialog) {
    app.dialog = dialog;
    dialog->confirming = false;
    dialog->refusal.status = PKSEED_OK;
}

void app_send(json_t *request, void (*done)(const json_t *request, const json_t *reply)) {
    if (!source_send(&app.action, request)) {
        app_notify(STYLE_WARNING, "Not sent: the last request is still waiting for the daemon.");
        return;
    }

    app.done = done;
    app.sender = app.dialog;
    if (app.sender)
        app.sender->waiting = true;
    app_notify(STYLE_FAINT, "Waiting for the daemon...");
}

static void collect_action(void) {
    if (!source_collect(&app.action))
        return;

    const fault *problem = &app.action.problem;
    const char *op = get_text(app.action.asked, "op", "");
    if (problem->status == PKSEED_NO_REPLY)
        app_notify(STYLE_BAD, "%s: outcome unknown. It is not sent again: look before you retry.",
                   op);
    else if (problem->status)
        app_notify(STYLE_BAD, "%s: %s", pkseed_status_name(problem->status), problem->message);
    else
        app_notify(STYLE_GOOD, "%s: done.", op);

    const json_t *warnings = problem->status ? NULL : json_object_get(app.action.reply, "warnings");
    if (warnings)
        app_show_text("Done, with a warning", json_string_value(json_array_get(warnings, 0)));

    if (app.sender) {
        app.sender->waiting = false;
        fault_set(&app.sender->refusal, problem->status, "%s", app.notice);
        /* After an unknown outcome the form closes too, so that one more Enter does not repeat it.
         */
        if (app.dialog == app.sender && (!problem->status || problem->status == PKSEED_NO_REPLY))
            app.dialog = NULL;
    }
    if (!problem->status && app.done)
        app.done(app.action.asked, app.action.reply);
    sources_hurry();
}

static void run_command(json_t *TAKEN words) {
    char *argv[16] = {"pkseed"};
    invocation call;
    fault why;
    int argc = 1;
    for (size_t i = 0; i < json_array_size(words) && i + 2 < COUNT_OF(argv); i++)
        argv[argc++] = (char *)json_string_value(json_array_get(words, i));

    terminal_close();
    if (invocation_parse(&call, argc, argv, &why)) {
        call.client = must_have(client_copy(app.client));
        command_run(&call);
    } else {
        command_usage_error(&call, &why);
    }

    invocation_free(&call);
    json_decref(words);
    fputs("Press Enter to go back to the console.", stdout);
    fflush(stdout);
    for (int typed = 0; typed != '\n' && typed != EOF;)
        typed = getchar();
    sources_hurry();
}

void app_run_on_file(const char *command, const json_t *fields) {
    json_t *words = json_pack("[s]", command);
    const char *name;
    const json_t *value;
    json_object_foreach ((json_t *)fields, name, value) {
        if (!text_equal(name, "op") && !text_equal(name, "type") && !text_equal(name, "file"))
            json_array_append_new(words,
                                  json_sprintf("--%s=%s", name,
                                               json_is_string(value) ? json_string_value(value)
                                               : json_is_true(value) ? "yes"
                                                                     : "no"));
    }

    json_auto_t *operands =
        json_pack("[ssO*]", "--", get_text(fields, "type", ""), json_object_get(fields, "file"));
    json_array_extend(words, operands);
    run_command(words);
}

static void on_table_key(int key) {
    table *rows = focused_table();
    if (key == '/' && !rows->unfiltered)
        rows->filtering = true;
    else if (key == 's')
        table_cycle_sort(rows);
    else if (key == 'r' && !rows->unfiltered)
        table_reverse(rows);
    else if (key == KEY_ESCAPE)
        table_clear_filter(rows);
    else if (key != '/' && key != 'r')
        table_move(rows, key);
}

static void on_global_key(int key);

// clang-format off
static const binding table_keys[] = {
    {{'/'}, "/", "Filter", "filter as you type; Enter keeps it, Esc clears it", on_table_key, false},
    {{'s'}, "s", "Sort", "sort by the next column that can be", on_table_key, false},
    {{'r'}, "r", "Reverse", "reverse the order", on_table_key, false},
    {{KEY_ESCAPE}, "Esc", NULL, NULL, on_table_key, false},
    /* A table with no filter or order starts here. */
    {{'j', SPECIAL(KEY_DOWN)}, "j k", NULL, "move down and up, as the arrows do", on_table_key, false},
    {{'k', SPECIAL(KEY_UP)}, "k", NULL, NULL, on_table_key, false},
    {{SPECIAL(KEY_NPAGE), SPECIAL(KEY_PPAGE)}, "PgDn PgUp", NULL, "move by a page", on_table_key, false},
    {{SPECIAL(KEY_HOME), SPECIAL(KEY_END)}, "Home End", NULL, "go to the first row, or the last one fetched", on_table_key, false},
    {{0}, NULL, NULL, NULL, NULL, false},
};
enum { FIRST_MOVEMENT_KEY = 4 };

static const binding global_keys[] = {
    {{0}, "1-6", NULL, "go to a screen", NULL, false},
    {{'!'}, "!", NULL, "show every alert, with its fix", on_global_key, false},
    {{'?'}, "?", "Help", "show this help", on_global_key, false},
    {{'q'}, "q", "Quit", "quit", on_global_key, false},
    {{0}, NULL, NULL, NULL, NULL, false},
};
// clang-format on

static void list_bindings(const binding *lists[BINDING_LISTS]) {
    const table *rows = focused_table();
    lists[0] = current_view().keys;
    lists[1] = !rows ? NULL : table_keys + (rows->unfiltered ? FIRST_MOVEMENT_KEY : 0);
    lists[2] = global_keys;
}

static void on_global_key(int key) {
    SCOPED_BUFFER text = {0};
    const binding *lists[BINDING_LISTS];
    list_bindings(lists);
    app.quitting = key == 'q';
    if (key == '?')
        frame_add_help(&text, lists);
    else
        frame_add_alerts(&text, &app.status);
    app_show_text(key == '?' ? "Keys" : "Alerts", text.data);
}

static void on_form_key(int key) {
    form *dialog = app.dialog;
    form_outcome outcome = form_key(dialog, key);
    SCOPED_BUFFER preview = {0};
    fault why;
    json_auto_t *request = outcome == FORM_SUBMITTED ? form_request(dialog, &preview, &why) : NULL;

    if (outcome == FORM_CANCELLED || (request && dialog->submit))
        app.dialog = NULL;
    if (request && dialog->submit)
        dialog->submit(request);
    else if (request)
        app_send(json_incref(request), dialog->done);
}

static void on_text_key(int key) {
    if (key == 'j' || key == SPECIAL(KEY_DOWN))
        app.text_scroll++;
    else if (key == 'k' || key == SPECIAL(KEY_UP))
        app.text_scroll--;
    else
        buffer_cut(&app.title, 0);
}

static void on_bound_key(int key) {
    const binding *lists[BINDING_LISTS];
    list_bindings(lists);
    for (int list = 0; list < BINDING_LISTS; list++)
        for (const binding *each = lists[list]; each && each->shown; each++) {
            if (key == 0 || (each->keys[0] != key && each->keys[1] != key))
                continue;
            if (each->writes && app.readonly)
                app_notify(STYLE_WARNING,
                           "The console is read-only: it issues and changes nothing.");
            else
                each->act(key);
            return;
        }
}

static void go_to_screen(int index) {
    app.current = index;
    if (!app.action.asking)
        app.notice[0] = '\0';
}

static void on_key(int key) {
    table *rows = focused_table();
    if (key == SPECIAL(KEY_RESIZE) || key == CONTROL('l'))
        clearok(curscr, TRUE);
    else if (COLS < MIN_COLUMNS || LINES < MIN_LINES)
        app.quitting = key == 'q';
    else if (app.title.length > 0)
        on_text_key(key);
    else if (app.dialog)
        on_form_key(key);
    else if (rows && rows->filtering)
        table_filter_key(rows, key);
    else if (key >= '1' && key < '1' + SCREENS)
        go_to_screen(key - '1');
    else
        on_bound_key(key);
}

static void draw_message(void) {
    int lines = draw_wrapped((area){.width = TEXT_WIDTH}, STYLE_PLAIN, app.text.data);
    area box = draw_dialog(lines, TEXT_WIDTH, app.title.data);
    app.text_scroll = MAX(MIN(app.text_scroll, lines - box.height), 0);
    draw_wrapped_from(box, STYLE_PLAIN, app.text.data, app.text_scroll);
    draw_cell(LINES - 1, 0, COLS, STYLE_BAR,
              lines > box.height ? " j k Scroll   Esc Close" : " Esc Close", false);
}

static void draw(void) {
    const binding *lists[BINDING_LISTS];
    if (COLS < MIN_COLUMNS || LINES < MIN_LINES) {
        draw_wrapped((area){0, 0, LINES, COLS}, STYLE_WARNING,
                     "The window is too small: pkseed needs 80x24. Enlarge it, or press q.");
        return;
    }

    source_follow(&app.status, json_pack("{ss}", "op", "status"));
    frame_draw_header(&app.status, client_endpoint(app.client), app.current, app.readonly);
    screens[app.current]->draw((area){HEADER_LINES, 0, LINES - HEADER_LINES - 2, COLS});
    if (steady_ms() - app.notice_ms < NOTICE_MS || app.notice_look == STYLE_BAD)
        draw_text(LINES - 2, 1, COLS - 1, app.notice_look, app.notice);

    list_bindings(lists);
    frame_draw_keys(lists, app.readonly);
    if (app.dialog) {
        form_draw(app.dialog);
        draw_cell(LINES - 1, 0, COLS, STYLE_BAR,
                  app.dialog->confirming
                      ? " Tab Choose   Enter Accept   Esc Cancel"
                      : " Enter Send   Tab Next field   Ctrl-U Clear   Esc Cancel",
                  false);
    }

    if (app.title.length > 0)
        draw_message();
}

int app_run(pkseed_client *client, bool readonly) {
    app.client = client;
    app.readonly = readonly;
    if (!terminal_open()) {
        complain("the console needs a terminal; see 'pkseed --help' for commands");
        return EXIT_USAGE;
    }

    int news = sources_prepare(client);
    while (!app.quitting) {
        collect_action();
        draw_begin_frame();
        draw();
        draw_end_frame();
        int key = terminal_wait(news, FRAME_MS);
        if (key == TERMINAL_GONE)
            break;
        if (key != TERMINAL_NO_KEY)
            on_key(key);
    }

    terminal_close();
    if (app.action.asking)
        complain("a request was still under way: its outcome is unknown");
    return EXIT_DONE;
}
