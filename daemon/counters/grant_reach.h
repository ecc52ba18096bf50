/* Which names a grant reaches. Its limits are spellings too, so they follow their names. */
#pragma once

#include "daemon/counters/name_cache.h"
#include "daemon/requests/grant.h"

/* A limit that is not in the cache reaches only its own spelling, and what its pattern matches. */
bool grant_reaches_type(const grant *grant, const name_cache *names, name type);
bool grant_reaches_scope(const grant *grant, const name_cache *names, name scope, bool exact);

bool grant_is_pattern(const char *limit);
