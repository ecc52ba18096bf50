/* Which scope of a gapless type each spelling in a file means. Only the daemon can say. */
#pragma once

#include <glib.h>

#include "console/commands/command.h"

typedef struct {
    const invocation *call;
    const char *type;
    GHashTable *by_spelling;
    int status; /* of the first question that failed */
} scope_names;

/* `summary` is the reply to an audit `by_counter`, whose scopes then need no question. */
void scope_names_init(scope_names *self, const invocation *call, const char *type,
                      const json_t *summary);
void scope_names_free(scope_names *self);

/* As the audit spells it. One that has no counter stays as it is. */
const char *scope_names_find(scope_names *self, const char *spelling);
