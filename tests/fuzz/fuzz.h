/* Each target defines `try_text`, and is built with libFuzzer by `make fuzz`. */
#pragma once

#include "common/base/buffer.h"

#include <assert.h>

static void try_text(const char *text);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    SCOPED_BUFFER text = {0};
    buffer_add(&text, (const char *)data, size);
    try_text(text.data);
    return 0;
}
