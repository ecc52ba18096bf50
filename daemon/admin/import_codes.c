/* code.import. */
#include "daemon/admin/admin.h"

#include "daemon/admin/tree.h"

/* Notes a code and its ancestors: the highest number under each parent, and the codes by hand. */
static void gather(const rule *grades, const char *code, int depth, json_t *highest,
                   json_t *by_hand) {
    for (int level = 0; level < depth; level++) {
        char part[CODE_LENGTH + 1];
        int64_t number;
        bool counted = rule_counted_number(grades, code, level, &number);
        text_copy(part, rule_length(grades, counted ? level : level + 1) + 1, code);

        if (!counted)
            json_object_set_new(by_hand, part, json_true());
        else if (number > get_number(highest, part, 0))
            json_object_set_new(highest, part, json_integer(number));
    }
}

static bool raise_parents(task *task, const code_tree *tree, json_t *highest, int *raised) {
    row_set **sets = task_new_sets(task, json_object_size(highest));
    size_t count = 0;
    const char *parent;
    const json_t *number;
    json_object_foreach (highest, parent, number) {
        int depth;
        sets[count]->target = json_integer_value(number);
        if (!tree_depth(task, tree, parent, &depth) ||
            !claims_counter_of(task->store, tree, parent, depth, &sets[count++]->spec, &task->why))
            return false;
    }
    if (!task_raise(task, sets, count, false))
        return false;

    for (size_t i = 0; i < count; i++)
        *raised += sets[i]->moving;
    return true;
}

json_t *import_codes(task *task) {
    char key[NAME_SIZE], text[RULE_SIZE];
    code_tree tree;
    task_begin(task);
    if (!tree_load(task, &tree, key))
        return NULL;

    json_auto_t *highest = json_object(), *by_hand = json_object();
    const json_t *codes = task->args->code.codes;
    for (size_t i = 0; i < json_array_size(codes); i++) {
        const char *code = json_string_value(json_array_get(codes, i));
        int depth;
        if (!code || !*code)
            return task_refuse(task, PKSEED_BAD_REQUEST, "'codes' must be strings, and none empty");
        if (!tree_depth(task, &tree, code, &depth))
            return NULL;
        gather(&tree.rule, code, depth, highest, by_hand);
    }

    int raised = 0;
    if (!raise_parents(task, &tree, highest, &raised))
        return NULL;
    int claimed = (int)claims_record(task->store, key, by_hand);

    rule_print(&tree.rule, tree.rule.levels, text);
    json_t *reply = json_pack("{ss si si}", "rule", text, "raised", raised, "claimed", claimed);
    if (raised + claimed > 0)
        task_commit(task, tree.type, NULL, json_incref(reply));
    return reply;
}
