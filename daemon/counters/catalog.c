#include "daemon/counters/catalog.h"

#include "daemon/store/records/holds.h"

#include <stdlib.h>
#include <sys/param.h>

static definition *entry_for(catalog *catalog, definition_kind kind, const char *key) {
    definition *entry;
    HASH_FIND_STR(catalog->all[kind], key, entry);
    if (entry)
        return entry;

    entry = allocate(sizeof *entry);
    entry->key = duplicate(key);
    entry->name = duplicate(key);
    HASH_ADD_STR(catalog->all[kind], key, entry);
    return entry;
}

void catalog_free(catalog *catalog) {
    g_clear_pointer(&catalog->closings, g_hash_table_unref);
    g_clear_pointer(&catalog->holds, json_decref);
    g_clear_pointer(&catalog->stopped, json_decref);
    json_decref(catalog->retired);
    json_decref(catalog->printed);

    catalog->retired = NULL;
    catalog->printed = NULL;
    catalog->took_leaf = false;
    catalog->took_tinyid = false;

    for (int kind = 0; kind < CATALOG_KINDS; kind++) {
        definition *entry = catalog->all[kind];
        HASH_CLEAR(hh, catalog->all[kind]);
        while (entry) {
            definition *next = entry->hh.next;
            free(entry->key);
            free(entry->name);
            json_decref(entry->body);
            timeline_free(&entry->rules.line);
            free(entry);
            entry = next;
        }
    }
}

void catalog_reset(catalog *catalog) {
    catalog_free(catalog);
    if (catalog->series)
        series_cache_forget_all(catalog->series);

    for (const char *const *name = layout_builtin_names; *name; name++) {
        definition *entry = entry_for(catalog, KIND_LAYOUT, *name);
        layout_builtin(*name, &entry->as.layout);
    }
}

static void read_rules(catalog *catalog, definition *entry, const json_t *body) {
    if (catalog_needs_lookups(entry) || get_flag(entry->body, "has_series"))
        series_cache_forget_type(catalog->series, entry->key);

    json_decref(entry->body);
    entry->body = NULL;
    if (entry->as.serial.has_series || entry->as.serial.is_dated)
        entry->body = json_deep_copy(body);

    fault ignored;
    timeline_free(&entry->rules.line);
    entry->rules.today_minute = 0;
    if (!timeline_read(body, NULL, &entry->rules.line, &ignored))
        entry->unreadable = true;
}

void catalog_put(catalog *catalog, definition_kind kind, const char *key, const json_t *body,
                 int64_t revision) {
    definition *entry = entry_for(catalog, kind, key);
    if (revision <= entry->revision)
        return;

    free(entry->name);
    entry->name = duplicate(get_text(body, "name", key));
    entry->revision = revision;
    entry->has_no_keys = false;
    entry->unreadable = !definition_read(kind, body, &entry->as);
    if (kind == KIND_SERIAL)
        read_rules(catalog, entry, body);
}

bool catalog_needs_lookups(const definition *known) {
    return known->as.serial.has_series || known->as.serial.known_scopes;
}

void catalog_series_key(const definition *known, const char *scope_key, char key[NAME_SIZE]) {
    if (!numbering_is_scoped(&known->as.serial.scheme))
        scope_key = NULL;

    counter_scope_name(known->key, scope_key, key);
}

bool catalog_view(const catalog *catalog, const definition *known, const char *scope_key,
                  series_view *view) {
    const cached_series *found = NULL;
    if (known->as.serial.has_series) {
        char key[NAME_SIZE];
        catalog_series_key(known, scope_key, key);
        found = series_cache_find(catalog->series, key);
        if (!found)
            return false;
    }

    series_view_open(view, (series_rules *)&known->rules,
                     found); /* whose `today` is only a cache */
    return view->line.stage_count > 0;
}

bool catalog_has_ranges(const catalog *catalog) {
    for (const definition *known = catalog->all[KIND_SERIAL]; known; known = known->hh.next) {
        if (get_flag(known->body, "has_ranges"))
            return true;
    }

    return false;
}

void catalog_stop_scope(catalog *catalog, const char *key, const json_t *record) {
    if (!catalog->stopped)
        catalog->stopped = json_object();

    json_object_del(catalog->stopped, key);
    if (get_flag(record, "retired"))
        json_object_set_new_nocheck(
            catalog->stopped, key,
            json_pack("{sb sb}", "retired", true, "erased", get_flag(record, "erased")));
}

