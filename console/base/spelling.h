/* The protocol's field names as the command line spells them: dry_run is --dry-run, and a required
 * field such as type is the operand TYPE. */
#pragma once

#include "console/base/invocation.h"

char spelling_of_letter(char letter); /* in a flag */
void spelling_add_flag(buffer *out, const char *field_name);
void spelling_add_field(buffer *out, const field *spec); /* as an operand or a flag */

/* Copies a message, with each 'field' that it quotes spelled that way. */
void spelling_add_message(buffer *out, const invocation *call, const char *message);
