/* The bearer tokens of HTTP and the Redis port. */
#pragma once

#include "daemon/requests/grant.h"

typedef struct tokens tokens;

/* Either path may be NULL. NULL if a file is bad. */
tokens *tokens_read(const char *one_token_file, const char *tokens_file, fault *why);
void tokens_free(tokens *TAKEN all);

/* Whether a token is needed at all. */
bool tokens_required(const tokens *all);

/* NULL if the token is wrong, or is NULL and one is needed. */
grant *tokens_find(const tokens *all, const char *token, size_t size);
