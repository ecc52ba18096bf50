/* --help and --version. */
#pragma once

#include "console/base/invocation.h"

bool help_is_wanted(const invocation *call);
void help_print(const invocation *call);
