/* Refusals that HTTP has a closer status for than the protocol's error does. */
#pragma once

#include "common/base/fault.h"

typedef struct {
    pkseed_status status;
    unsigned code;
    const char *message;
    const char *header, *value; /* or NULL */
} refusal;

extern const refusal headers_too_large;
extern const refusal body_too_large;
extern const refusal wrong_token;
extern const refusal no_such_path;
extern const refusal metrics_forbidden;
extern const refusal too_many_connections;
extern const refusal unbidden_request;
extern const refusal unknown_host;
