#include "console/tui/screens/screen_list.h"

#include "console/tui/rules/rules.h"

const screen *const screens[SCREENS] = {
    &issue_screen, &seeds_screen,   &segments_screen,  &rules_screen,    &monitor_screen,
    &log_screen,   &tenants_screen, &month_end_screen, &recovery_screen, &find_screen};
