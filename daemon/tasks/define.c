/* rule.define and layout.define, and what all definitions share. */
#include "daemon/tasks/tasks.h"

#include <string.h>

enum { TYPES_MAX = 10000, LAYOUTS_MAX = 100 };

json_t *task_store_definition(task *t, definition_kind kind, const char *key, json_t *old,
                              json_t *body) {
    json_auto_t *stored = body;
    const char *subject = kind == KIND_LAYOUT ? "layout" : "type";
    int64_t most = kind == KIND_LAYOUT ? LAYOUTS_MAX : TYPES_MAX;
    if (!old && db_value(t->sql, "SELECT COUNT(*) FROM pk_definition WHERE kind = %s",
                         kind_names[kind]) >= most)
        return task_refuse(t, PKSEED_BAD_REQUEST,
                           "there are %jd %s definitions, which is the limit", most,
                           kind_names[kind]);
    if (!old && kind != KIND_LAYOUT && !rows_check_spelling(t->on, kind, key, &t->why))
        return NULL;
    const char *name = get_text(old, "name", get_text(t->args, subject, key));
    json_t *reply = json_pack("{ss}", subject, name);
    json_object_update(reply, stored);
    json_object_del(reply, "earlier");
    json_object_set_new(stored, "name", json_string(name));
    bool changed = !json_equal(old, stored);
    json_object_set_new(reply, "changed", json_boolean(changed));
    if (changed) {
        change_write_definition(t->sql, t->revision, kind, key, stored);
        task_commit(t, name, json_incref(old), json_incref(stored));
    }
    return reply;
}

void task_touch_rows(task *t, const char *condition) {
    db_change(t->sql,
              "UPDATE pk_seed SET version = COALESCE(version, 0) + 1"
              " WHERE (%-s) AND COALESCE(version, 0) < %jd",
              condition, t->on->facts.version_max);
}

/* What a request leaves out stays as it is, on the levels that are kept. */
static void inherit(const json_t *args, const rule *old, rule *new) {
    size_t kept = 0;
    for (int level = 0; level < new->levels && old->width[level] == new->width[level]; level++)
        kept += sizeof(int64_t);
    if (!json_object_get(args, "start"))
        memcpy(new->start, old->start, kept);
    if (!json_object_get(args, "max"))
        memcpy(new->max, old->max, kept);
    if (!json_object_get(args, "require_parent"))
        new->require_parent = old->require_parent;
}

static bool only_gains_levels(const rule *old, const rule *new) {
    size_t kept = (size_t)old->levels * sizeof(int64_t);
    return rule_begins(old, new) &&
           old->require_parent == new->require_parent &&memcmp(old->start, new->start, kept) == 0 &&
           memcmp(old->max, new->max, kept) == 0;
}

static bool narrows_a_level(const rule *grades) {
    for (int level = 0; level < grades->levels; level++)
        if (grades->max[level] < largest_of_width(grades->width[level]))
            return true;
    return false;
}

/* Checks the type's counters, which requests may have made before any definition. */
static bool counters_allow(task *t, const char *type, const rule *new, bool first, bool *used) {
    SCOPED_BUFFER own = {0};
    db_add_like(t->sql, &own, "type", "", type, "-%");
    if (first && narrows_a_level(new))
        task_touch_rows(t, own.data);
    const db_rows *rows = db_query(t->sql, "SELECT type, value FROM pk_seed WHERE %-s", own.data);
    for (size_t i = 0; i < rows->count; i++) {
        rule_row_parts parts;
        char text[RULE_SIZE];
        if (!rule_split_row(db_text(rows, i, 0), &parts) ||
            text_characters(parts.type) != text_characters(type))
            continue;
        *used = true;
        if (first && !store_same_key(t->on->facts.ignores_case, parts.type, type))
            return fail(&t->why, PKSEED_CONFLICT,
                        "pk_seed takes '%.200s' for '%.200s', which is in use: spell it that way",
                        type, parts.type);
        rule_print(&parts.grades, parts.grades.levels, text);
        if (!rule_begins(&parts.grades, new))
            return fail(
                &t->why, PKSEED_CONFLICT,
                "'%.200s' has codes under the rule %s, which may only gain levels at its end", type,
                text);
        if (first && db_number(rows, i, 1) > new->max[parts.depth])
            return fail(&t->why, PKSEED_CONFLICT, "'%.200s' is already past the 'max' of level %d",
                        db_text(rows, i, 0), parts.depth + 1);
    }
    return true;
}

json_t *task_define_rule(task *t) {
    const char *type = get_text(t->args, "type", "");
    char key[NAME_SIZE], text[RULE_SIZE], row[NAME_SIZE];
    rule old, new;
    if (!rule_from_json(t->args, &new, &t->why))
        return NULL;
    rule_print(&new, new.levels, text);
    if (!rule_row(type, text, "", row, &t->why))
        return NULL;
    task_begin(t);
    json_auto_t *stored = task_definition(t, KIND_RULE, type, key);
    if (stored && !rule_from_json(stored, &old, &t->why))
        return NULL;
    if (stored)
        inherit(t->args, &old, &new);
    json_auto_t *body = rule_to_json(&new);
    bool used = db_value(t->sql, "SELECT 1 FROM pk_claim WHERE type = %s LIMIT 1", key);
    if (!rule_from_json(body, &new, &t->why) || !counters_allow(t, type, &new, !stored, &used))
        return NULL;
    if (stored && used && !only_gains_levels(&old, &new))
        return task_refuse(t, PKSEED_CONFLICT,
                           "the rule of '%.200s' is in use, and may only gain levels at its end",
                           type);
    return task_store_definition(t, KIND_RULE, key, stored, json_incref(body));
}

json_t *task_define_layout(task *t) {
    char key[NAME_SIZE];
    layout plan;
    text_fold(key, sizeof key, get_text(t->args, "layout", ""));
    if (key[strspn(key, "abcdefghijklmnopqrstuvwxyz0123456789_-")])
        return task_refuse(t, PKSEED_BAD_REQUEST,
                           "'layout' may have only ASCII letters, digits, '_' and '-'");
    if (layout_builtin(key, &plan))
        return task_refuse(t, PKSEED_CONFLICT, "the layout '%.32s' is built in", key);
    if (!layout_from_json(t->args, &plan, &t->why))
        return NULL;
    if (plan.epoch_ms > t->now_ms)
        return task_refuse(t, PKSEED_BAD_REQUEST, "'epoch' is in the future");
    if (layout_position_at(&plan, t->now_ms) > layout_last_position(&plan))
        return task_refuse(
            t, PKSEED_BAD_REQUEST,
            "the time field has already run out: give it more bits or a later epoch");
    task_begin(t);
    json_auto_t *stored = change_read_definition(t->sql, KIND_LAYOUT, key);
    json_auto_t *body = layout_to_json(&plan), *was = json_copy(stored);
    SCOPED_BUFFER own = {0};
    json_object_del(was, "name");
    db_add_like(t->sql, &own, "type", "", key, ":%");
    if (stored && !json_equal(was, body) &&
        db_value(t->sql, "SELECT 1 FROM pk_mark WHERE %-s LIMIT 1", own.data))
        return task_refuse(t, PKSEED_CONFLICT,
                           "the layout '%.32s' has been used and cannot change: define another",
                           key);
    return task_store_definition(t, KIND_LAYOUT, key, stored, json_incref(body));
}
