/* One-shot commands. Most are an operation and nothing more; this table has the others. */
#pragma once

#include "console/base/invocation.h"

const command *command_find(const char *name); /* or NULL */

/* Returns an exit status. */
int command_run(invocation *call);
