/* Keeps a register from giving out codes that may exist without its knowing. */
#include <string.h>

#include "daemon/admin/codes/tree.h"

#include "daemon/store/records/seeds.h"

/* `rules` keeps the definitions that have been read, with null for none. */
static const code_tree *defined_tree_of(task *task, json_t *rules, const char *row,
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
    return json_is_object(stored) && rule_from_json(stored, &grades, &ignored)
               ? code_tree_of_row(task->store, row, &grades, parent)
               : NULL;
}

size_t tree_all_counters(task *task, row_set ***sets) {
    json_auto_t *types = definitions_names(task->store, KIND_RULE), *rules = json_object();
    SCOPED_BUFFER all = {0};
    for (size_t i = 0; i < json_array_size(types); i++) {
        seed_row *rows;
        size_t count =
            seeds_of_rule(task->store, json_string_value(json_array_get(types, i)), &rows);
        if (count > 0)
            buffer_add(&all, (const char *)rows, count * sizeof *rows);
    }

    size_t count = 0, found = all.length / sizeof(seed_row);
    *sets = task_new_sets(task, found);
    for (size_t i = 0; i < found; i++) {
        const seed_row *row = (seed_row *)(void *)all.data + i;
        grade_code parent;
        const code_tree *tree = defined_tree_of(task, rules, row->name, &parent);
        if (tree)
            *(*sets)[count++] =
                (row_set){{KIND_RULE, row->name, true, tree->rule.start[parent.depth], INT64_MAX},
                          .target = row->value};
    }
    return count;
}

void tree_seal_counters(task *task, row_set **sets, size_t count) {
    json_auto_t *rules = json_object();
    register_writer writer = {.how = WRITE_OVER};
    for (size_t i = 0; i < count; i++) {
        grade_code parent;
        const code_tree *tree = defined_tree_of(task, rules, sets[i]->spec.row, &parent);
        if (tree && tree->rule.registered)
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

    row_set **sets;
    size_t found = tree_all_counters(task, &sets), chosen = 0;
    for (size_t i = 0; i < found; i++) {
        grade_code parent;
        const code_tree *tree = defined_tree_of(task, rules, sets[i]->spec.row, &parent);
        if (tree && json_object_get(lost, register_gap_mark(task->store, tree).row))
            sets[chosen++] = sets[i];
    }
    tree_seal_counters(task, sets, chosen);
}
