#include "daemon/counters/series_cache.h"

#include <stddef.h>
#include <stdlib.h>
#include <string.h>

/* The tables are sets of `key`, which leads back to its entry. */
static cached_series *entry_of(const char *key) {
    return (cached_series *)(void *)(key - offsetof(cached_series, key));
}

static void rules_free(void *freed) {
    series_rules *rules = freed;
    if (rules)
        timeline_free(&rules->line);
    free(rules);
}

static void entry_free(void *key) {
    cached_series *entry = entry_of(key);
    if (!entry->shares_rules)
        rules_free(entry->rules);
    free(entry);
}

void series_view_open(series_view *view, series_rules *of_type, const cached_series *found) {
    view->clock = found && found->rules ? found->rules : of_type;
    view->line = view->clock->line;
    if (!found || !found->shares_rules)
        return;

    fault ignored;
    view->own_stage = *view->line.stages;
    view->line.stages = &view->own_stage;
    format_parse(found->key + strlen(found->key) + 1, &view->own_stage.scheme.form, &ignored);
}

void series_cache_init(series_cache *cache) {
    cache->shared = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, rules_free);
    cache->known = g_hash_table_new_full(g_str_hash, g_str_equal, entry_free, NULL);
    cache->unknown = g_hash_table_new_full(g_str_hash, g_str_equal, entry_free, NULL);
    cache->overtaken = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

void series_cache_free(series_cache *cache) {
    g_hash_table_unref(cache->known);
    g_hash_table_unref(cache->unknown);
    g_hash_table_unref(cache->overtaken);
    g_hash_table_unref(cache->shared);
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

/* All of a stage but the text of its format. To be freed with g_free. */
static char *describe_settings(const char *key, const serial_type *stage) {
    char type[NAME_SIZE];
    counter_scope_type(key, type);

    json_auto_t *settings = serial_type_to_json(stage);
    json_object_set_new(settings, "format", json_integer(stage->scheme.period_fields));
    char *text = must_have(json_dumps(settings, JSON_COMPACT));
    char *described = g_strconcat(type, "\t", text, NULL);
    free(text);
    return described;
}

static series_rules *share(series_cache *cache, const char *key, series_rules *TAKEN rules) {
    g_autofree char *settings = describe_settings(key, rules->line.stages);
    series_rules *known = g_hash_table_lookup(cache->shared, settings);
    if (known) {
        rules_free(rules);
        return known;
    }

    g_hash_table_insert(cache->shared, g_strdup(settings), rules);
    return rules;
}

void series_cache_put(series_cache *cache, const char *key, const json_t *of_type,
                      const json_t *of_series, bool is_unknown) {
    if (cache->all_overtaken || g_hash_table_contains(cache->overtaken, key))
        return;

    series_rules *rules = NULL;
    if (of_series)
        rules = read_rules(of_type, of_series);

    bool shares = rules && rules->line.stage_count == 1 && rules->line.range_count == 0;
    const char *format_text = shares ? rules->line.stages->scheme.form.text : "";
    cached_series *entry =
        allocate(offsetof(cached_series, key) + strlen(key) + strlen(format_text) + 2);
    stpcpy(stpcpy(entry->key, key) + 1, format_text);

    entry->is_unknown = is_unknown;
    entry->shares_rules = shares;
    entry->rules = shares ? share(cache, key, rules) : rules;
    g_hash_table_add(is_unknown ? cache->unknown : cache->known, entry->key);
}

size_t series_cache_count(const series_cache *cache) {
    return MAX(g_hash_table_size(cache->known), g_hash_table_size(cache->shared));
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
    own[strcspn(own, "\t")] = '\0';
    return text_equal(own, type);
}

void series_cache_forget_type(series_cache *cache, const char *type) {
    g_hash_table_foreach_remove(cache->known, is_of_type, (char *)type);
    g_hash_table_foreach_remove(cache->shared, is_of_type, (char *)type);
    series_cache_forget_unknown(cache);
    cache->all_overtaken = true;
}

void series_cache_forget_unknown(series_cache *cache) {
    g_hash_table_remove_all(cache->unknown);
}

void series_cache_forget_all(series_cache *cache) {
    g_hash_table_remove_all(cache->known);
    g_hash_table_remove_all(cache->shared);
    series_cache_forget_unknown(cache);
    cache->all_overtaken = true;
}
