/* A form for any operation. */
#pragma once

#include "console/tui/widgets/form.h"

/* The one that was made for it, or else one from its fields. */
form *any_form(operation_id op);

form *tenant_definition_form(void);

/* Opens it, or sends the request at once if it has no fields. */
void any_form_open(operation_id op, json_t *TAKEN fields);
