#include "console/tui/app.h"

#include "console/base/print.h"
#include "console/tui/frame.h"
#include "console/tui/screens/screen_list.h"
#include "console/tui/services/subcommand.h"
#include "console/tui/services/terminal.h"

enum { MIN_COLUMNS = 80, MIN_LINES = 24, FRAME_MS = 500 };

/* There is one terminal, and so one of these. */
static struct {
    pkseed_client *client;
    bool readonly, quitting;
    int current; /* screen */
    source status;
} app;

static view current_view(void) {
    const screen *shown = screens[app.current];
    if (shown->current)
        return shown->current();

    return shown->only;
}

static void on_table_key(int key) {
    table *rows = current_view().rows;

    switch (key) {
    case '/':
        rows->filtering = true;
        break;
    case 's':
        table_cycle_sort(rows);
        break;
    case 'r':
        table_reverse(rows);
        break;
    case KEY_ESCAPE:
        table_clear_filter(rows);
        break;
    default:
        table_move(rows, key);
    }
}

static binding_lists current_bindings(void);

static void show_help(int key) {
    (void)key;
    binding_lists bindings = current_bindings();

    SCOPED_BUFFER text = {0};
    frame_add_help(&text, &bindings);
    popup_show_text("Keys", text.data);
}

static void show_alerts(int key) {
    (void)key;

    SCOPED_BUFFER text = {0};
    frame_add_alerts(&text, &app.status);
    popup_show_text("Alerts", text.data);
}

static void quit(int key) {
    (void)key;
    app.quitting = true;
}

// clang-format off
static const binding table_keys[] = {
    {{'/'}, "/", "Filter", "filter as you type; Enter keeps it, Esc clears it", on_table_key, false},
    {{'s'}, "s", "Sort", "sort by the next column that can be", on_table_key, false},
    {{'r'}, "r", "Reverse", "reverse the order", on_table_key, false},
    {{KEY_ESCAPE}, "Esc", NULL, NULL, on_table_key, false},
    /* A table with no filter or order starts here. */
    LIST_KEYS(on_table_key),
    {{SPECIAL(KEY_HOME), SPECIAL(KEY_END)}, "Home End", NULL, "go to the first row, or the last one fetched", on_table_key, false},
    END_OF_KEYS,
};
enum { FIRST_MOVEMENT_KEY = 4 };

static const binding global_keys[] = {
    {{0}, "1-6", NULL, "go to a screen", NULL, false},
    {{'!'}, "!", NULL, "show every alert, with its fix", show_alerts, false},
    {{'?'}, "?", "Help", "show this help", show_help, false},
    {{'q'}, "q", "Quit", "quit", quit, false},
    END_OF_KEYS,
};
// clang-format on

static const binding *keys_of_table(const table *rows) {
    static const binding none[] = {END_OF_KEYS};

    if (!rows)
        return none;
    if (rows->unfiltered)
        return table_keys + FIRST_MOVEMENT_KEY;

    return table_keys;
}

static binding_lists current_bindings(void) {
    view focused = current_view();

    return (binding_lists){{
        [KEYS_OF_SCREEN] = focused.keys,
        [KEYS_OF_TABLE] = keys_of_table(focused.rows),
        [KEYS_GLOBAL] = global_keys,
    }};
}

static const binding *find_binding(int key) {
    if (key == 0)
        return NULL; /* a binding's unused keys are 0 */

    binding_lists bindings = current_bindings();
    for (int list = 0; list < BINDING_LISTS; list++)
        for (const binding *each = bindings.lists[list]; each->shown; each++)
            if (each->keys[0] == key || each->keys[1] == key)
                return each;

    return NULL;
}

static void on_bound_key(int key) {
    const binding *bound = find_binding(key);
    if (!bound)
        return;

    if (bound->writes && app.readonly)
        notice_show(STYLE_WARNING, "The console is read-only: it issues and changes nothing.");
    else
        bound->act(key);
}

static void go_to_screen(int index) {
    app.current = index;

    if (!action_is_under_way())
        notice_clear();
}

static bool window_is_too_small(void) {
    return COLS < MIN_COLUMNS || LINES < MIN_LINES;
}

/* A key goes to whatever is drawn on top. */
static void on_key(int key) {
    table *rows = current_view().rows;

    if (key == SPECIAL(KEY_RESIZE) || key == CONTROL('l'))
        clearok(curscr, TRUE);
    else if (window_is_too_small())
        app.quitting = key == 'q';
    else if (popup_is_open())
        popup_key(key);
    else if (action_form_is_open())
        action_form_key(key);
    else if (rows && rows->filtering)
        table_filter_key(rows, key);
    else if (key >= '1' && key < '1' + SCREENS)
        go_to_screen(key - '1');
    else
        on_bound_key(key);
}

static void draw(void) {
    if (window_is_too_small()) {
        draw_wrapped((area){0, 0, LINES, COLS}, STYLE_WARNING,
                     "The window is too small: pkseed needs 80x24. Enlarge it, or press q.");
        return;
    }

    source_follow(&app.status, json_pack("{ss}", "op", "status"));
    frame_draw_header(&app.status, client_endpoint(app.client), app.current, app.readonly);

    area body = {HEADER_LINES, 0, LINES - HEADER_LINES - FOOTER_LINES, COLS};
    screens[app.current]->draw(body);
    notice_draw();

    binding_lists bindings = current_bindings();
    frame_draw_keys(&bindings, app.readonly);

    if (action_form_is_open())
        action_draw_form();
    if (popup_is_open())
        popup_draw();
}

int app_run(pkseed_client *client, bool readonly) {
    app.client = client;
    app.readonly = readonly;

    if (!terminal_open()) {
        complain("the console needs a terminal; see 'pkseed --help' for commands");
        return EXIT_USAGE;
    }

    subcommand_prepare(client);
    int news = sources_prepare(client);

    while (!app.quitting) {
        action_collect();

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
    if (action_is_under_way())
        complain("a request was still under way: its outcome is unknown");

    return EXIT_DONE;
}
