/* Bugs that the simulator can switch on, to show that it would catch them. In any other build each
 * switch is the constant false. */
#pragma once

#include <stdbool.h>

#ifdef PKSEED_SIMULATOR
bool bug_is_planted(const char *name);
#define PLANTED(name) bug_is_planted(#name)
#else
#define PLANTED(name) false
#endif
