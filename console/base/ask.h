/* Asking the daemon on behalf of a command, and reporting what went wrong. Each function returns an
 * exit status, having reported any failure. */
#pragma once

#include "console/base/invocation.h"

int command_ask(const invocation *call, const json_t *request, json_t **reply);

/* Sends the command's own operation, and prints the reply. */
int command_send(const invocation *call);

int command_fail(const invocation *call, const fault *why);
int command_refuse(const invocation *call, pkseed_status status, const char *message);
int command_refuse_readonly(const invocation *call);

/* In the file that is the first operand. `line` is 0 if no one line is at fault. */
int command_file_error(const invocation *call, size_t line, const char *problem);

/* Each points to the help. */
int command_usage_error(const invocation *call, const fault *why);
int command_misused(const invocation *call, const char *message);
