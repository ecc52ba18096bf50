#include "daemon/counters/catalog.h"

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
    json_decref(catalog->closings);
    json_decref(catalog->retired);
    catalog->closings = catalog->retired = NULL;
    catalog->took_leaf = catalog->took_tinyid = false;

    for (int kind = 0; kind < CATALOG_KINDS; kind++) {
        definition *entry = catalog->all[kind];
        HASH_CLEAR(hh, catalog->all[kind]);
        while (entry) {
            definition *next = entry->hh.next;
            free(entry->key);
            free(entry->name);
            free(entry);
            entry = next;
        }
    }
}

void catalog_reset(catalog *catalog) {
    catalog_free(catalog);
    for (const char *const *name = layout_builtin_names; *name; name++)
        layout_builtin(*name, &entry_for(catalog, KIND_LAYOUT, *name)->as.layout);
}

void catalog_put(catalog *catalog, definition_kind kind, const char *key, const json_t *body,
                 int64_t revision) {
    definition *entry = entry_for(catalog, kind, key);
    if (revision <= entry->revision)
        return;
    free(entry->name);
    entry->name = duplicate(get_text(body, "name", key));
    entry->revision = revision;
    entry->today_minute = 0;
    entry->unreadable = !definition_read(kind, body, &entry->as);
}

void catalog_key(const catalog *catalog, definition_kind kind, const char *name,
                 char key[NAME_SIZE]) {
    store_key(catalog->ignores_case || kind == KIND_LAYOUT, name, key);
}

definition *catalog_find(const catalog *catalog, definition_kind kind, const char *name) {
    char key[NAME_SIZE];
    definition *entry = NULL;
    if (catalog->all[kind]) {
        catalog_key(catalog, kind, name, key);
        HASH_FIND_STR(catalog->all[kind], key, entry);
    }
    return entry;
}

bool catalog_consult(const catalog *catalog, definition_kind kind, const char *name,
                     definition **found, fault *why) {
    *found = catalog_find(catalog, kind, name);
    return !*found || !(*found)->unreadable ||
           fail(why, PKSEED_CONFLICT,
                "the definition of '%.200s' in pk_definition is damaged: restore that row", name);
}

int64_t catalog_count(const catalog *catalog, definition_kind kind) {
    int64_t count = HASH_COUNT(catalog->all[kind]);
    for (const char *const *name = layout_builtin_names; kind == KIND_LAYOUT && *name; name++)
        count--;
    return count;
}

void catalog_close(catalog *catalog, const char *key, int before) {
    if (!catalog->closings)
        catalog->closings = json_object();
    json_object_set_new_nocheck(catalog->closings, key, json_integer(before));
}

static int closed_before(const catalog *catalog, const char *type, const char *scope) {
    char key[NAME_SIZE];
    counter_scope_name(type, scope, key);
    catalog_key(catalog, KIND_SERIAL, key, key);
    return (int)get_number(catalog->closings, key, 0);
}

int catalog_closed_before(const catalog *catalog, const char *type, const char *scope) {
    if (!catalog->closings)
        return 0;

    int whole = closed_before(catalog, type, NULL),
        own = scope ? closed_before(catalog, type, scope) : 0;
    return MAX(whole, own);
}

void catalog_retire(catalog *catalog, const char *key, const json_t *notice) {
    if (!catalog->retired)
        catalog->retired = json_object();

    json_object_del(catalog->retired, key);
    if (get_flag(notice, "retired"))
        json_object_set_new_nocheck(catalog->retired, key,
                                    json_deep_copy(json_object_get(notice, "groups")));
}

bool catalog_is_retired(const catalog *catalog, const char *type) {
    char key[NAME_SIZE];
    if (!catalog->retired)
        return false;

    catalog_key(catalog, KIND_SERIAL, type, key);
    return json_object_get(catalog->retired, key);
}
