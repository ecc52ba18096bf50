#include "console/tui/widgets/input.h"

#include <string.h>
#include <unistr.h>

/* The characters from `from` on, as UTF-8. */
static void encode(const input *line, int from, char *out) {
    size_t count = (size_t)(line->length - from);
    size_t size = sizeof line->text - 1;
    if (!u32_to_u8(line->characters + from, count, (uint8_t *)out, &size))
        size = 0;

    out[size] = '\0';
}

static void insert(input *line, uint32_t character) {
    if (line->length == INPUT_CHARACTERS)
        return;

    uint32_t *at = line->characters + line->cursor;
    memmove(at + 1, at, (size_t)(line->length - line->cursor) * sizeof *at);
    *at = character;

    line->length++;
    line->cursor++;
}

static void cut(input *line, int from, int to) {
    from = MAX(from, 0);
    to = MIN(to, line->length);

    size_t following = (size_t)(line->length - to);
    memmove(line->characters + from, line->characters + to, following * sizeof(uint32_t));

    line->length -= to - from;
    line->cursor = from;
}

void input_set(input *line, const char *text) {
    line->length = 0;
    line->cursor = 0;

    ucs4_t character;
    const uint8_t *next = u8_next(&character, (const uint8_t *)text);
    while (next) {
        insert(line, character);
        next = u8_next(&character, next);
    }

    encode(line, 0, line->text);
}

static bool is_printable(int key) {
    return key < SPECIAL(0) && !text_is_control((uint32_t)key);
}

static int word_start(const input *line) {
    int at = line->cursor;
    while (at > 0 && line->characters[at - 1] == ' ')
        at--;
    while (at > 0 && line->characters[at - 1] != ' ')
        at--;

    return at;
}

bool input_key(input *line, int key) {
    if (key == SPECIAL(KEY_LEFT) || key == CONTROL('b'))
        line->cursor = MAX(line->cursor - 1, 0);
    else if (key == SPECIAL(KEY_RIGHT) || key == CONTROL('f'))
        line->cursor = MIN(line->cursor + 1, line->length);
    else if (key == SPECIAL(KEY_HOME) || key == CONTROL('a'))
        line->cursor = 0;
    else if (key == SPECIAL(KEY_END) || key == CONTROL('e'))
        line->cursor = line->length;
    else if (key == SPECIAL(KEY_BACKSPACE))
        cut(line, line->cursor - 1, line->cursor);
    else if (key == SPECIAL(KEY_DC) || key == CONTROL('d'))
        cut(line, line->cursor, line->cursor + 1);
    else if (key == CONTROL('u'))
        cut(line, 0, line->cursor);
    else if (key == CONTROL('k'))
        cut(line, line->cursor, line->length);
    else if (key == CONTROL('w'))
        cut(line, word_start(line), line->cursor);
    else if (is_printable(key))
        insert(line, (uint32_t)key);
    else
        return false;

    encode(line, 0, line->text);
    return true;
}

int input_draw(const input *line, int y, int x, int width, style look) {
    /* As much of the text before the cursor as fits. */
    int from = line->cursor;
    int column = 0;
    while (from > 0) {
        int cells = draw_character_cells(line->characters[from - 1]);
        if (column + cells >= width - 1)
            break;

        column += cells;
        from--;
    }

    char shown[sizeof line->text];
    encode(line, from, shown);
    draw_cell(y, x, width, look, shown, false);

    return x + column;
}
