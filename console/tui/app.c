#include "console/tui/app.h"

#include "console/base/print.h"
#include "console/tui/command_line.h"
#include "console/tui/frame.h"
#include "console/tui/rules/ledger.h"
#include "console/tui/rules/tree.h"
#include "console/tui/screens/screen_list.h"
#include "console/tui/services/subcommand.h"
#include "console/tui/services/terminal.h"
#include "console/tui/widgets/words.h"

enum { MIN_COLUMNS = 80, MIN_LINES = 24, FRAME_MS = 500 };
enum { PANE_FROM_COLUMNS = 160, PANE_COLUMNS = 52, WHEEL_ROWS = 3 };

/* There is one terminal, and so one of these. */
static struct {
    pkseed_client *client;
    bool readonly, quitting;
    int current; /* screen */
    source status;
} app;

/* A tree or an audit takes the place of the screen that has opened it. */
static const screen *shown_screen(void) {
    if (tree_is_open())
        return &tree_view;
    if (ledger_is_open())
        return &ledger_view;

    return screens[app.current];
}

static view current_view(void) {
    const screen *shown = shown_screen();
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

static void open_command_line(int key) {
    (void)key;
    const table *rows = current_view().rows;
    command_line_open(rows ? table_fields(rows) : json_object(), app.readonly);
}

// clang-format off
static const binding table_keys[] = {
    {{'s'}, "s", "Sort", "sort by the next column that can be", on_table_key, false},
    {{'/'}, "/", "Filter", "filter as you type; Enter keeps it, Esc clears it", on_table_key, false},
    {{'r'}, "r", "Reverse", "reverse the order", on_table_key, false},
    {{KEY_ESCAPE}, "Esc", NULL, NULL, on_table_key, false},
    /* A table with no filter or order starts here. */
    LIST_KEYS(on_table_key),
    {{SPECIAL(KEY_HOME), SPECIAL(KEY_END)}, "Home End", NULL, "go to the first row, or the last one fetched", on_table_key, false},
    END_OF_KEYS,
};
enum { FIRST_MOVEMENT_KEY = 4 };

static const binding global_keys[] = {
    {{0}, "1-9 0", NULL, "go to a screen", NULL, false},
    {{':'}, ":", "Go", "reach any screen or action by name, as in :find INV-17", open_command_line, false},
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

    for (const column *each = rows->columns; each->title; each++) {
        if (each->sort)
            return table_keys;
    }

    return table_keys + 1; /* all but sorting */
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
        notice_show(STYLE_WARNING, READ_ONLY_NOTICE);
    else
        bound->act(key);
}

static void go_to_screen(int index) {
    tree_close();
    ledger_close();
    app.current = index;

    if (!action_is_under_way())
        notice_clear();
}

static bool window_is_too_small(void) {
    return COLS < MIN_COLUMNS || LINES < MIN_LINES;
}

static void on_command_key(int key) {
    command_outcome outcome = command_line_key(key);
    app.quitting = outcome.quits;

    for (int i = 0; i < SCREENS; i++) {
        if (screens[i] == outcome.go_to)
            go_to_screen(i);
    }
}

/* -1 if it is no screen's. */
static int screen_of_key(int key) {
    if (key < '0' || key > '9')
        return -1;

    return (key - '1' + SCREENS) % SCREENS;
}

static void on_popup_key(int key) {
    popup_key(key);
    if (screen_of_key(key) >= 0 && !action_form_is_open())
        go_to_screen(screen_of_key(key));
}

static void on_wheel(int key) {
    for (int i = 0; i < WHEEL_ROWS; i++) {
        if (popup_is_open())
            popup_key(key);
        else
            on_bound_key(key);
    }
}

static void on_click(int y, int x) {
    table *rows = current_view().rows;
    int tab = frame_tab_at(y, x);

    if (popup_is_open())
        popup_key(KEY_ESCAPE);
    else if (tab >= 0)
        go_to_screen(tab);
    else if (rows)
        table_click(rows, y);
}

static void on_mouse(void) {
    MEVENT event;
    if (getmouse(&event) != OK || action_form_is_open() || command_line_is_open())
        return;

    if (event.bstate & BUTTON4_PRESSED)
        on_wheel(SPECIAL(KEY_UP));
    else if (event.bstate & BUTTON5_PRESSED)
        on_wheel(SPECIAL(KEY_DOWN));
    else if (event.bstate & BUTTON1_PRESSED)
        on_click(event.y, event.x);
}

/* A key goes to whatever is drawn on top. */
static void on_key(int key) {
    table *rows = current_view().rows;

    if (key == SPECIAL(KEY_RESIZE) || key == CONTROL('l'))
        clearok(curscr, TRUE);
    else if (window_is_too_small())
        app.quitting = key == 'q';
    else if (key == SPECIAL(KEY_MOUSE))
        on_mouse();
    else if (command_line_is_open())
        on_command_key(key);
    else if (popup_is_open())
        on_popup_key(key);
    else if (action_form_is_open())
        action_form_key(key);
    else if (rows && rows->filtering)
        table_filter_key(rows, key);
    else if (screen_of_key(key) >= 0)
        go_to_screen(screen_of_key(key));
    else
        on_bound_key(key);
}

static void draw_pane(area box, const json_t *row) {
    draw_cell(box.top, box.left, box.width, STYLE_HEADING, " DETAILS", false);

    SCOPED_BUFFER text = {0};
    words_add_details(&text, row);
    draw_wrapped((area){box.top + 1, box.left + 1, box.height - 1, box.width - 1}, STYLE_PLAIN,
                 buffer_text(&text));
}

/* A wide terminal also shows all of the selected row. */
static void draw_body(area body) {
    const table *rows = current_view().rows;
    bool has_pane = rows && COLS >= PANE_FROM_COLUMNS;
    if (has_pane)
        body.width -= PANE_COLUMNS + 1;

    shown_screen()->draw(body);
    if (has_pane)
        draw_pane((area){body.top, body.width + 1, body.height, PANE_COLUMNS},
                  table_selected(rows));
}

static void draw(void) {
    if (window_is_too_small()) {
        draw_wrapped((area){0, 0, LINES, COLS}, STYLE_WARNING,
                     "The window is too small: pkseed needs 80x24. Enlarge it, or press q.");
        return;
    }

    source_follow(&app.status, json_pack("{ss}", "op", "status"));
    if (text_equal(get_text(app.status.reply, "store_health", ""), "ok") &&
        !source_is_stale(&app.status))
        notice_found_well(app.status.asked_ms);
    frame_draw_header(&app.status, client_endpoint(app.client), app.current, app.readonly);

    area body = {HEADER_LINES, 0, LINES - HEADER_LINES - FOOTER_LINES, COLS};
    draw_body(body);
    notice_draw();

    binding_lists bindings = current_bindings();
    frame_draw_keys(&bindings, app.readonly);

    if (action_form_is_open())
        action_draw_form();
    if (popup_is_open())
        popup_draw();
    if (command_line_is_open())
        command_line_draw();
}

int app_run(pkseed_client *client, bool readonly) {
    app.client = client;
    app.readonly = readonly;

    if (!terminal_open()) {
        complain("the console needs a terminal; see 'pkseed --help' for commands");
        return EXIT_USAGE;
    }

    subcommand_prepare(client, readonly);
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
