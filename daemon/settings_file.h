/* The INI file that --config names. */
#pragma once

#include "daemon/settings.h"

bool settings_read_file(settings *all, const char *path, fault *why);
