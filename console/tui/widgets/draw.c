#include "console/tui/widgets/draw.h"

#include <langinfo.h>
#include <stdlib.h>
#include <string.h>
#include <unistr.h>
#include <wchar.h>

static attr_t looks[STYLE_COUNT];
static bool unicode;
static int cursor_y, cursor_x;

static bool start_colours(void) {
    const char *no_color = getenv("NO_COLOR");
    if (no_color && *no_color)
        return false;
    if (!has_colors())
        return false;

    if (start_color() != OK)
        return false;

    return use_default_colors() == OK;
}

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

    bool colour = start_colours();

    for (int i = 0; i < STYLE_COUNT; i++) {
        if (colour) {
            short pair = (short)(i + 1);
            init_pair(pair, styles[i].text, styles[i].background);
            looks[i] = (attr_t)COLOR_PAIR(pair) | styles[i].coloured;
        } else {
            looks[i] = styles[i].plain;
        }
    }

    unicode = text_equal(nl_langinfo(CODESET), "UTF-8");
}

/* Whichever of the two the locale can show. */
static const char *symbol(const char *in_unicode, const char *in_ascii) {
    return unicode ? in_unicode : in_ascii;
}

static bool can_show(uint32_t character) {
    if (character < 0x80)
        return true;

    return unicode && wcwidth((wchar_t)character) >= 0;
}

int draw_character_cells(uint32_t character) {
    if (can_show(character))
        return wcwidth((wchar_t)character);

    return snprintf(NULL, 0, "\\u%04x", character);
}

/* Of text that has been through text_add_visible. */
static int visible_cells(const char *visible) {
    int cells = 0;
    ucs4_t character;

    const uint8_t *next = u8_next(&character, (const uint8_t *)visible);
    while (next) {
        cells += draw_character_cells(character);
        next = u8_next(&character, next);
    }

    return cells;
}

int draw_cells(const char *text) {
    SCOPED_BUFFER visible = {0};
    text_add_visible(&visible, text);

    return visible_cells(visible.data);
}

static void put_character(uint32_t character) {
    wchar_t wide = (wchar_t)character;

    if (can_show(character))
        addnwstr(&wide, 1);
    else
        printw("\\u%04x", character);
}

/* As much as fits, at the cursor. Returns the cells used. */
static int put_text(const char *visible, int width) {
    int used = 0;
    ucs4_t character;

    const uint8_t *next = u8_next(&character, (const uint8_t *)visible);
    while (next) {
        int cells = draw_character_cells(character);
        if (used + cells > width)
            break;

        put_character(character);
        used += cells;
        next = u8_next(&character, next);
    }

    return used;
}

int draw_text(int y, int x, int width, style look, const char *text) {
    if (width <= 0)
        return 0;

    SCOPED_BUFFER visible = {0};
    text_add_visible(&visible, text);

    attr_set(looks[look] & ~A_COLOR, (short)PAIR_NUMBER(looks[look]), NULL);
    move(y, x);

    int used;
    if (visible_cells(visible.data) <= width) {
        used = put_text(visible.data, width);
    } else {
        used = put_text(visible.data, width - 1);
        addstr(symbol("…", "~"));
        used++;
    }

    attrset(A_NORMAL);
    return used;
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
    if (width > 0)
        mvhline(y, x, ' ' | looks[look], width);

    int indent = 0;
    if (right)
        indent = MAX(width - draw_cells(text), 0);

    draw_text(y, x + indent, width - indent, look, text);
}

void draw_key_bar(const char *text) {
    draw_cell(LINES - 1, 0, COLS, STYLE_BAR, text, false);
}

/* The bytes of the longest start of the text that fits, ending at a space if it can. */
static size_t line_length(const char *text, int width) {
    size_t length = 0;
    size_t last_space = 0;

    for (;;) {
        ucs4_t character;
        int size = u8_strmbtouc(&character, (const uint8_t *)text + length);
        if (size < 0)
            return strcspn(text, "\n"); /* not UTF-8: drawing will cut it */
        if (size == 0 || character == '\n')
            return length;

        if (character == ' ')
            last_space = length;

        width -= draw_character_cells(character);
        if (width < 0 && last_space > 0)
            return last_space;
        if (width < 0 && length > 0)
            return length;

        length += (size_t)size;
    }
}

