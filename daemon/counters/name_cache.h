/* The names of the spellings that this daemon has looked up.
 *
 * What pk_name holds never changes, and is kept. Any other answer could be overtaken by another
 * daemon, so it is kept only for a moment, and the store checks it again before it is written. */
#pragma once

#include "daemon/store/names/names.h"

#include <glib.h>

typedef struct {
    name name;
    fault *refusal;
    name_state state;
} cached_name;

typedef struct {
    GHashTable *stored[NAME_KINDS];
    GHashTable *recent[NAME_KINDS];
    bool ignores_case;
} name_cache;

void name_cache_init(name_cache *cache);
void name_cache_free(name_cache *cache);

/* NULL if it must be looked up. The entry lasts until the cache is next changed. */
const cached_name *name_cache_find(const name_cache *cache, name_kind kind, const char *spelling);

/* For what is only a hint: the name, or else what a new one would be. `key` is room for that. */
name name_cache_guess(const name_cache *cache, name_kind kind, const char *spelling,
                      char key[NAME_SIZE]);

void name_cache_put(name_cache *cache, name_kind kind, const char *spelling, name_state state,
                    const char *text, const fault *refusal);

size_t name_cache_count(const name_cache *cache);
void name_cache_forget_recent(name_cache *cache);
void name_cache_forget_all(name_cache *cache);

/* Every spelling of this name, which a restore has lost. */
void name_cache_forget(name_cache *cache, name_kind kind, const char *text);
