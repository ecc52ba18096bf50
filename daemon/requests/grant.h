/* What the holder of a token or a key may do. */
#pragma once

#include "common/protocol/arguments.h"

typedef struct {
    int holders;
    unsigned rights;
    char *name;     /* for the log of changes */
    json_t *types;  /* the patterns and names that it is limited to; NULL for any */
    json_t *scopes; /* likewise, but only names */
} grant;

/* `limits` is words with blanks between: PATTERN, type=PATTERN or scope=NAME. */
grant *grant_new(unsigned rights, const char *name, const char *limits, fault *why);
grant *grant_hold(grant *grant); /* either takes NULL */
void grant_release(grant *TAKEN grant);

/* NULL is not limited. */
bool grant_is_limited(const grant *grant);