definition *catalog_find_key(const catalog *catalog, definition_kind kind, const char *key) {
    definition *entry;
    HASH_FIND_STR(catalog->all[kind], key, entry);
    return entry;
}

definition *catalog_find(const catalog *catalog, definition_kind kind, name type) {
    return catalog_find_key(catalog, kind, type.key);
}

definition *catalog_find_layout(const catalog *catalog, const char *layout) {
    char key[NAME_SIZE];
    text_fold(key, sizeof key, layout);
    return catalog_find_key(catalog, KIND_LAYOUT, key);
}

bool catalog_check_readable(const definition *known, fault *why) {
    if (known && known->unreadable)
        return fail(why, PKSEED_CONFLICT,
                    "the definition of '%.200s' in pk_definition is damaged: restore that row",
                    known->name);

    return true;
}

int64_t catalog_count(const catalog *catalog, definition_kind kind) {
    int64_t count = HASH_COUNT(catalog->all[kind]);
    if (kind != KIND_LAYOUT)
        return count;

    for (const char *const *name = layout_builtin_names; *name; name++)
        count--;

    return count;
}

void catalog_close(catalog *catalog, const char *key, closing closed) {
    if (!catalog->closings)
        catalog->closings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_hash_table_insert(catalog->closings, g_strdup(key), g_memdup2(&closed, sizeof closed));
}

static closing find_closing(const catalog *catalog, const char *key) {
    const closing *found = g_hash_table_lookup(catalog->closings, key);
    if (!found)
        return (closing){0};

    return *found;
}

int catalog_closed_before(const catalog *catalog, name type, name scope) {
    if (!catalog->closings)
        return 0;

    char key[NAME_SIZE];
    closings_key(type, scope, key);
    return closing_first_open_day(find_closing(catalog, type.key), find_closing(catalog, key));
}

void catalog_hold(catalog *catalog, const char *key, bool is_on, int64_t revision) {
    if (!catalog->holds)
        catalog->holds = json_object();
    json_object_set_new_nocheck(catalog->holds, key, json_integer(is_on ? revision : -revision));
}

bool catalog_holds_all(const catalog *catalog) {
    return get_number(catalog->holds, EVERY_SERIES, 0) > 0;
}

bool catalog_is_held(const catalog *catalog, name type, name scope) {
    if (!catalog->holds)
        return false;

    char key[NAME_SIZE];
    counter_scope_name(type.key, scope.key, key);
    int64_t own = get_number(catalog->holds, key, 0);
    if (own > 0 || get_number(catalog->holds, type.key, 0) > 0)
        return true;

    int64_t released = -own;
    return get_number(catalog->holds, EVERY_SERIES, 0) > released;
}

int64_t catalog_count_holds(const catalog *catalog) {
    int64_t count = 0;
    const char *key;
    const json_t *revision;
    json_object_foreach (catalog->holds, key, revision) {
        if (json_integer_value(revision) > 0)
            count++;
    }

    return count;
}

void catalog_retire(catalog *catalog, const char *key, const json_t *broadcast) {
    if (!catalog->retired)
        catalog->retired = json_object();

    json_object_del(catalog->retired, key);
    if (get_flag(broadcast, "retired"))
        json_object_set_new_nocheck(catalog->retired, key,
                                    json_deep_copy(json_object_get(broadcast, "groups")));
}

bool catalog_is_retired(const catalog *catalog, name type) {
    return catalog->retired && json_object_get(catalog->retired, type.key);
}

void catalog_keep_printed(catalog *catalog, const char *key, const char *printed) {
    if (!catalog->printed)
        catalog->printed = json_object();
    json_object_set_new_nocheck(catalog->printed, key, text_json(printed));
}

const char *catalog_printed_scope(const catalog *catalog, const definition *known,
                                  const char *scope, char room[NAME_SIZE]) {
    if (known->as.serial.exact_scopes) {
        text_copy(room, name_length_unmarked(scope) + 1, scope);
        return room;
    }
    if (!catalog->printed)
        return scope;

    counter_scope_name(known->key, scope, room);
    store_key(catalog->ignores_case, room, room);
    return get_text(catalog->printed, room, scope);
}
