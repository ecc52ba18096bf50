/* Gives the terminal to a one-shot command, and then takes it back. */
#pragma once

#include "common/client/client.h"

void subcommand_prepare(const pkseed_client *client, bool readonly);

/* As it would be typed after `pkseed`. No shell sees it. False if its quotes do not match. */
bool subcommand_run_line(const char *line);

/* The form's `type` and `file` are the command's operands, and the other fields its flags. */
void subcommand_run(const char *name, const json_t *fields);

/* Likewise for one that asks nothing. The console stays, and shows the output in a box. */
void subcommand_show(const char *name, const json_t *fields, const char *title);
