#include "console/tui/widgets/input.h"

#include <string.h>
#include <unistr.h>

static void encode(const input *line, int from, char *out) {
    size_t size = sizeof line->text - 1;
    if (!u32_to_u8(line->characters + from, (size_t)(line->length - from), (uint8_t *)out, &size))
        size = 0;
    out[size] = '\0';
}

static void insert(input *line, uint32_t character) {
    if (line->length == INPUT_CHARACTERS)
        return;
    uint32_t *at = line->characters + line->cursor;
    memmove(at + 1, at, (size_t)(line->length++ - line->cursor++) * sizeof *at);
    *at = character;
}

static void cut(input *line, int from, int to) {
    from = MAX(from, 0);
    to = MIN(to, line->length);
    memmove(line->characters + from, line->characters + to,
            (size_t)(line->length - to) * sizeof(uint32_t));
    line->length -= to - from;
    line->cursor = from;
}

void input_set(input *line, const char *text) {
    ucs4_t character;
    line->length = line->cursor = 0;
    for (const uint8_t *at = (const uint8_t *)text; (at = u8_next(&character, at));)
        insert(line, character);
    encode(line, 0, line->text);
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
    else if (key >= ' ' && key < SPECIAL(0) && (key < 0x7f || key >= 0xa0))
        insert(line, (uint32_t)key);
    else
        return false;

    encode(line, 0, line->text);
    return true;
}

int input_draw(const input *line, int y, int x, int width, style look) {
    char shown[sizeof line->text];
    int from = line->cursor, column = 0;
    while (from > 0 && column + draw_character_cells(line->characters[from - 1]) < width - 1)
        column += draw_character_cells(line->characters[--from]);
    encode(line, from, shown);
    draw_cell(y, x, width, look, shown, false);
    return x + column;
}
