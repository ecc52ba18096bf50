/* The bearer tokens of HTTP and the Redis port, and what each one's holder may do. */
#pragma once

#include "daemon/listeners/loop.h"

typedef struct {
    unsigned rights;
    char *name; /* for the log of changes */
} grant;

typedef struct tokens tokens;

/* From `http_token_file` and `tokens_file`; either may be absent. NULL if one is bad. */
tokens *tokens_read(const listener_settings *settings, fault *why);
void tokens_free(tokens *TAKEN all);

/* Whether a token is needed at all. */
bool tokens_guard(const tokens *all);

/* NULL if the token is wrong, or is NULL and one is needed. */
const grant *tokens_find(const tokens *all, const char *token, size_t size);
