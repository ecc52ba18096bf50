/* Reads the command line. An operation's required fields are operands, in order; the rest are
 * flags. */
#pragma once

#include "console/base/invocation.h"

/* `argv` ends with NULL. The invocation is to be freed either way. */
bool invocation_parse(invocation *call, int argc, char **argv, fault *why);

/* The field that a word such as --dry-run or --scope=acme sets, or NULL. */
const field *invocation_flag(const invocation *call, const char *word);

/* The field that one more operand would set, or NULL. */
const field *invocation_next_operand(const invocation *call);
