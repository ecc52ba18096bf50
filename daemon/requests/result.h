/* What a request is answered with, and the encodings that listeners share. */
#pragma once

#include "common/model/printing/shape.h"

#include <jansson.h>

typedef struct {
    int64_t first;
    int64_t count;
} run;

/* A refusal, issued values, or else any other reply. It lasts only while it is being delivered. */
typedef struct {
    pkseed_status status;
    const char *message;

    const shape *shape;
    const run *runs;
    size_t run_count;

    json_t *body;
} result;

/* The protocol's reply. `tag` is JSON, or NULL. */
void result_add_json(const result *result, const char *tag, buffer *out);

/* One of the values issued, or NULL past the last. `value` is room for it. */
const char *result_value(const result *result, int64_t index, char value[PKSEED_VALUE_SIZE]);

/* The first value alone, or "error: message" and a newline. */
void result_add_text(const result *result, buffer *out);
