/* Keeps a register from giving out codes that may exist without its knowing. */
#include <string.h>

#include "daemon/admin/codes/tree.h"

#include "daemon/store/records/seeds.h"

static void add_counters(task *task, name type, buffer *all) {
    store *store = task->store;
    json_auto_t *stored = definitions_read(store, KIND_RULE, type.key);
    rule *grades = store_allocate(store, sizeof *grades);
    fault ignored;
    if (!rule_from_json(stored, grades, &ignored))
        return;

    seed_row *rows;
    size_t count = seeds_of_rule(store, type, &rows);
    row_set **sets = rows_new_sets(store, count);
    for (size_t i = 0; i < count; i++) {
        counter_parts parts;
        if (!counter_split(KIND_RULE, rows[i].name, &parts))
            continue;
        if (!rule_begins(&parts.rule, grades))
            continue;

        sets[i]->spec = (counter_spec){.kind = KIND_RULE,
                                       .row = rows[i].name,
                                       .defined = true,
                                       .floor = grades->start[parts.depth],
                                       .ceiling = INT64_MAX,
                                       .rule = grades};
        sets[i]->target = rows[i].value;
        buffer_add(all, (const char *)&sets[i], sizeof(row_set *));
    }
}

size_t tree_all_counters(task *task, row_set ***sets) {
    json_auto_t *keys = definitions_names(task->store, KIND_RULE);
    SCOPED_BUFFER all = {0};
    for (size_t i = 0; i < json_array_size(keys); i++) {
        const char *key = json_string_value(json_array_get(keys, i));
        add_counters(task, names_own(task->store, key), &all);
    }

    *sets = store_allocate(task->store, all.length);
    memcpy(*sets, buffer_text(&all), all.length);
    return all.length / sizeof(row_set *);
}

size_t tree_counters(task *task, const code_tree *tree, row_set ***sets) {
    SCOPED_BUFFER of_type = {0};
    add_counters(task, tree->type, &of_type);

    row_set **all = store_allocate(task->store, of_type.length);
    memcpy(all, buffer_text(&of_type), of_type.length);

    size_t count = 0;
    for (size_t i = 0; i < of_type.length / sizeof(row_set *); i++) {
        grade_code parent;
        const code_tree *own =
            code_tree_of_row(task->store, all[i]->spec.row, &tree->rule, &parent);
        if (own && text_equal(own->key, tree->key))
            all[count++] = all[i];
    }

    *sets = all;
    return count;
}

void tree_close_lost_gaps(task *task, row_set **marks, size_t count) {
    g_autoptr(GHashTable) lost = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < count; i++) {
        const char *row = marks[i]->spec.row;
        bool is_node_mark = strchr(row, *counter_separator(KIND_LAYOUT)) != NULL;
        if (!is_node_mark)
            g_hash_table_add(lost, (char *)row);
    }
    if (g_hash_table_size(lost) == 0)
        return;

    row_set **sets;
    size_t found = tree_all_counters(task, &sets);

    size_t chosen = 0;
    for (size_t i = 0; i < found; i++) {
        grade_code parent;
        const code_tree *tree =
            code_tree_of_row(task->store, sets[i]->spec.row, sets[i]->spec.rule, &parent);
        if (tree && g_hash_table_contains(lost, register_gap_mark(task->store, tree).row))
            sets[chosen++] = sets[i];
    }

    gate_hide_codes(&task->gate, sets, chosen);
}
