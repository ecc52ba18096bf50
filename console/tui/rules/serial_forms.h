/* What can be done with a serial type, besides defining it. */
#pragma once

#include "console/tui/services/screen.h"

/* The form that this key opens, or NULL. */
form *serial_form(int key);
form *serial_form_of(operation_id op); /* or NULL */
void serial_form_open(int key, json_t *TAKEN fields);
