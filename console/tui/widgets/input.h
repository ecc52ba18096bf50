/* One line of text being typed, with the usual editing keys. */
#pragma once

#include "console/tui/widgets/keys.h"

enum { INPUT_CHARACTERS = 500 };

typedef struct {
    uint32_t characters[INPUT_CHARACTERS];
    int length, cursor;
    char text[4 * INPUT_CHARACTERS + 1]; /* the same, as UTF-8 */
} input;

void input_set(input *line, const char *text);

/* False if the key is not one for editing. */
bool input_key(input *line, int key);

/* Scrolls to keep the cursor in view, and returns its column. */
int input_draw(const input *line, int y, int x, int width, style look);
