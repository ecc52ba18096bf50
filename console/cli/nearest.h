/* The known name that a mistyped one is closest to. */
#pragma once

#include <stddef.h>

/* Starts zeroed, with `typed` set. */
typedef struct {
    const char *typed;
    const char *best; /* stays NULL if none is close */
    size_t distance;
} nearest_name;

void nearest_offer(nearest_name *search, const char *name);
