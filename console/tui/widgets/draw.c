#include "console/tui/widgets/draw.h"

#include <langinfo.h>
#include <stdlib.h>
#include <string.h>
#include <unistr.h>
#include <wchar.h>

static attr_t looks[STYLE_COUNT];
static bool unicode;
static int cursor_y, cursor_x;

void draw_prepare(void) {
    static const struct {
        short text, background;
        attr_t coloured, plain;
    } styles[STYLE_COUNT] = {
        [STYLE_PLAIN] = {-1, -1, A_NORMAL, A_NORMAL},
        [STYLE_FAINT] = {-1, -1, A_DIM, A_NORMAL},
        [STYLE_STRONG] = {-1, -1, A_BOLD, A_BOLD},
        [STYLE_ACCENT] = {COLOR_CYAN, -1, A_NORMAL, A_NORMAL},
        [STYLE_GOOD] = {COLOR_GREEN, -1, A_NORMAL, A_NORMAL},
        [STYLE_WARNING] = {COLOR_YELLOW, -1, A_BOLD, A_BOLD},
        [STYLE_BAD] = {COLOR_RED, -1, A_BOLD, A_BOLD},
        [STYLE_ALARM] = {COLOR_WHITE, COLOR_RED, A_BOLD, A_REVERSE | A_BOLD},
        [STYLE_HEADING] = {COLOR_CYAN, -1, A_BOLD | A_UNDERLINE, A_BOLD | A_UNDERLINE},
        [STYLE_SELECTED] = {COLOR_BLACK, COLOR_CYAN, A_NORMAL, A_REVERSE},
        [STYLE_BAR] = {COLOR_WHITE, COLOR_BLUE, A_NORMAL, A_NORMAL},
    };

    const char *no_color = getenv("NO_COLOR");
    bool colour = !(no_color && *no_color) && has_colors() && start_color() == OK &&
                  use_default_colors() == OK;

    for (int i = 0; i < STYLE_COUNT; i++) {
        short pair = (short)(i + 1);
        if (colour)
            init_pair(pair, styles[i].text, styles[i].background);
        looks[i] = colour ? (attr_t)COLOR_PAIR(pair) | styles[i].coloured : styles[i].plain;
    }
    unicode = text_equal(nl_langinfo(CODESET), "UTF-8");
}

static bool can_show(uint32_t character) {
    return character < 0x80 || (unicode && wcwidth((wchar_t)character) >= 0);
}

int draw_character_cells(uint32_t character) {
    return can_show(character) ? wcwidth((wchar_t)character)
                               : snprintf(NULL, 0, "\\u%04x", character);
}

static int safe_cells(const char *safe) {
    int cells = 0;
    ucs4_t character;
    for (const uint8_t *at = (const uint8_t *)safe; (at = u8_next(&character, at));)
        cells += draw_character_cells(character);
    return cells;
}

int draw_cells(const char *text) {
    SCOPED_BUFFER safe = {0};
    text_add_visible(&safe, text);
    return safe_cells(safe.data);
}

int draw_text(int y, int x, int width, style look, const char *text) {
    SCOPED_BUFFER safe = {0};
    ucs4_t character;
    if (width <= 0)
        return 0;

    text_add_visible(&safe, text);
    bool cut = safe_cells(safe.data) > width;
    int used = 0;
    attr_set(looks[look] & ~A_COLOR, (short)PAIR_NUMBER(looks[look]), NULL);
    move(y, x);

    for (const uint8_t *at = (const uint8_t *)safe.data; (at = u8_next(&character, at));) {
        int cells = draw_character_cells(character);
        if (used + cells > width - cut)
            break;
        if (can_show(character))
            addnwstr(&(wchar_t){(wchar_t)character}, 1);
        else
            printw("\\u%04x", character);
        used += cells;
    }

    if (cut)
        addstr(unicode ? "…" : "~");
    attrset(A_NORMAL);
    return used + cut;
}

