#include "console/tui/services/popup.h"

#include "console/tui/widgets/words.h"

enum { TEXT_WIDTH = 72 };

static struct {
    buffer title; /* empty while it is closed */
    buffer text;
    int scroll;
} popup;

void popup_show_text(const char *title, const char *text) {
    buffer_cut(&popup.title, 0);
    buffer_add_text(&popup.title, title);

    buffer_cut(&popup.text, 0);
    buffer_add_text(&popup.text, text);
    popup.scroll = 0;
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
    else
        buffer_cut(&popup.title, 0);
}

void popup_draw(void) {
    int lines = draw_count_lines(popup.text.data, TEXT_WIDTH);
    area box = draw_dialog(lines, TEXT_WIDTH, popup.title.data);

    popup.scroll = clamp(popup.scroll, 0, lines - box.height);
    draw_wrapped_from(box, STYLE_PLAIN, popup.text.data, popup.scroll);

    if (lines > box.height)
        draw_key_bar(" j k Scroll   Esc Close");
    else
        draw_key_bar(" Esc Close");
}
