/* Taking codes that a counter alone cannot give: code.claim, and `code` under `fill`. Applications
 * send these, so they are client writes: they take no revision, and have their own worker pool. */
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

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

    if (number != 0 && number <= size.below_floor)
        return fail(
            &task->why, PKSEED_CONFLICT,
            "'%s' may have been issued before its counter was recovered or raised to %jd. If "
            "it exists, import it",
            printed, size.below_floor);

    return true;
}

/* Numbers below a `start` may have been issued before it was defined. */
static bool check_from_start(task *task, const child_allocation *siblings, const grade_code *code) {
    int64_t number;
    if (!text_number(code->plain + strlen(siblings->parent.plain), &number))
        return true;
    if (number == 0 && siblings->tree->rule.registered)
        return true;

    int64_t start = siblings->counter->spec.floor;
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

static bool claim_counted(task *task, child_allocation *siblings, int64_t number) {
    if (number <= siblings->counter->value)
        return fail(&task->why, PKSEED_CONFLICT,
                    "'%s' may have been issued: its counter has reached %jd", task->args->code.code,
                    siblings->counter->value);

    if (!tree_note_child(task, siblings, number))
        return false;

    return tree_close_child_allocation(task, siblings);
}

/* `number` is 0 for a code that no counter gives. */
static bool take_code(task *task, child_allocation *siblings, const grade_code *code,
                      int64_t number) {
    if (siblings->tree->rule.registered)
        return claim_registered(task, siblings, code, number);
    if (number != 0)
        return claim_counted(task, siblings, number);

    return claim_by_hand(task, siblings, code);
}

/* False if the request is refused, or its key has been used. */
static bool open_for_new_key(task *task, const code_tree *tree, const grade_code *parent,
                             child_allocation *siblings) {
    if (!tree_open_child_allocation(task, tree, parent, siblings))
        return false;

    const ledger_entry *earlier = tree_find_key(task, tree, task->args->code.key);
    return earlier == NULL;
}

static json_t *claim_reply(const task *task) {
    return json_pack("{s[s]}", "ids", task->args->code.code);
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
    return claim_reply(task);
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
    if (!open_for_new_key(task, tree, &parent, &siblings))
        return replay_claim(task, tree, &code, terms);
    if (!take_code(task, &siblings, &code, number))
        return replay_claim(task, tree, &code, terms);
    if (!tree_record_key(task, &siblings, args->key, terms, number, number))
        return NULL;

    json_t *logged = json_pack("{ss ss*}", "code", args->code, "scope", task->args->scope.given);
    task_commit(task, tree->type.text, NULL, logged);
    return claim_reply(task);
}

/* Filled numbers need not follow each other. Each run after the first has a key of our own. */
static const char *run_key(task *task, size_t done) {
    const char *given = task->args->code.key;
    if (!given || done == 0)
        return given;

    SCOPED_BUFFER key = {0};
    buffer_printf(&key, "%s\t%zu", given, done);
    return store_keep(task->store, key.data);
}

static void add_run(json_t *ids, const ledger_entry *run) {
    shape printed;
    ledger_shape(run, &(scramble_key){{0}}, &printed);

    for (int64_t number = run->first; number <= MAX(run->last, run->first); number++) {
        char value[PKSEED_VALUE_SIZE];
        size_t length = shape_print(&printed, number, value);
        json_array_append_new(ids, json_stringn(value, length));
    }
}

/* As replay_claim. */
static json_t *replay_fill(task *task, const code_tree *tree, const key_terms *terms) {
    json_auto_t *ids = json_array();
    while (json_array_size(ids) < (size_t)task->args->count) {
        const ledger_entry *run = tree_find_key(task, tree, run_key(task, json_array_size(ids)));
        if (!run)
            return NULL;
        if (!key_terms_match(terms, run->terms, run->counter))
            return tree_refuse_key(task, run);

        add_run(ids, run);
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
    for (size_t i = 0; i < count; i++) {
        records[i].code = code_child(grades, &siblings->parent, numbers[i]);
        records[i].label = task->args->code.label;
        json_array_append_new(ids, code_json(grades, &records[i].code));
    }

    size_t run_start = 0;
    for (size_t i = 0; i < count; i++) {
        bool run_goes_on = i + 1 < count && numbers[i + 1] == numbers[i] + 1;
        if (run_goes_on)
            continue;

        const char *key = run_key(task, run_start);
        if (!tree_record_key(task, siblings, key, printed, numbers[run_start], numbers[i]))
            return NULL;
        run_start = i + 1;
    }

    tree_register(task, WRITE_NEW, siblings->tree, records, count);
    if (!tree_close_child_allocation(task, siblings))
        return NULL;

    task_commit(task, NULL, NULL, NULL);
    return json_pack("{sO}", "ids", ids);
}

json_t *fill_codes(task *task) {
    const code_arguments *args = &task->args->code;
    if (!task_begin(task))
        return NULL;

    const code_tree *tree = tree_load_registered(task, task->args->type);
    if (!tree)
        return NULL;

    grade_code parent;
    if (!tree_read_parent(task, tree, args->parent, &parent))
        return NULL;

    size_t count = (size_t)task->args->count;
    int64_t *numbers = store_allocate(task->store, count * sizeof *numbers);
    key_terms terms = {KIND_RULE, task->args->count, .takes_scope = task->args->scope.given != NULL,
                       .rule = "", .parent = args->parent ? args->parent : ""};

    child_allocation siblings;
    if (!open_for_new_key(task, tree, &parent, &siblings))
        return replay_fill(task, tree, &terms);
    if (!tree_next_numbers(task, &siblings, numbers, count))
        return replay_fill(task, tree, &terms);

    for (size_t i = 0; i < count; i++) {
        if (!tree_note_child(task, &siblings, numbers[i]))
            return NULL;
    }

    return record_filled(task, &siblings, numbers, &terms);
}
