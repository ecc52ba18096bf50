#include "daemon/generators/catalog.h"

#include <stdlib.h>

static definition *entry_for(catalog *known, definition_kind kind, const char *key) {
    definition *entry;
    HASH_FIND_STR(known->all[kind], key, entry);
    if (entry)
        return entry;
    entry = allocate(sizeof *entry);
    entry->key = duplicate(key);
    entry->name = duplicate(key);
    HASH_ADD_STR(known->all[kind], key, entry);
    return entry;
}

void catalog_free(catalog *known) {
    for (int kind = 0; kind < CATALOG_KINDS; kind++) {
        definition *entry = known->all[kind];
        HASH_CLEAR(hh, known->all[kind]);
        while (entry) {
            definition *next = entry->hh.next;
            free(entry->key);
            free(entry->name);
            free(entry);
            entry = next;
        }
    }
}

void catalog_reset(catalog *known) {
    catalog_free(known);
    for (const char *const *name = layout_builtin_names; *name; name++)
        layout_builtin(*name, &entry_for(known, KIND_LAYOUT, *name)->plan);
}

void catalog_put(catalog *known, definition_kind kind, const char *key, const json_t *body,
                 int64_t revision) {
    definition *entry = entry_for(known, kind, key);
    fault why;
    if (revision <= entry->revision)
        return;
    free(entry->name);
    entry->name = duplicate(get_text(body, "name", key));
    entry->revision = revision;
    entry->today_minute = 0;
    bool readable = json_is_object(body) &&
                    (kind == KIND_SERIAL ? serial_type_from_json(body, &entry->serial, &why)
                     : kind == KIND_RULE ? rule_from_json(body, &entry->grades, &why)
                                         : layout_from_json(body, &entry->plan, &why));
    entry->unreadable = !readable;
}

void catalog_key(const catalog *known, definition_kind kind, const char *name,
                 char key[NAME_SIZE]) {
    store_key(known->ignores_case || kind == KIND_LAYOUT, name, key);
}

definition *catalog_find(const catalog *known, definition_kind kind, const char *name) {
    char key[NAME_SIZE];
    definition *entry = NULL;
    if (known->all[kind]) {
        catalog_key(known, kind, name, key);
        HASH_FIND_STR(known->all[kind], key, entry);
    }
    return entry;
}

bool catalog_consult(const catalog *known, definition_kind kind, const char *name,
                     definition **found, fault *why) {
    *found = catalog_find(known, kind, name);
    return !*found || !(*found)->unreadable ||
           fail(why, PKSEED_CONFLICT,
                "the definition of '%.200s' in pk_definition is damaged: restore that row", name);
}
