#include "daemon/operations/memo.h"

#include <uthash.h>

static unsigned hash_of(const char *text, size_t size) {
    unsigned hash;
    HASH_VALUE(text, size, hash);
    return hash;
}

const memo_entry *memo_find(memo *known, const char *text, size_t size) {
    known->seen_twice = false;
    if (size > MEMO_TEXT)
        return NULL;
    unsigned hash = hash_of(text, size), *last = &known->last_hash[hash % MEMO_SLOTS];
    const memo_entry *entry = &known->slots[hash % MEMO_SLOTS];
    known->seen_twice = *last == hash;
    *last = hash;
    return known->seen_twice && entry->args && entry->size == size &&
                   memcmp(entry->text, text, size) == 0
               ? entry
               : NULL;
}

void memo_keep(memo *known, const char *text, size_t size, json_t *args, operation_id op) {
    if (!known->seen_twice || (int)op >= GENERATORS)
        return;
    memo_entry *entry = &known->slots[hash_of(text, size) % MEMO_SLOTS];
    json_decref(entry->args);
    *entry = (memo_entry){json_incref(args), op, (int32_t)get_number(args, "count", 1),
                          (uint32_t)size, ""};
    memcpy(entry->text, text, size);
}

void memo_free(memo *known) {
    for (size_t i = 0; i < MEMO_SLOTS; i++)
        json_decref(known->slots[i].args);
}
