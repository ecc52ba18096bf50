/* Merging an export's serial type, or a series' own record, with this store's. */
#include "daemon/admin/transfer/import_page.h"

#include "daemon/admin/scopes/states.h"
#include "daemon/admin/transfer/export.h"

#include "common/model/serial/timeline.h"

#define SECRET "scramble_key"

/* These say what a type's series have done, and make no other definition. */
static const char *const marks[] = {"has_series", "has_ranges", "splits_rows", "pruned"};

/* Whether nothing has been issued under the key that the type has here. */
static bool may_change_secret(task *task, const page *page, name type, const json_t *ours) {
    if (get_flag(ours, "pruned") && page->has_own_key)
        return false;

    seed_row *rows;
    size_t count = seeds_of_type(task->store, KIND_SERIAL, type, SEEDS_OWN | SEEDS_PARTS, 0, &rows);
    for (size_t i = 0; i < count; i++) {
        const char *scope = counter_scope_in(store_kept_key(task->store, rows[i].name));
        if (page->has_own_key || !import_is_of_scope(page, (name){scope, scope}))
            return false;
    }

    return count > 0 || !get_flag(ours, "pruned");
}

/* Leaves both with the key that is to be kept. A copy has none, and so can never issue. */
static bool settle_secret(task *task, const page *page, name type, json_t *ours, json_t *theirs) {
    json_t *our_key = json_object_get(ours, SECRET);
    json_t *their_key = json_object_get(theirs, SECRET);
    if (get_flag(theirs, SECRET_WITHHELD)) {
        json_object_del(theirs, SECRET_WITHHELD);
        scope_write_state(task, &page->scope, json_pack("{sb}", "without_secret", true));
        json_object_set_new(theirs, SECRET, our_key ? json_incref(our_key) : scramble_new_key());
        return true;
    }

    if (!their_key)
        json_object_set(theirs, SECRET, our_key);
    if (!ours || !their_key || json_equal(our_key, their_key))
        return true;

    if (our_key && !may_change_secret(task, page, type, ours))
        return fail(&task->why, PKSEED_CONFLICT,
                    "'%.200s' is in use in this store under another scramble secret, so the "
                    "scope's values could repeat",
                    type.text);

    json_object_set(ours, SECRET, their_key);
    return true;
}

/* The same definition is safe after either past, and so after both. */
static void join_pasts(json_t *ours, json_t *theirs) {
    json_auto_t *both = json_object();
    json_object_update(both, json_object_get(ours, "earlier"));

    const char *name;
    json_t *use;
    json_object_foreach (json_object_get(theirs, "earlier"), name, use) {
        const json_t *own = json_object_get(both, name);
        bool are_digits = json_is_integer(own) && json_is_integer(use);
        if (own && !are_digits && !json_equal(own, use))
            return;
        if (!own || json_integer_value(use) > json_integer_value(own))
            json_object_set(both, name, use);
    }

    if (json_object_size(both) == 0 || json_object_size(both) > EARLIER_MAX)
        return;

    json_object_set(ours, "earlier", both);
    json_object_set(theirs, "earlier", both);
}

json_t *import_serial_type(task *task, const page *page, name type, json_t *stored,
                           json_t *theirs) {
    json_t *ours = task_keep(task, json_deep_copy(stored));
    bool is_of_scope = page->scope.count > 0;
    if (is_of_scope && !settle_secret(task, page, type, ours, theirs))
        return NULL;
    if (!ours)
        return theirs;

    if (is_of_scope)
        join_pasts(ours, theirs);
    for (size_t i = 0; i < COUNT_OF(marks); i++) {
        if (get_flag(ours, marks[i]) || get_flag(theirs, marks[i])) {
            json_object_set_new(ours, marks[i], json_true());
            json_object_set_new(theirs, marks[i], json_true());
        }
    }

    return ours;
}

/* Which ranges are used up is only a note, which each store makes when it finds out. */
static json_t *without_notes(const json_t *record) {
    json_t *copy = json_deep_copy(record);
    json_t *ranges = json_object_get(copy, "granted");
    for (size_t i = 0; i < json_array_size(ranges); i++)
        json_object_del(json_array_get(ranges, i), "used_up");
    return copy;
}

/* A trial has not kept the export's types, so it may not find this one. */
static bool check_series_is_sound(task *task, const name_cell *cell, const json_t *record) {
    json_auto_t *type = definitions_read(task->store, KIND_SERIAL, cell->names[NAME_TYPE].key);
    if (!type && task->args->dry_run)
        return true;

    timeline line = {0};
    fault why = {PKSEED_BAD_REQUEST, "its type is not defined"};
    bool is_sound =
        type && timeline_read(type, record, &line, &why) && timeline_is_safe(&line, &why);
    timeline_free(&line);
    if (is_sound)
        return true;

    return fail(&task->why, PKSEED_BAD_REQUEST, "the definition of '%.150s' is damaged: %.300s",
                cell->resolved, why.message);
}

json_t *import_series(task *task, const page *page, const name_cell *cell, json_t *ours,
                      json_t *theirs) {
    json_auto_t *our_terms = without_notes(ours);
    json_auto_t *their_terms = without_notes(theirs);
    if (json_equal(our_terms, their_terms))
        return ours;

    if (!check_series_is_sound(task, cell, theirs))
        return NULL;
    if (page->replaces)
        return theirs;

    if (ours)
        return task_refuse(task, PKSEED_CONFLICT,
                           "'%.200s' has another definition, or other ranges, in this store",
                           cell->resolved);

    seed_row *rows;
    size_t count =
        seeds_of_scope(task->store, cell->names[NAME_TYPE], cell->names[NAME_SCOPE], &rows);
    if (seeds_keep_used_serials(task->store, rows, count) > 0)
        return task_refuse(task, PKSEED_CONFLICT,
                           "'%.200s' is in use in this store without the definition or ranges that "
                           "it has in the export: give it those here first",
                           cell->resolved);

    return theirs;
}
