/* rule.define. */
#include "daemon/admin/admin.h"

#include "daemon/store/claims.h"
#include "daemon/store/seeds.h"

#include <string.h>

/* What a request leaves out stays as it is, on the levels that are kept. */
static void inherit(const json_t *given, const rule *old, rule *new) {
    size_t kept = 0;
    for (int level = 0; level < new->levels && old->width[level] == new->width[level]; level++)
        kept += sizeof(int64_t);

    if (!json_object_get(given, "start"))
        memcpy(new->start, old->start, kept);
    if (!json_object_get(given, "max"))
        memcpy(new->max, old->max, kept);
    if (!json_object_get(given, "require_parent"))
        new->require_parent = old->require_parent;
}

static bool only_gains_levels(const rule *old, const rule *new) {
    size_t kept = (size_t)old->levels * sizeof(int64_t);
    bool same_bounds =
        memcmp(old->start, new->start, kept) == 0 && memcmp(old->max, new->max, kept) == 0;
    return rule_begins(old, new) && same_bounds && old->require_parent == new->require_parent;
}

static bool narrows_a_level(const rule *grades) {
    for (int level = 0; level < grades->levels; level++)
        if (grades->max[level] < largest_of_width(grades->width[level]))
            return true;
    return false;
}

/* Checks the type's counters, which requests may have made before any definition. */
static bool counters_allow(task *task, const char *type, const rule *new, bool first, bool *used) {
    if (first && narrows_a_level(new))
        seeds_touch(task->store, KIND_RULE, type, SEEDS_PARTS);

    seed_row *rows;
    size_t count = seeds_of_type(task->store, KIND_RULE, type, SEEDS_PARTS, 0, &rows);
    for (size_t i = 0; i < count; i++) {
        counter_parts parts;
        if (!counter_split(KIND_RULE, rows[i].name, &parts) ||
            text_characters(parts.name.type) != text_characters(type))
            continue;

        char text[RULE_SIZE];
        rule_print(&parts.rule, parts.rule.levels, text);
        *used = true;
        if (first && !store_same_key(task->store->facts.ignores_case, parts.name.type, type))
            return fail(&task->why, PKSEED_CONFLICT,
                        "pk_seed takes '%.200s' for '%.200s', which is in use: spell it that way",
                        type, parts.name.type);
        if (!rule_begins(&parts.rule, new))
            return fail(
                &task->why, PKSEED_CONFLICT,
                "'%.200s' has codes under the rule %s, which may only gain levels at its end", type,
                text);
        if (first && rows[i].value > new->max[parts.depth])
            return fail(&task->why, PKSEED_CONFLICT,
                        "'%.200s' is already past the 'max' of level %d", rows[i].name,
                        parts.depth + 1);
    }
    return true;
}

json_t *define_rule(task *task) {
    const define_arguments *args = &task->args->define;
    char key[NAME_SIZE], row[NAME_SIZE];
    rule old, new;
    if (!rule_from_json(args->given, &new, &task->why) ||
        !counter_row(&(counter_name){KIND_RULE, args->name, .rule = &new, .parent = ""}, row,
                     &task->why))
        return NULL;

    task_begin(task);
    json_auto_t *stored = task_definition(task, KIND_RULE, args->name, key);
    if (stored && !rule_from_json(stored, &old, &task->why))
        return NULL;
    if (stored)
        inherit(args->given, &old, &new);

    json_auto_t *body = rule_to_json(&new);
    bool used = claims_any(task->store, key);
    if (!rule_from_json(body, &new, &task->why) ||
        !counters_allow(task, args->name, &new, !stored, &used))
        return NULL;
    if (stored && used && !only_gains_levels(&old, &new))
        return task_refuse(task, PKSEED_CONFLICT,
                           "the rule of '%.200s' is in use, and may only gain levels at its end",
                           args->name);
    return store_definition(task, KIND_RULE, key, stored, json_incref(body));
}
