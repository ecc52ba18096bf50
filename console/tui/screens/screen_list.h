/* The screens, in the order of their tabs. */
#pragma once

#include "console/tui/services/screen.h"

enum { SCREENS = 6 };

extern const screen *const screens[SCREENS];
