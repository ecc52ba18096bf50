#include "console/tui/services/popup.h"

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
    const char *name;
    const json_t *value;

    json_object_foreach ((json_t *)object, name, value) {
        if (text_equal(name, "ok") || text_equal(name, "rows") || text_equal(name, "more"))
            continue;

        buffer_printf(&text, "%-16s ", name);
        value_add(&text, value);
        buffer_add_text(&text, "\n");
    }

    const json_t *rows = json_object_get(object, "rows");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        value_add(&text, json_array_get(rows, i));
        buffer_add_text(&text, "\n");
    }

    popup_show_text(title, buffer_text(&text));
}

void popup_show_details(const json_t *row) {
    if (row)
        show_fields("Details", row);
}

void popup_show_reply(const json_t *request, const json_t *reply) {
    show_fields(get_text(request, "op", ""), reply);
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
