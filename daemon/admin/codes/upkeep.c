/* code.label, code.retire and code.restore. */
#include "daemon/admin/admin.h"

#include "daemon/admin/codes/tree.h"

static json_t *logged(const task *task, const char *name, json_t *TAKEN value) {
    return json_pack("{ss ss* so}", "code", task->args->code.code, "scope", task->args->scope.given,
                     name, value);
}

static const code_record *begin_on_code(task *task, const code_tree **tree, bool *under_retired) {
    if (!task_begin(task))
        return NULL;

    *tree = tree_load_registered(task, task->args->type);
    if (!*tree || !tree_check_open(task, *tree))
        return NULL;

    return tree_lock_record(task, *tree, under_retired);
}

json_t *label_code(task *task) {
    const code_arguments *args = &task->args->code;
    const code_tree *tree;
    bool under_retired;
    const code_record *found = begin_on_code(task, &tree, &under_retired);
    if (!found)
        return NULL;

    code_record renamed = *found;
    renamed.label = *args->label ? args->label : NULL;
    renamed.implied = false;

    bool changed = found->implied || !text_equal(found->label ? found->label : "", args->label);
    if (changed) {
        tree_register(task, WRITE_OVER, tree, &renamed, 1);
        task_commit(task, tree->type.text, logged(task, "label", text_json(found->label)),
                    logged(task, "label", text_json(renamed.label)));
    }

    return json_pack("{ss so sb}", "code", args->code, "label", text_json(renamed.label), "changed",
                     changed);
}

/* How many codes go with the top, itself included; or -1. */
static int count_affected(task *task, const code_tree *tree, const code_record *top) {
    code_record *below;
    size_t count = register_subtree(task->store, tree, &top->code, SUBTREE_MAX, &below);
    if (count == SUBTREE_MAX) {
        fault_set(&task->why, PKSEED_BAD_REQUEST,
                  "'%s' has over %d codes in it: take its children one by one",
                  task->args->code.code, SUBTREE_MAX);
        return -1;
    }

    int affected = 1;
    for (size_t i = 0; i < count; i++)
        affected += below[i].retired == top->retired;
    return affected;
}

static json_t *set_retired(task *task, bool retired) {
    const char *printed = task->args->code.code;
    const code_tree *tree;
    bool under_retired;
    const code_record *top = begin_on_code(task, &tree, &under_retired);
    if (!top)
        return NULL;

    if (top->moved_to)
        return task_refuse(task, PKSEED_CONFLICT, "'%s' has moved to '%.130s'", printed,
                           top->moved_to);
    if (under_retired && !retired)
        return task_refuse(task, PKSEED_CONFLICT,
                           "'%s' is under a retired code: restore that first", printed);

    int affected = 0;
    bool was_retired = top->retired > 0;
    if (was_retired != retired) {
        affected = count_affected(task, tree, top);
        if (affected < 0)
            return NULL;

        gate_set_retired(&task->gate, tree, &top->code, retired);
        task_commit(task, tree->type.text, logged(task, "retired", json_boolean(was_retired)),
                    logged(task, "retired", json_boolean(retired)));
    }

    return json_pack("{ss sb si sb}", "code", printed, "retired", retired, "codes", affected,
                     "changed", affected > 0);
}

json_t *retire_code(task *task) {
    return set_retired(task, true);
}

/* Lets a tree that has been widened issue again. */
static json_t *restore_top(task *task) {
    if (!task_begin(task))
        return NULL;

    const code_tree *tree = tree_load_registered(task, task->args->type);
    if (!tree)
        return NULL;

    const code_record *top = tree_read_top(task, tree);
    bool is_widened = top && top->moved_to;
    if (is_widened) {
        gate_set_copy_source(&task->gate, tree, NULL);
        task_commit(task, tree->type.text, logged(task, "retired", json_true()),
                    logged(task, "retired", json_false()));
    }

    return json_pack("{ss sb si sb}", "code", "", "retired", false, "codes", 0, "changed",
                     is_widened);
}

json_t *restore_code(task *task) {
    if (!*task->args->code.code)
        return restore_top(task);

    return set_retired(task, false);
}
