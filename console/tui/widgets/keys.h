/* Keys. One table gives a key its action, its place in the key bar and its line of help. */
#pragma once

#include "console/tui/widgets/draw.h"

/* A key is a character, or one of curses' KEY_ codes moved above all characters. */
#define SPECIAL(code) (0x200000 + (code))
#define CONTROL(letter) ((letter)&0x1f)

enum { KEY_ESCAPE = 27, KEY_RETURN = '\n', KEY_TAB = '\t' };

typedef struct {
    int keys[2];
    const char *shown;
    const char *label; /* in the key bar; NULL leaves it to the help */
    const char *help;
    void (*act)(int key);
    bool writes; /* so it is off under --readonly */
} binding;

/* For a list that is all in memory: its keys, and where one of them takes the selection. */
// clang-format off
#define LIST_KEYS(act) \
    {{'j', SPECIAL(KEY_DOWN)}, "j k", NULL, "move down and up, as the arrows do", act, false}, \
    {{'k', SPECIAL(KEY_UP)}, "k", NULL, NULL, act, false}, \
    {{SPECIAL(KEY_NPAGE), SPECIAL(KEY_PPAGE)}, "PgDn PgUp", NULL, "move by a page", act, false}
// clang-format on

static inline int list_move(int position, int count, int page, int key) {
    int step = key == SPECIAL(KEY_NPAGE) || key == SPECIAL(KEY_PPAGE) ? page : 1;
    position += key == 'j' || key == SPECIAL(KEY_DOWN) || key == SPECIAL(KEY_NPAGE) ? step : -step;
    return position >= count ? count - (count > 0) : position < 0 ? 0 : position;
}
