/* What exists under the name that is being typed in a form's type, tenant or parent. */
#pragma once

#include "console/tui/widgets/source.h"

#include "common/protocol/protocol.h"

typedef struct {
    json_t *names; /* that begin with it; to be released */
    bool is_new;   /* certainly nothing has that name */
} suggestions;

/* Asks the daemon in the background, so call it on every draw. `typed` has the form's texts. */
suggestions suggestions_for(operation_id op, const char *field, const json_t *typed);
