/* Taking codes that a counter alone cannot give: code.claim, and `code` under `fill`. Applications
 * send these, so they are edits: they take no revision, and have their own lane. */
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "daemon/admin/admin.h"

#include "daemon/admin/codes/tree.h"

static bool is_unused(task *task, const child_allocation *siblings, const grade_code *code,
                      int64_t number) {
    const code_record *found = NULL;
    family_size size;
    register_read(task->store, siblings->tree, code, 1, REGISTER_PEEK, &found);
    register_count(task->store, siblings->tree, &siblings->parent, 1, &size);

    const char *printed = task->args->code.code;
    if (found)
        return fail(&task->why, PKSEED_CONFLICT,
                    found->retired ? "'%s' has been retired, and is never issued again"
                                   : "'%s' is taken",
                    printed);
    return number == 0 || number > size.below_floor ||
           fail(&task->why, PKSEED_CONFLICT,
                "'%s' may have been issued before its counter was recovered or raised to %jd. If "
                "it exists, import it",
                printed, size.below_floor);
}

/* Numbers below a `start` may have been issued before it was defined. */
static bool is_from_start(task *task, const child_allocation *siblings, const grade_code *code) {
    int64_t number, start = siblings->counter->spec.floor;
    return !text_number(code->plain + strlen(siblings->parent.plain), &number) || number >= start ||
           (number == 0 && siblings->tree->rule.registered) ||
           fail(&task->why, PKSEED_BAD_REQUEST, "'%s' is below %jd, where its level starts",
                task->args->code.code, start);
}

static bool claim_registered(task *task, child_allocation *siblings, const grade_code *code,
                             int64_t number) {
    if (!tree_note_child(task, siblings, number) || !is_unused(task, siblings, code, number) ||
        !is_from_start(task, siblings, code))
        return false;

    code_record record = {*code, .label = task->args->code.label};
    tree_register(task, WRITE_NEW, siblings->tree, &record, 1);
    return tree_close_child_allocation(task, siblings);
}

static bool claim_by_hand(task *task, child_allocation *siblings, const grade_code *code) {
    const char *printed = task->args->code.code;
    if (!is_from_start(task, siblings, code))
        return false;

    json_auto_t *codes = json_pack("{sb}", code->plain, true);
    int64_t added;
    if (!gate_claim(&task->gate, siblings->tree, codes, &added))
        return false;
    if (added == 0)
        return fail(&task->why, PKSEED_CONFLICT, "'%s' has already been claimed", printed);

    return true;
}

static bool claim_counted(task *task, child_allocation *siblings, int64_t number) {
    if (number <= siblings->counter->value)
        return fail(&task->why, PKSEED_CONFLICT,
                    "'%s' may have been issued: its counter has reached %jd", task->args->code.code,
                    siblings->counter->value);
    return tree_note_child(task, siblings, number) && tree_close_child_allocation(task, siblings);
}

/* A retry may have waited for the locks of the request that it repeats, so its key is looked for
 * once more when it is refused. */
static json_t *answer_claim(task *task, const code_tree *tree, const char *terms, bool claimed) {
    const ledger_entry *earlier = claimed ? NULL : tree_find_key(task, tree, task->args->code.key);
    if (earlier && !text_equal(earlier->terms, terms))
        return tree_refuse_key(task, earlier);
    return claimed || earlier ? json_pack("{s[s]}", "ids", task->args->code.code) : NULL;
}

