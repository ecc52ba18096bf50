/* The series that have been looked up, of types whose scopes have records of their own or must be
 * added. There can be too many of those to read at the start. */
#pragma once

#include "common/model/counter_name.h"
#include "common/model/serial/timeline.h"

#include <glib.h>

/* What a series issues by. */
typedef struct {
    timeline line;   /* empty if it is damaged */
    day_facts today; /* as worked out in `today_minute` */
    int64_t today_minute;
} series_rules;

/* Most scopes differ in little but a prefix, so they share their rules and keep only their format.
 */
typedef struct {
    series_rules *rules; /* NULL if it has only its type's */
    bool shares_rules;
    bool is_unknown; /* its scope should have been added */
    char key[];      /* as counter_scope_name gives it; then its format, if it shares rules */
} cached_series;

/* One series' rules, put together. It points into itself, so it is not copied. */
typedef struct {
    timeline line;
    series_rules *clock; /* which has its `today` */
    serial_type own_stage;
} series_view;

/* `found` may be NULL, for a series that follows its type. */
void series_view_open(series_view *view, series_rules *of_type, const cached_series *found);

typedef struct {
    GHashTable *shared; /* rules, by their type's key, a tab and their settings */
    GHashTable *known;
    GHashTable *unknown; /* kept only for a moment, so that mistyped scopes do not pile up */

    /* What has changed since the look-up that is under way began. */
    GHashTable *overtaken;
    bool is_watching;
    bool all_overtaken;
} series_cache;

void series_cache_init(series_cache *cache);
void series_cache_free(series_cache *cache);

const cached_series *series_cache_find(const series_cache *cache, const char *key); /* or NULL */

/* Around a look-up. What it has read is passed over if a change has overtaken it. */
void series_cache_watch(series_cache *cache, bool is_on);
void series_cache_put(series_cache *cache, const char *key, const json_t *of_type,
                      const json_t *of_series, bool is_unknown);

size_t series_cache_count(const series_cache *cache);
void series_cache_forget(series_cache *cache, const char *key);
void series_cache_forget_type(series_cache *cache, const char *type);
void series_cache_forget_unknown(series_cache *cache);
void series_cache_forget_all(series_cache *cache);
