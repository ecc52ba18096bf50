#include "daemon/operations/memo.h"

#include <uthash.h>

static size_t slot_of(const char *text, size_t size) {
    unsigned hash;
    HASH_VALUE(text, size, hash);
    return hash % MEMO_SLOTS;
}

const memo_entry *memo_find(const memo *known, const char *text, size_t size) {
    const memo_entry *entry = size <= MEMO_TEXT ? &known->slots[slot_of(text, size)] : NULL;
    return entry && entry->args && entry->size == size && memcmp(entry->text, text, size) == 0
               ? entry
               : NULL;
}

void memo_keep(memo *known, const char *text, size_t size, json_t *args, operation_id op) {
    if ((int)op >= GENERATORS || size > MEMO_TEXT || json_object_get(args, "key") ||
        json_object_get(args, "tag"))
        return;
    memo_entry *entry = &known->slots[slot_of(text, size)];
    json_decref(entry->args);
    *entry = (memo_entry){json_incref(args), op, (int32_t)get_number(args, "count", 1),
                          (uint32_t)size, ""};
    memcpy(entry->text, text, size);
}

void memo_free(memo *known) {
    for (size_t i = 0; i < MEMO_SLOTS; i++)
        json_decref(known->slots[i].args);
}
