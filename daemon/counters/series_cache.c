#include "daemon/counters/series_cache.h"

#include <stddef.h>
#include <stdlib.h>
#include <string.h>

/* The tables are sets of `key`, which leads back to its entry. */
static cached_series *entry_of(const char *key) {
    return (cached_series *)(void *)(key - offsetof(cached_series, key));
}

static void entry_free(void *key) {
    cached_series *entry = entry_of(key);
    if (entry->own)
        timeline_free(&entry->own->line);

    free(entry->own);
    free(entry);
}

void series_cache_init(series_cache *cache) {
    cache->known = g_hash_table_new_full(g_str_hash, g_str_equal, entry_free, NULL);
    cache->unknown = g_hash_table_new_full(g_str_hash, g_str_equal, entry_free, NULL);
    cache->overtaken = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

void series_cache_free(series_cache *cache) {
    g_hash_table_unref(cache->known);
    g_hash_table_unref(cache->unknown);
    g_hash_table_unref(cache->overtaken);
}

const cached_series *series_cache_find(const series_cache *cache, const char *key) {
    const char *found = g_hash_table_lookup(cache->known, key);
    if (!found)
        found = g_hash_table_lookup(cache->unknown, key);
    if (!found)
        return NULL;

    return entry_of(found);
}

void series_cache_watch(series_cache *cache, bool is_on) {
    g_hash_table_remove_all(cache->overtaken);
    cache->all_overtaken = false;
    cache->is_watching = is_on;
}

static series_rules *read_rules(const json_t *of_type, const json_t *of_series) {
    series_rules *rules = allocate(sizeof *rules);
    fault ignored;
    if (!json_is_object(of_series) || !timeline_read(of_type, of_series, &rules->line, &ignored))
        timeline_free(&rules->line);

    return rules;
}

void series_cache_put(series_cache *cache, const char *key, const json_t *of_type,
                      const json_t *of_series, bool is_unknown) {
    if (cache->all_overtaken || g_hash_table_contains(cache->overtaken, key))
        return;

    size_t size = strlen(key) + 1;
    cached_series *entry = allocate(sizeof *entry + size);
    memcpy(entry->key, key, size);
    entry->is_unknown = is_unknown;
    if (of_series)
        entry->own = read_rules(of_type, of_series);

    g_hash_table_add(is_unknown ? cache->unknown : cache->known, entry->key);
}

size_t series_cache_count(const series_cache *cache) {
    return g_hash_table_size(cache->known);
}

void series_cache_forget(series_cache *cache, const char *key) {
    g_hash_table_remove(cache->known, key);
    g_hash_table_remove(cache->unknown, key);
    if (cache->is_watching)
        g_hash_table_add(cache->overtaken, g_strdup(key));
}

static gboolean is_of_type(void *key, void *value, void *type) {
    (void)value;
    char own[NAME_SIZE];
    counter_scope_type(key, own);
    return text_equal(own, type);
}

void series_cache_forget_type(series_cache *cache, const char *type) {
    g_hash_table_foreach_remove(cache->known, is_of_type, (char *)type);
    series_cache_forget_unknown(cache);
    cache->all_overtaken = true;
}

void series_cache_forget_unknown(series_cache *cache) {
    g_hash_table_remove_all(cache->unknown);
}

void series_cache_forget_all(series_cache *cache) {
    g_hash_table_remove_all(cache->known);
    series_cache_forget_unknown(cache);
    cache->all_overtaken = true;
}