int draw_format(int y, int x, int width, style look, const char *format, ...) {
    char text[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    return draw_text(y, x, width, look, text);
}

void draw_cell(int y, int x, int width, style look, const char *text, bool right) {
    int indent = right ? MAX(width - draw_cells(text), 0) : 0;
    if (width > 0)
        mvhline(y, x, ' ' | looks[look], width);
    draw_text(y, x + indent, width - indent, look, text);
}

/* The bytes of the longest start of the text that fits, ending at a space if it can. */
static size_t line_length(const char *text, int width) {
    const uint8_t *start = (const uint8_t *)text, *at = start, *space = NULL;
    ucs4_t character;
    for (const uint8_t *next; (next = u8_next(&character, at)) && character != '\n'; at = next) {
        if (character == ' ')
            space = at;
        width -= draw_character_cells(character);
        if (width < 0 && at > start)
            return (size_t)((space && space > start ? space : at) - start);
    }
    return *at && *at != '\n' ? strcspn(text, "\n") : (size_t)(at - start);
}

int draw_wrapped_from(area box, style look, const char *text, int skipped) {
    int lines = 0;
    for (; *text; lines++) {
        SCOPED_BUFFER line = {0};
        buffer_add(&line, text, line_length(text, box.width));
        if (lines >= skipped && lines - skipped < box.height)
            draw_text(box.top + lines - skipped, box.left, box.width, look, line.data);
        text += line.length;
        text += *text == '\n' || *text == ' ';
    }
    return lines;
}

int draw_wrapped(area box, style look, const char *text) {
    return draw_wrapped_from(box, look, text, 0);
}

area draw_dialog(int height, int width, const char *title) {
    height = MIN(height + 2, LINES - 1);
    width = MIN(width + 4, COLS);
    int top = MAX((LINES - 1 - height) / 2, MIN(4, LINES - 1 - height)), left = (COLS - width) / 2;
    const char *const *frame = unicode ? (const char *const[]){"┌", "┐", "└", "┘", "─", "│"}
                                       : (const char *const[]){"+", "+", "+", "+", "-", "|"};

    for (int y = 0; y < height; y++) {
        bool edge = y == 0 || y == height - 1;
        SCOPED_BUFFER line = {0};
        buffer_add_text(&line, frame[!edge ? 5 : y ? 2 : 0]);
        for (int x = 2; x < width; x++)
            buffer_add_text(&line, edge ? frame[4] : " ");
        buffer_add_text(&line, frame[!edge ? 5 : y ? 3 : 1]);
        /* The whole line, so that no wide character is cut in half beside the frame. */
        draw_cell(top + y, 0, COLS, STYLE_PLAIN, "", false);
        draw_text(top + y, left, width, STYLE_ACCENT, line.data);
    }

    draw_format(top, left + 2, width - 4, STYLE_STRONG, " %s ", title);
    return (area){top + 1, left + 2, height - 2, width - 4};
}

void draw_add_bar(buffer *out, double share, int cells) {
    for (int i = 0; i < cells; i++)
        if (share * cells > i + 0.5)
            buffer_add_text(out, unicode ? "■" : "#");
        else
            buffer_add_text(out, unicode ? "·" : ".");
}

void draw_add_sparkline(buffer *out, const json_t *numbers, int cells) {
    static const char *const blocks[] = {"_", "▁", "▂", "▃", "▄", "▅", "▆", "▇"};
    static const char *const marks[] = {"_", ".", ",", "-", "=", "+", "*", "#"};
    size_t count = json_array_size(numbers), first = count - MIN(count, (size_t)MAX(cells, 0));
    double peak = 10; /* so that a trickle does not look like a flood */
    buffer_extend(out, 0);

    for (size_t i = first; i < count; i++)
        peak = MAX(peak, json_number_value(json_array_get(numbers, i)));
    for (size_t i = first; i < count; i++) {
        double value = json_number_value(json_array_get(numbers, i));
        int level = value > 0 ? 1 + (int)(value / peak * 6) : 0;
        buffer_add_text(out, unicode ? blocks[level] : marks[level]);
    }
}

void draw_begin_frame(void) {
    cursor_y = -1;
    erase();
}

void draw_place_cursor(int y, int x) {
    cursor_y = y;
    cursor_x = x;
}

void draw_end_frame(void) {
    curs_set(cursor_y >= 0);
    move(MAX(cursor_y, 0), cursor_x);
    refresh();
}