static const char *next_line(const char *text, int width) {
    text += line_length(text, width);
    if (*text == '\n' || *text == ' ')
        text++;

    return text;
}

int draw_count_lines(const char *text, int width) {
    int lines = 0;
    for (const char *at = text; *at; at = next_line(at, width))
        lines++;

    return lines;
}

void draw_wrapped_from(area box, style look, const char *text, int skipped) {
    for (int i = 0; i < skipped; i++)
        text = next_line(text, box.width);

    for (int i = 0; i < box.height && *text; i++) {
        SCOPED_BUFFER line = {0};
        buffer_add(&line, text, line_length(text, box.width));
        draw_text(box.top + i, box.left, box.width, look, line.data);

        text = next_line(text, box.width);
    }
}

void draw_wrapped(area box, style look, const char *text) {
    draw_wrapped_from(box, look, text, 0);
}

static void draw_border_line(area box, int y, const char *left, const char *middle,
                             const char *right) {
    SCOPED_BUFFER line = {0};
    buffer_add_text(&line, left);
    for (int x = 2; x < box.width; x++)
        buffer_add_text(&line, middle);
    buffer_add_text(&line, right);

    /* Clears the whole line, so that no wide character is cut in half beside the border. */
    draw_cell(y, 0, COLS, STYLE_PLAIN, "", false);
    draw_text(y, box.left, box.width, STYLE_ACCENT, line.data);
}

static void draw_border(area box) {
    const char *across = symbol("─", "-");
    const char *down = symbol("│", "|");
    int bottom = box.top + box.height - 1;

    draw_border_line(box, box.top, symbol("┌", "+"), across, symbol("┐", "+"));
    for (int y = box.top + 1; y < bottom; y++)
        draw_border_line(box, y, down, " ", down);
    draw_border_line(box, bottom, symbol("└", "+"), across, symbol("┘", "+"));
}

area draw_dialog(int height, int width, const char *title) {
    area box = {.height = MIN(height + 2, LINES - 1), .width = MIN(width + 4, COLS)};

    /* In the middle, but below the header if there is room. */
    int spare_lines = LINES - 1 - box.height;
    box.top = MAX(spare_lines / 2, MIN(4, spare_lines));
    box.left = (COLS - box.width) / 2;

    draw_border(box);
    draw_format(box.top, box.left + 2, box.width - 4, STYLE_STRONG, " %s ", title);

    return (area){box.top + 1, box.left + 2, box.height - 2, box.width - 4};
}

void draw_add_bar(buffer *out, double share, int cells) {
    for (int i = 0; i < cells; i++) {
        if (share * cells > i + 0.5)
            buffer_add_text(out, symbol("■", "#"));
        else
            buffer_add_text(out, symbol("·", "."));
    }
}

void draw_add_sparkline(buffer *out, const json_t *numbers, int cells) {
    static const char *const blocks[] = {"_", "▁", "▂", "▃", "▄", "▅", "▆", "▇"};
    static const char *const marks[] = {"_", ".", ",", "-", "=", "+", "*", "#"};

    size_t count = json_array_size(numbers);
    size_t shown = MIN(count, (size_t)MAX(cells, 0));

    double peak = 10; /* so that a trickle does not look like a flood */
    for (size_t i = count - shown; i < count; i++)
        peak = MAX(peak, json_number_value(json_array_get(numbers, i)));

    for (size_t i = count - shown; i < count; i++) {
        double value = json_number_value(json_array_get(numbers, i));
        int level = 0;
        if (value > 0)
            level = 1 + (int)(value / peak * 6);

        buffer_add_text(out, symbol(blocks[level], marks[level]));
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
