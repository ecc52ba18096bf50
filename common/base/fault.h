/* The protocol's errors, and a status with the message that names its cause. */
#pragma once

#include "common/pkseed.h"

#include <stdbool.h>

#define PRINTF_LIKE(at) __attribute__((format(printf, at, (at) + 1)))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Marks a parameter that the function frees or keeps: always, or only when it returns true. */
#define TAKEN
#define TAKEN_ON_SUCCESS

enum { STATUS_COUNT = PKSEED_NO_MEMORY + 1, MESSAGE_SIZE = 640 };

typedef struct {
    pkseed_status status;
    char message[MESSAGE_SIZE];
} fault;

#define KEY_IS_VOID "this key's number, %.130s, has been voided: a new document needs a new key"

/* Returns false, so that a check can end with `return fail(...)`. */
#define fail(...) (fault_set(__VA_ARGS__), false)
void fault_set(fault *why, pkseed_status status, const char *format, ...) PRINTF_LIKE(3);

bool status_allows_retry(pkseed_status status);
unsigned status_http(pkseed_status status);

/* An error from a later release reads as PKSEED_BAD_REQUEST, which is never retried. */
pkseed_status status_from_name(const char *name);
