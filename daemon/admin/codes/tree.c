#include "daemon/admin/codes/tree.h"

#include <sys/param.h>

#include "daemon/generators/code/code.h"
#include "daemon/store/reserve/ancestors.h"
#include "daemon/store/reserve/plan.h"

static const code_tree *load_under(task *task, spelling type, const char *given_rule) {
    subject named;
    if (!task_load_subject(task, KIND_RULE, type, &named))
        return NULL;

    rule stored;
    const rule *defined = named.stored ? &stored : NULL;
    if (defined && !rule_from_json(named.stored, &stored, &task->why))
        return NULL;

    rule chosen;
    if (!rule_choose(named.type.text, defined, given_rule, &chosen, &task->why))
        return NULL;
    if (!code_check_fields(task->args, named.type, &chosen, &task->why))
        return NULL;

    return code_tree_new(task->store, named.type, named.scope, &chosen, defined != NULL);
}

const code_tree *tree_load(task *task, spelling type) {
    return load_under(task, type, task->args->code.rule);
}

const code_tree *tree_load_as_defined(task *task, spelling type) {
    return load_under(task, type, NULL);
}

const code_tree *tree_load_registered(task *task, spelling type) {
    const code_tree *tree = tree_load(task, type);
    if (!tree)
        return NULL;
    if (!tree->rule.registered)
        return task_refuse(task, PKSEED_CONFLICT,
                           "'%.200s' has no register, so it is not known which of its codes "
                           "exist: define it with 'register'",
                           tree->type.text);

    return tree;
}

bool tree_read_code(task *task, const code_tree *tree, const char *printed, grade_code *code) {
    if (code_read(&tree->rule, printed, code, &task->why))
        return true;

    task->why.status = PKSEED_BAD_REQUEST;
    return false;
}

bool tree_read_parent(task *task, const code_tree *tree, const char *printed, grade_code *parent) {
    return code_read_parent(&tree->rule, printed, parent, &task->why);
}

/* Takes a shared lock on `last` and on each of its ancestors. `line` gets their records by depth.
 */
static void lock_ancestry(task *task, const code_tree *tree, const grade_code *last,
                          const code_record **line) {
    grade_code codes[RULE_LEVELS + 1];
    for (int depth = 0; depth <= last->depth; depth++)
        codes[depth] = code_ancestor(&tree->rule, last, depth);
    register_read(task->store, tree, codes, (size_t)last->depth + 1, REGISTER_SHARE, line);
}

const code_record *tree_lock_record(task *task, const code_tree *tree, bool *under_retired) {
    const char *printed = task->args->code.code;
    grade_code code;
    if (!tree_read_code(task, tree, printed, &code))
        return NULL;

    const code_record *line[RULE_LEVELS + 1] = {0};
    const code_record *found = NULL;
    if (code.depth > 0) {
        grade_code parent = code_ancestor(&tree->rule, &code, code.depth - 1);
        lock_ancestry(task, tree, &parent, line);
        register_read(task->store, tree, &code, 1, REGISTER_LOCK, &found);
    }

    *under_retired = false;
    for (int depth = 0; depth < code.depth; depth++)
        *under_retired |= line[depth] && line[depth]->retired;

    if (!found)
        return task_refuse(task, PKSEED_NOT_FOUND, "there is no code '%.130s' in '%.200s'", printed,
                           tree->type.text);

    return found;
}

const code_record *tree_read_top(task *task, const code_tree *tree) {
    const code_record *top = NULL;
    register_read(task->store, tree, &(grade_code){"", 0}, 1, REGISTER_PEEK, &top);
    return top;
}

bool tree_check_open(task *task, const code_tree *tree) {
    const code_record *top = tree_read_top(task, tree);
    return ancestors_allow(tree, &(grade_code){"", 0}, &top, &task->why);
}

/* Refuses one that takes no children. */
static bool lock_parent(task *task, const code_tree *tree, const grade_code *parent) {
    if (tree->rule.registered) {
        const code_record *line[RULE_LEVELS + 1] = {0};
        lock_ancestry(task, tree, parent, line);
        return ancestors_allow(tree, parent, line, &task->why);
    }

    if (!tree->rule.require_parent || parent->depth == 0)
        return true;

    code_question question = {tree, *parent, false};
    claims_answer(task->store, &question, 1);
    if (!question.taken)
        return claims_refuse_orphan(tree, parent, &task->why);

    return true;
}

bool tree_open_child_allocation(task *task, const code_tree *tree, const grade_code *parent,
                                child_allocation *out) {
    *out = (child_allocation){tree, *parent, .counter = *rows_new_sets(task->store, 1)};
    if (!code_tree_counter(task->store, tree, parent, &out->counter->spec, &task->why))
        return false;
    if (!lock_parent(task, tree, parent))
        return false;

    if (!gate_lock(&task->gate, &out->counter, 1))
        return false;

    out->claimed = claims_in_turn(task->store, tree, parent);
    return true;
}

bool tree_open_for_new_key(task *task, const code_tree *tree, const grade_code *parent,
                           child_allocation *out) {
    if (!tree_open_child_allocation(task, tree, parent, out))
        return false;

    const ledger_entry *earlier = tree_find_key(task, tree, task->args->code.key);
    return earlier == NULL;
}

