/* People's words for the protocol's fields. */
#pragma once

#include "console/base/values.h"

void words_add_label(buffer *out, const char *field);

/* With each 'field' of the operation that it quotes put in those words. */
void words_add_message(buffer *out, operation_id op, const char *message);

/* A line for each field, and then for each of its `rows`. */
void words_add_details(buffer *out, const json_t *object);
