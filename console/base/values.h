/* Between what people type or read and the protocol's JSON. */
#pragma once

#include "common/protocol/arguments.h"

/* Sets the field from its typed form. Fails if that is not a value of the field's type. */
bool value_set(json_t *request, const field *spec, const char *typed, fault *why);

/* The typed form of a value, safe for a terminal. Null is "-". */
void value_add(buffer *out, const json_t *value);

void value_add_amount(buffer *out, double amount);    /* 12.5k */
void value_add_duration(buffer *out, double seconds); /* 3 min */

/* Terminal cells, for text that is already safe. */
int text_cells(const char *text);
