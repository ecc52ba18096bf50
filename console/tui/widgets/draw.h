/* Text on the terminal. Whatever it holds, it is shown as text and measured in cells. */
#pragma once

#include "console/base/values.h"

#define NCURSES_WIDECHAR 1
#include <curses.h>

typedef struct {
    int top, left, height, width;
} area;

typedef enum {
    STYLE_PLAIN,
    STYLE_FAINT,
    STYLE_STRONG,
    STYLE_ACCENT,
    STYLE_GOOD,
    STYLE_WARNING,
    STYLE_BAD,
    STYLE_ALARM,
    STYLE_HEADING,
    STYLE_SELECTED,
    STYLE_BAR,
    STYLE_COUNT
} style;

/* If `most` is below `least`, as in an empty list, gives `least`. */
static inline int clamp(int value, int least, int most) {
    return MAX(MIN(value, most), least);
}

/* After initscr. Honours NO_COLOR. */
void draw_prepare(void);

/* How many cells a character takes as drawn: more than its own if the locale cannot show it. */
int draw_character_cells(uint32_t character);
int draw_cells(const char *text);

/* Each returns the cells that it used, and marks text that it had to cut. */
int draw_text(int y, int x, int width, style look, const char *text);
int draw_format(int y, int x, int width, style look, const char *format, ...) PRINTF_LIKE(5);

/* Fills the whole width. */
void draw_cell(int y, int x, int width, style look, const char *text, bool right);
void draw_key_bar(const char *text); /* the bottom line */

/* Each breaks the text at spaces and newlines. */
int draw_count_lines(const char *text, int width);
void draw_wrapped(area box, style look, const char *text);
void draw_wrapped_from(area box, style look, const char *text, int skipped);

/* Clears a framed box in the middle of the screen, and returns its inside. */
area draw_dialog(int height, int width, const char *title);

void draw_add_bar(buffer *out, double share, int cells);

/* The last `cells` numbers of the array, scaled to their peak. */
void draw_add_sparkline(buffer *out, const json_t *numbers, int cells);

/* A frame hides the cursor unless something places it. */
void draw_begin_frame(void);
void draw_place_cursor(int y, int x);
void draw_end_frame(void);
