/* code.claim. Applications send it, so it is a client write: it takes no revision, and has its own
 * worker pool. */
#include <stdio.h>
#include <string.h>

#include "daemon/admin/admin.h"

#include "daemon/admin/codes/tree.h"

static bool check_unused(task *task, const child_allocation *siblings, const grade_code *code,
                         int64_t number) {
    const code_record *found = NULL;
    family_size size;
    register_read(task->store, siblings->tree, code, 1, REGISTER_PEEK, &found);
    register_count(task->store, siblings->tree, &siblings->parent, 1, &size);

    const char *printed = task->args->code.code;
    if (found && found->retired)
        return fail(&task->why, PKSEED_CONFLICT, "'%s' has been retired, and is never issued again",
                    printed);
    if (found)
        return fail(&task->why, PKSEED_CONFLICT, "'%s' is taken", printed);

    bool is_counted = code_is_counted(&siblings->tree->rule, code);
    if (is_counted && size.below_floor > 0 && number <= size.below_floor)
        return fail(
            &task->why, PKSEED_CONFLICT,
            "'%s' may have been issued before its counter was recovered or raised to %jd. If "
            "it exists, import it",
            printed, size.below_floor);

    return true;
}

/* Numbers below a `start` may have been issued before it was defined. */
static bool check_from_start(task *task, const child_allocation *siblings, const grade_code *code) {
    const rule *grades = &siblings->tree->rule;
    int level = siblings->parent.depth;

    int64_t number;
    if (!mask_read(rule_mask(grades, level), code->plain + strlen(siblings->parent.plain), &number))
        return true;
    if (number == 0 && grades->registered)
        return true;

    int64_t start = rule_first(grades, level);
    if (number < start)
        return fail(&task->why, PKSEED_BAD_REQUEST, "'%s' is below %jd, where its level starts",
                    task->args->code.code, start);

    return true;
}

static bool claim_registered(task *task, child_allocation *siblings, const grade_code *code,
                             int64_t number) {
    if (!tree_note_child(task, siblings, number))
        return false;
    if (!check_unused(task, siblings, code, number))
        return false;
    if (!check_from_start(task, siblings, code))
        return false;

    code_record record = {*code, .label = task->args->code.label};
    tree_register(task, WRITE_NEW, siblings->tree, &record, 1);

    return tree_close_child_allocation(task, siblings);
}

static bool claim_by_hand(task *task, child_allocation *siblings, const grade_code *code) {
    const char *printed = task->args->code.code;
    if (!check_from_start(task, siblings, code))
        return false;

    json_auto_t *codes = json_pack("{sb}", code->plain, true);
    int64_t added;
    if (!gate_claim(&task->gate, siblings->tree, codes, &added))
        return false;
    if (added == 0)
        return fail(&task->why, PKSEED_CONFLICT, "'%s' has already been claimed", printed);

    return true;
}

static bool refuse_passed(task *task, const child_allocation *siblings) {
    return fail(&task->why, PKSEED_CONFLICT,
                "'%s' may have been issued: its counter has reached %jd", task->args->code.code,
                siblings->counter->value);
}

static bool claim_counted(task *task, child_allocation *siblings, int64_t number) {
    if (number <= siblings->counter->value)
        return refuse_passed(task, siblings);

    if (!tree_note_child(task, siblings, number))
        return false;

    return tree_close_child_allocation(task, siblings);
}

/* `number` is 0 for a code that no counter gives. */
static bool take_code(task *task, child_allocation *siblings, const grade_code *code,
                      int64_t number) {
    bool is_zero = code_is_zero(&siblings->tree->rule, code);
    if (is_zero && siblings->claimed.has_zero)
        return fail(&task->why, PKSEED_CONFLICT, "'%s' is taken", task->args->code.code);
    if (number != 0 && number <= siblings->claimed.highest)
        return fail(&task->why, PKSEED_CONFLICT,
                    "'%s' may be taken: it, or a later code, was claimed before the type had masks",
                    task->args->code.code);

    if (siblings->tree->rule.registered)
        return claim_registered(task, siblings, code, number);
    if (number != 0)
        return claim_counted(task, siblings, number);
    if (is_zero && siblings->counter->value > 0)
        return refuse_passed(task, siblings);

    return claim_by_hand(task, siblings, code);
}

static json_t *claim_reply(const code_tree *tree, const grade_code *code) {
    return json_pack("{s[o]}", "ids", code_json(&tree->rule, code));
}

/* A retry may have waited for the locks of the request that it repeats, so its key is looked for
 * once more when it is refused. Without one, the refusal stands. */
static json_t *replay_claim(task *task, const code_tree *tree, const grade_code *code,
                            const char *terms) {
    const ledger_entry *earlier = tree_find_key(task, tree, task->args->code.key);
    if (!earlier)
        return NULL;
    if (!text_equal(earlier->terms, terms))
        return tree_refuse_key(task, earlier);

    if (code_number(&tree->rule, code) == 0)
        claims_remember(task->store, tree, code);
    return claim_reply(tree, code);
}

json_t *claim_code(task *task) {
    const code_arguments *args = &task->args->code;
    if (!task_begin(task))
        return NULL;

    const code_tree *tree = tree_load(task, task->args->type);
    if (!tree)
        return NULL;

    grade_code code;
    if (!tree_read_code(task, tree, args->code, &code))
        return NULL;
    if (code.depth == 0)
        return task_refuse(task, PKSEED_BAD_REQUEST, "'code' is empty");

    char terms[TERMS_SIZE];
    snprintf(terms, sizeof terms, "op=claim code=%s", code.plain);
    grade_code parent = code_ancestor(&tree->rule, &code, code.depth - 1);
    int64_t number = code_number(&tree->rule, &code);

    child_allocation siblings;
    if (!tree_open_for_new_key(task, tree, &parent, &siblings))
        return replay_claim(task, tree, &code, terms);
    if (!take_code(task, &siblings, &code, number))
        return replay_claim(task, tree, &code, terms);
    if (!tree_record_key(task, &siblings, args->key, terms, number, number))
        return NULL;

    json_t *logged = json_pack("{ss ss*}", "code", args->code, "scope", task->args->scope.given);
    task_commit(task, tree->type.text, NULL, logged);
    return claim_reply(tree, &code);
}
