/* Reads the command line. An operation's required fields are operands, in order; the rest are
 * flags. */
#pragma once

#include "console/base/invocation.h"

/* `argv` ends with NULL. The invocation is to be freed either way. */
bool invocation_parse(invocation *call, int argc, char **argv, fault *why);
