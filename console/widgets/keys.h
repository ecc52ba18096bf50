/* Keys. One table gives a key its action, its place in the key bar and its line of help. */
#pragma once

#include "console/widgets/draw.h"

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
