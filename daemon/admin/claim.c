/* code.claim. Applications send it, so it is an edit: it takes no revision, and has its own lane.
 */
#include "daemon/admin/admin.h"

#include "daemon/admin/tree.h"

static bool count_creation(task *task, const counter_spec *spec) {
    if (!creation_allowed(task->creation, spec, task->state.created, &task->why))
        return false;
    meta_count_created(task->store, 1);
    return true;
}

static bool claim_by_hand(task *task, const code_tree *tree, const char *key,
                          const counter_spec *siblings, int level) {
    const char *code = task->args->code.code;
    int64_t number;
    if (text_number(code + rule_length(&tree->rule, level), &number) &&
        number < tree->rule.start[level])
        return fail(&task->why, PKSEED_BAD_REQUEST, "'%s' is below %jd, where its level starts",
                    code, tree->rule.start[level]);

    json_auto_t *codes = json_pack("{sb}", code, true);
    return (claims_record(task->store, key, codes) ||
            fail(&task->why, PKSEED_CONFLICT, "'%s' has already been claimed", code)) &&
           count_creation(task, siblings);
}

static bool claim_counted(task *task, row_set *siblings, int64_t number) {
    siblings->target = number;
    if (!task_lock_counters(task, &siblings, 1) || !task_raise(task, &siblings, 1, false))
        return false;
    if (!siblings->moving)
        return fail(&task->why, PKSEED_CONFLICT,
                    "'%s' may have been issued: its counter has reached %jd", task->args->code.code,
                    siblings->value);
    return siblings->found > 0 || count_creation(task, &siblings->spec);
}

json_t *claim_code(task *task) {
    const char *code = task->args->code.code;
    if (!*code)
        return task_refuse(task, PKSEED_BAD_REQUEST, "'code' is empty");
    task_begin(task);
    if (task->state.importing)
        return task_refuse(task, PKSEED_UNAVAILABLE, IMPORT_UNFINISHED);

    char key[NAME_SIZE];
    code_tree tree;
    int depth;
    row_set *siblings = *task_new_sets(task, 1);
    if (!tree_load(task, &tree, key) || !tree_depth(task, &tree, code, &depth) ||
        !claims_counter_of(task->store, &tree, code, depth - 1, &siblings->spec, &task->why))
        return NULL;

    code_question parent = claims_ask_about_parent(task->store, siblings->spec.row, &tree.rule);
    claims_answer(task->store, &parent, 1);
    if (parent.code && !parent.taken && !claims_refuse_orphan(siblings->spec.row, &task->why))
        return NULL;

    int64_t number;
    if (!(rule_counted_number(&tree.rule, code, depth - 1, &number)
              ? claim_counted(task, siblings, number)
              : claim_by_hand(task, &tree, key, &siblings->spec, depth - 1)))
        return NULL;
    task_commit(task, tree.type, NULL, json_pack("{ss}", "code", code));
    return json_pack("{s[s]}", "ids", code);
}
