/* Where the daemon and its clients meet when neither is told. */
#pragma once

#include <limits.h>
#include <stdbool.h>

/* False when the environment names no home. */
bool default_state_dir(char path[PATH_MAX]);

/* `state_dir` may be NULL for the default one. */
bool default_endpoint(const char *state_dir, char endpoint[PATH_MAX]);
