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

// clang-format off
#define END_OF_KEYS {{0}, NULL, NULL, NULL, NULL, false}

/* Those that move in a list. */
#define LIST_KEYS(act) \
    {{'j', SPECIAL(KEY_DOWN)}, "j k", NULL, "move down and up, as the arrows do", act, false}, \
    {{'k', SPECIAL(KEY_UP)}, "k", NULL, NULL, act, false}, \
    {{SPECIAL(KEY_NPAGE), SPECIAL(KEY_PPAGE)}, "PgDn PgUp", NULL, "move by a page", act, false}
// clang-format on

bool key_is_up(int key);
bool key_is_down(int key);

/* How far one of LIST_KEYS moves: negative for up. */
int list_step(int page, int key);

/* Where it takes the selection, in a list that is all in memory. */
int list_move(int position, int count, int page, int key);

/* The first row to draw: as near to `scroll` as keeps the selection in view. */
int list_scroll(int scroll, int selected, int height);

/* The list without those whose first key is in `hidden`. It lasts until the next call. */
const binding *keys_without(const binding *list, const char *hidden);
