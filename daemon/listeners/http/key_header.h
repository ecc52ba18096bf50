/* The header Idempotency-Key, which is the same as a request's `key`. */
#pragma once

#include "common/protocol/arguments.h"

#define KEY_HEADER "Idempotency-Key"

bool key_header_apply(const char *header, arguments *args, fault *why);
