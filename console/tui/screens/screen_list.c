#include "console/tui/screens/screen_list.h"

extern const screen issue_screen, seeds_screen, segments_screen, rules_screen, monitor_screen,
    log_screen;

const screen *const screens[SCREENS] = {&issue_screen, &seeds_screen,   &segments_screen,
                                        &rules_screen, &monitor_screen, &log_screen};