bool tree_zero_is_next(task *task, const code_tree *tree, const grade_code *parent,
                       int64_t reached) {
    const rule *grades = &tree->rule;
    if (!grades->from_zero[parent->depth])
        return false;
    if (reached > 0 && !grades->fills)
        return false;

    claimed_numbers claimed = claims_in_turn(task->store, tree, parent);
    if (claimed.has_zero)
        return false;
    if (!grades->registered)
        return true;

    grade_code zero = code_child(grades, parent, 0);
    const code_record *found = NULL;
    register_read(task->store, tree, &zero, 1, REGISTER_PEEK, &found);
    if (found)
        return false;

    family_size size;
    register_count(task->store, tree, parent, 1, &size);
    return size.below_floor == 0;
}

/* The next numbers from 1 up. Some may be past the level's last. */
static void count_on(task *task, const child_allocation *siblings, int64_t *numbers, size_t count) {
    const row_set *counter = siblings->counter;
    int64_t base = MAX(rows_base(counter), siblings->claimed.highest);
    for (size_t i = 0; i < count; i++)
        numbers[i] = base + 1 + (int64_t)i;

    if (!siblings->tree->rule.fills)
        return;

    family_size size;
    register_count(task->store, siblings->tree, &siblings->parent, 1, &size);

    int64_t above = MAX(size.below_floor, counter->spec.floor - 1);
    above = MAX(above, siblings->claimed.highest);

    bool has_gaps = size.counted != base - above;
    if (has_gaps || siblings->claimed.highest > 0)
        register_free_numbers(task->store, siblings->tree, &siblings->parent, above, numbers,
                              count);
}

bool tree_next_numbers(task *task, const child_allocation *siblings, int64_t *numbers,
                       size_t count) {
    const row_set *counter = siblings->counter;
    if (tree_zero_is_next(task, siblings->tree, &siblings->parent, counter->value)) {
        numbers[0] = 0;
        count_on(task, siblings, numbers + 1, count - 1);
    } else {
        count_on(task, siblings, numbers, count);
    }

    size_t fitting = count;
    while (fitting > 0 && numbers[fitting - 1] > counter->ceiling)
        fitting--;
    if (fitting == count)
        return true;

    plan_explain_exhausted(counter, counter->ceiling - (int64_t)fitting, (int64_t)count,
                           &task->why);
    return false;
}

row_set *tree_lock_gaps(task *task, const code_tree *tree) {
    row_set *mark = *rows_new_sets(task->store, 1);
    mark->spec = register_gap_mark(task->store, tree);
    if (!gate_lock(&task->gate, &mark, 1)) {
        fault_set(&task->why, PKSEED_STORE_REWOUND,
                  "the store has lost codes that were taken in '%.200s'. Run 'pkseed recover'",
                  tree->type.text);
        return NULL;
    }

    mark->target = mark->value + 1;
    return mark;
}

bool tree_note_child(task *task, child_allocation *siblings, int64_t number) {
    row_set *counter = siblings->counter;
    counter->target = MAX(counter->target, number);

    /* Such a code moves no counter, so only the gap mark would show that a restore has lost it. */
    bool fills_gap = siblings->tree->rule.registered && number <= counter->value;
    if (!fills_gap || siblings->gaps)
        return true;

    siblings->gaps = tree_lock_gaps(task, siblings->tree);
    return siblings->gaps != NULL;
}

bool tree_close_child_allocation(task *task, child_allocation *siblings) {
    if (!gate_raise(&task->gate, &siblings->counter, 1))
        return false;
    if (siblings->gaps)
        return gate_raise(&task->gate, &siblings->gaps, 1);

    return true;
}

void tree_register(task *task, db_writing how, const code_tree *tree, const code_record *records,
                   size_t count) {
    tree_record *codes = store_allocate(task->store, count * sizeof *codes);
    for (size_t i = 0; i < count; i++)
        codes[i] = (tree_record){tree, records[i]};

    gate_register(&task->gate, how, codes, count);
}

static const char *space_of(task *task, const code_tree *tree) {
    char space[COUNTER_ID_SIZE];
    ledger_space(KIND_RULE, tree->type, tree->scope, space);
    return store_keep(task->store, space);
}

const ledger_entry *tree_find_key(task *task, const code_tree *tree, const char *key) {
    if (!key)
        return NULL;

    store *store = task->store;
    const ledger_entry *earlier = ledger_read_key(store, space_of(task, tree), key);
    if (!earlier)
        return NULL;

    /* Its commit may never have been heard of, and the codes are about to be given out. */
    row_sighting counter = {earlier->counter, earlier->last};
    row_sighting gaps = {register_gap_mark(store, tree).row, INT64_MAX};
    rows_remember_seen(store, KIND_SERIAL, &counter, 1);
    rows_remember_seen(store, KIND_LAYOUT, &gaps, 1);

    return earlier;
}

bool tree_record_key(task *task, const child_allocation *siblings, const char *key,
                     const char *terms, int64_t first, int64_t last) {
    if (!key)
        return true;

    shape printed;
    code_child_shape(&siblings->tree->rule, &siblings->parent, &printed);

    ledger_entry entry = {.space = space_of(task, siblings->tree),
                          .key = key,
                          .terms = terms,
                          .counter = store_kept_key(task->store, siblings->counter->spec.row),
                          .first = first,
                          .last = last,
                          .prefix = printed.prefix,
                          .suffix = printed.suffix,
                          .width = printed.width,
                          .issued_ms = task->now_ms,
                          .expires_ms = task->now_ms + task->key_days * DAY_MS,
                          .day = NO_DAY};
    return gate_record(&task->gate, &entry);
}

json_t *tree_refuse_key(task *task, const ledger_entry *earlier) {
    return task_refuse(task, PKSEED_CONFLICT,
                       "the key '%.130s' was first used with other arguments: %.300s", earlier->key,
                       earlier->terms);
}