json_t *claim_code(task *task) {
    const code_arguments *args = &task->args->code;
    const code_tree *tree = task_begin(task) ? tree_load(task, task->args->type) : NULL;
    grade_code code;
    if (!tree || !tree_read_code(task, tree, args->code, &code))
        return NULL;
    if (code.depth == 0)
        return task_refuse(task, PKSEED_BAD_REQUEST, "'code' is empty");

    char terms[TERMS_SIZE];
    snprintf(terms, sizeof terms, "op=claim code=%s", code.plain);
    grade_code parent = code_ancestor(&tree->rule, &code, code.depth - 1);
    int64_t number = code_number(&tree->rule, &code);
    child_allocation siblings;
    bool claimed = tree_open_child_allocation(task, tree, &parent, &siblings) &&
                   !tree_find_key(task, tree, args->key) &&
                   (tree->rule.registered ? claim_registered(task, &siblings, &code, number)
                    : number              ? claim_counted(task, &siblings, number)
                                          : claim_by_hand(task, &siblings, &code));
    if (claimed) {
        if (!tree_record_key(task, &siblings, args->key, terms, number, number))
            return NULL;
        task_commit(task, tree->type.text, NULL,
                    json_pack("{ss ss*}", "code", args->code, "scope", task->args->scope.given));
    }
    return answer_claim(task, tree, terms, claimed);
}

/* Filled numbers need not follow each other. Each run after the first has a key of our own. */
static const char *run_key(task *task, size_t done) {
    SCOPED_BUFFER key = {0};
    if (!task->args->code.key)
        return NULL;

    buffer_printf(&key, done ? "%s\t%zu" : "%s", task->args->code.key, done);
    return store_keep(task->store, key.data);
}

static json_t *replay(task *task, const code_tree *tree, const key_terms *terms) {
    json_auto_t *ids = json_array();
    while (json_array_size(ids) < (size_t)task->args->count) {
        const ledger_entry *run = tree_find_key(task, tree, run_key(task, json_array_size(ids)));
        if (!run)
            return NULL;
        if (!key_terms_match(terms, run->terms, run->counter))
            return tree_refuse_key(task, run);

        shape printed;
        char value[PKSEED_VALUE_SIZE];
        ledger_shape(run, &(scramble_key){{0}}, &printed);
        for (int64_t number = run->first; number <= MAX(run->last, run->first); number++)
            json_array_append_new(ids, json_stringn(value, shape_print(&printed, number, value)));
    }
    return json_pack("{sO}", "ids", ids);
}

static json_t *record_filled(task *task, child_allocation *siblings, const int64_t *numbers,
                             const key_terms *terms) {
    const rule *grades = &siblings->tree->rule;
    size_t count = (size_t)task->args->count;
    char printed[TERMS_SIZE];
    key_terms_print(terms, printed);

    json_auto_t *ids = json_array();
    code_record *records = store_allocate(task->store, count * sizeof *records);
    for (size_t i = 0, run = 0; i < count; i++) {
        code_record record = {code_child(grades, &siblings->parent, numbers[i]),
                              .label = task->args->code.label};
        records[i] = record;
        json_array_append_new(ids, code_json(grades, &record.code));
        if (i + 1 < count && numbers[i + 1] == numbers[i] + 1)
            continue;

        if (!tree_record_key(task, siblings, run_key(task, run), printed, numbers[run], numbers[i]))
            return NULL;
        run = i + 1;
    }

    tree_register(task, WRITE_NEW, siblings->tree, records, count);
    if (!tree_close_child_allocation(task, siblings))
        return NULL;
    task_commit(task, NULL, NULL, NULL);
    return json_pack("{sO}", "ids", ids);
}

json_t *fill_codes(task *task) {
    const code_arguments *args = &task->args->code;
    const code_tree *tree = task_begin(task) ? tree_load_registered(task, task->args->type) : NULL;
    grade_code parent;
    if (!tree || !tree_read_parent(task, tree, args->parent, &parent))
        return NULL;

    child_allocation siblings;
    size_t count = (size_t)task->args->count;
    int64_t *numbers = store_allocate(task->store, count * sizeof *numbers);
    key_terms terms = {KIND_RULE, task->args->count, .takes_scope = task->args->scope.given != NULL,
                       .rule = "", .parent = args->parent ? args->parent : ""};
    if (!tree_open_child_allocation(task, tree, &parent, &siblings) ||
        tree_find_key(task, tree, args->key) || !tree_next_numbers(task, &siblings, numbers, count))
        return replay(task, tree, &terms);

    for (size_t i = 0; i < count; i++)
        if (!tree_note_child(task, &siblings, numbers[i]))
            return NULL;
    return record_filled(task, &siblings, numbers, &terms);
}
