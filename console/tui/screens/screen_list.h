/* The screens, in the order of their tabs. */
#pragma once

#include "console/tui/services/screen.h"

enum { SCREENS = 10 }; /* 1 to 9, and 0 */

extern const screen issue_screen, seeds_screen, segments_screen, monitor_screen, log_screen;
extern const screen tenants_screen, month_end_screen, recovery_screen, find_screen;
extern const screen *const screens[SCREENS];

void tenants_show_list(const char *filter);
void find_start(const char *text);
