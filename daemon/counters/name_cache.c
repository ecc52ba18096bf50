#include "daemon/counters/name_cache.h"

#include <stddef.h>
#include <stdlib.h>
#include <string.h>

/* The tables are sets of `spelling`, which leads back to its entry. The name's texts follow it,
 * unless they are the same, as they usually are. */
typedef struct {
    cached_name answer;
    char spelling[];
} entry;

static entry *entry_of(const char *spelling) {
    return (entry *)(void *)(spelling - offsetof(entry, spelling));
}

static void entry_free(void *spelling) {
    entry *own = entry_of(spelling);
    free(own->answer.refusal);
    free(own);
}

void name_cache_init(name_cache *cache) {
    for (name_kind kind = 0; kind < NAME_KINDS; kind++) {
        cache->stored[kind] = g_hash_table_new_full(g_str_hash, g_str_equal, entry_free, NULL);
        cache->recent[kind] = g_hash_table_new_full(g_str_hash, g_str_equal, entry_free, NULL);
    }
}

void name_cache_free(name_cache *cache) {
    for (name_kind kind = 0; kind < NAME_KINDS; kind++) {
        g_hash_table_unref(cache->stored[kind]);
        g_hash_table_unref(cache->recent[kind]);
    }
}

const cached_name *name_cache_find(const name_cache *cache, name_kind kind, const char *spelling) {
    char key[NAME_SIZE];
    store_key(cache->ignores_case, spelling, key);

    const char *found = g_hash_table_lookup(cache->stored[kind], key);
    if (!found)
        found = g_hash_table_lookup(cache->recent[kind], key);
    if (!found)
        return NULL;

    return &entry_of(found)->answer;
}

name name_cache_guess(const name_cache *cache, name_kind kind, const char *spelling,
                      char key[NAME_SIZE]) {
    const cached_name *known = name_cache_find(cache, kind, spelling);
    if (known && known->state != NAME_REFUSED)
        return known->name;

    store_key(cache->ignores_case, spelling, key);
    return (name){spelling, key};
}

static size_t size_unless_same(const char *text, const char *other) {
    if (text_equal(text, other))
        return 0;

    return strlen(text) + 1;
}

static entry *entry_new(const char *spelling, const char *text, const char *key) {
    size_t spelling_size = strlen(spelling) + 1;
    size_t key_size = size_unless_same(key, spelling);
    size_t text_size = size_unless_same(text, key);
    entry *made = allocate(offsetof(entry, spelling) + spelling_size + key_size + text_size);

    char *room = made->spelling;
    made->answer.name.key = memcpy(room, spelling, spelling_size);
    room += spelling_size;
    if (key_size)
        made->answer.name.key = memcpy(room, key, key_size);

    made->answer.name.text = made->answer.name.key;
    if (text_size)
        made->answer.name.text = memcpy(room + key_size, text, text_size);

    return made;
}

void name_cache_put(name_cache *cache, name_kind kind, const char *spelling, name_state state,
                    const char *text, const fault *refusal) {
    char spelling_key[NAME_SIZE];
    char key[NAME_SIZE];
    store_key(cache->ignores_case, spelling, spelling_key);
    store_key(cache->ignores_case, text, key);

    entry *made = entry_new(spelling_key, text, key);
    made->answer.state = state;
    if (refusal)
        made->answer.refusal = fault_copy(refusal);

    GHashTable *table = state == NAME_STORED ? cache->stored[kind] : cache->recent[kind];
    g_hash_table_add(table, made->spelling);
}

size_t name_cache_count(const name_cache *cache) {
    size_t count = 0;
    for (name_kind kind = 0; kind < NAME_KINDS; kind++)
        count += g_hash_table_size(cache->stored[kind]);

    return count;
}

void name_cache_forget_recent(name_cache *cache) {
    for (name_kind kind = 0; kind < NAME_KINDS; kind++)
        g_hash_table_remove_all(cache->recent[kind]);
}

void name_cache_forget_all(name_cache *cache) {
    name_cache_forget_recent(cache);
    for (name_kind kind = 0; kind < NAME_KINDS; kind++)
        g_hash_table_remove_all(cache->stored[kind]);
}

static gboolean has_text(void *spelling, void *value, void *text) {
    (void)value;
    return text_equal(entry_of(spelling)->answer.name.text, text);
}

void name_cache_forget(name_cache *cache, name_kind kind, const char *text) {
    g_hash_table_foreach_remove(cache->stored[kind], has_text, (char *)text);
}
