/* Issuing requests repeat byte for byte, and parsing one costs as much as all the rest of serving
 * it. The memo keeps recent ones, parsed and checked. Generators never change a request. */
#pragma once

#include "common/protocol.h"

enum { MEMO_SLOTS = 1024, MEMO_TEXT = 108 };

typedef struct {
    json_t *args;
    operation_id op;
    int32_t count;
    uint32_t size;
    char text[MEMO_TEXT];
} memo_entry;

typedef struct {
    memo_entry slots[MEMO_SLOTS];
    unsigned last_hash[MEMO_SLOTS];
    bool seen_twice; /* of the last text looked for: one that never repeats is not worth keeping */
} memo;

const memo_entry *memo_find(memo *known, const char *text, size_t size);

/* For the text that memo_find has just missed. */
void memo_keep(memo *known, const char *text, size_t size, json_t *args, operation_id op);
void memo_free(memo *known);
