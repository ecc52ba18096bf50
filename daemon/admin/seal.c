/* Keeps a register from giving out codes that may exist without its knowing. */
#include <string.h>

#include "daemon/admin/tree.h"

#include "daemon/store/seeds.h"

/* `rules` keeps the definitions that have been read, with null for none. */
static const code_tree *registered_tree_of(task *task, json_t *rules, const char *row,
                                           grade_code *parent) {
    counter_parts parts;
    char key[NAME_SIZE];
    if (!counter_split(KIND_RULE, row, &parts))
        return NULL;

    if (!json_object_get(rules, parts.name.type)) {
        json_t *stored = task_definition(task, KIND_RULE, parts.name.type, key);
        json_object_set_new_nocheck(rules, parts.name.type, stored ? stored : json_null());
    }

    rule grades;
    fault ignored;
    const json_t *stored = json_object_get(rules, parts.name.type);
    return get_flag(stored, "register") && rule_from_json(stored, &grades, &ignored)
               ? code_tree_of_row(task->store, row, &grades, parent)
               : NULL;
}

void tree_seal_counters(task *task, row_set **sets, size_t count) {
    json_auto_t *rules = json_object();
    register_writer writer = {.how = WRITE_OVER};
    for (size_t i = 0; i < count; i++) {
        grade_code parent;
        const code_tree *tree =
            sets[i]->moving ? registered_tree_of(task, rules, sets[i]->spec.row, &parent) : NULL;
        if (tree)
            register_seal(task->store, &writer, tree, &parent, sets[i]->target);
    }
    register_flush(task->store, &writer);
}

void tree_seal_lost_gaps(task *task, row_set **marks, size_t count) {
    json_auto_t *lost = json_object(), *rules = json_object();
    for (size_t i = 0; i < count; i++)
        if (!strchr(marks[i]->spec.row, *counter_separator(KIND_LAYOUT)))
            json_object_set_new(lost, marks[i]->spec.row, json_true());
    if (json_object_size(lost) == 0)
        return;

    json_auto_t *types = definitions_names(task->store, KIND_RULE);
    register_writer writer = {.how = WRITE_OVER};
    for (size_t i = 0; i < json_array_size(types); i++) {
        seed_row *rows;
        size_t found =
            seeds_of_type(task->store, KIND_RULE, json_string_value(json_array_get(types, i)),
                          SEEDS_PARTS, 0, &rows);
        for (size_t j = 0; j < found; j++) {
            grade_code parent;
            const code_tree *tree = registered_tree_of(task, rules, rows[j].name, &parent);
            if (tree && json_object_get(lost, register_gap_mark(task->store, tree).row))
                register_seal(task->store, &writer, tree, &parent, rows[j].value);
        }
    }
    register_flush(task->store, &writer);
}
