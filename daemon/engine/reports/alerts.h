/* What is wrong just now, and what to do about it. */
#pragma once

#include "daemon/engine/state.h"

typedef struct {
    const char *name;
    bool critical;
    bool (*is_on)(const engine *engine, buffer *message);
    const char *fix; /* fits one line of an 80-column console */
} alert;

/* The worst first. Ends with a NULL name. */
extern const alert alerts[];

json_t *alerts_to_json(const engine *engine);
