#include "console/tui/services/popup.h"

#include <glib.h>

#include "console/tui/widgets/words.h"

enum { TEXT_WIDTH = 72, BORDERS = 4 };

static struct {
    buffer title; /* empty while it is closed */
    buffer text;
    int scroll;
    int width;
} popup;

void popup_show_text(const char *title, const char *text) {
    buffer_cut(&popup.title, 0);
    buffer_add_text(&popup.title, title);

    buffer_cut(&popup.text, 0);
    buffer_add_text(&popup.text, text);
    popup.scroll = 0;
    popup.width = TEXT_WIDTH;
}

void popup_show_output(const char *title, const char *text) {
    popup_show_text(title, text);

    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++)
        popup.width = MAX(popup.width, draw_cells(*line));
}

static void show_fields(const char *title, const json_t *object) {
    SCOPED_BUFFER text = {0};
    words_add_details(&text, object);
    popup_show_text(title, buffer_text(&text));
}

void popup_show_details(const json_t *row) {
    if (row)
        show_fields("Details", row);
}

void popup_show_reply(const json_t *request, const json_t *reply) {
    show_fields(operations[operation_find(get_text(request, "op", ""))].summary, reply);
}

bool popup_is_open(void) {
    return popup.title.length > 0;
}

void popup_key(int key) {
    if (key_is_down(key))
        popup.scroll++;
    else if (key_is_up(key))
        popup.scroll--;
    else if (key == SPECIAL(KEY_NPAGE) || key == SPECIAL(KEY_PPAGE))
        popup.scroll += list_step(LINES - BORDERS, key);
    else if (key == SPECIAL(KEY_HOME))
        popup.scroll = 0;
    else if (key == SPECIAL(KEY_END))
        popup.scroll = (int)popup.text.length;
    else
        buffer_cut(&popup.title, 0);
}

void popup_draw(void) {
    int width = MIN(popup.width, COLS - BORDERS);
    int lines = draw_count_lines(popup.text.data, width);
    area box = draw_dialog(lines, width, popup.title.data);

    popup.scroll = clamp(popup.scroll, 0, lines - box.height);
    draw_wrapped_from(box, STYLE_PLAIN, popup.text.data, popup.scroll);

    if (lines > box.height)
        draw_key_bar(" j k Scroll   PgDn PgUp Page   Esc Close");
    else
        draw_key_bar(" Esc Close");
}
