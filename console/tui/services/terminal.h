/* Owning the terminal, and giving it back on every way out. */
#pragma once

#include <stdbool.h>

enum { TERMINAL_NO_KEY = -1, TERMINAL_GONE = -2 };

bool terminal_open(void);
void terminal_close(void);

/* The next key; or TERMINAL_NO_KEY once `news` is readable or the time is up. */
int terminal_wait(int news, int timeout_ms);
