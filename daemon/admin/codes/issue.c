/* `code`, where a batch cannot give it: under `fill`, and in a level that has letters or starts at
 * 0. Like a claim, it is a client write. */
#include <stdio.h>
#include <sys/param.h>

#include "daemon/admin/admin.h"

#include "daemon/admin/codes/tree.h"
#include "daemon/generators/code/code.h"

typedef struct {
    const code_tree *tree;
    grade_code parent;
    size_t count;

    key_terms terms;
    char parent_term[PKSEED_VALUE_SIZE];
    char printed_terms[TERMS_SIZE];
} code_order;

static bool has_letters(const code_order *order) {
    return order->tree->rule.letters[order->parent.depth] != 0;
}

static bool read_order(task *task, const code_tree *tree, code_order *order) {
    const arguments *args = task->args;
    *order = (code_order){.tree = tree, .count = (size_t)args->count};
    if (!tree_read_parent(task, tree, args->code.parent, &order->parent))
        return false;

    code_parent_term(&tree->rule, args->code.parent, order->parent_term);
    order->terms = (key_terms){KIND_RULE, args->count, .takes_scope = args->scope.given != NULL,
                               .rule = "", .parent = order->parent_term};

    /* A batch would replay the numbers of letters as digits, so these are terms that none has. */
    if (has_letters(order))
        snprintf(order->printed_terms, TERMS_SIZE, "op=code count=%zu parent=%s", order->count,
                 order->parent.plain);
    else
        key_terms_print(&order->terms, order->printed_terms);

    return true;
}

static bool is_same_order(const code_order *order, const ledger_entry *earlier) {
    if (has_letters(order))
        return text_equal(earlier->terms, order->printed_terms);

    return key_terms_match(&order->terms, earlier->terms, earlier->counter);
}

/* The numbers need not follow each other. Each run after the first has a key of our own. */
static const char *run_key(task *task, size_t done) {
    const char *given = task->args->code.key;
    if (!given || done == 0)
        return given;

    SCOPED_BUFFER key = {0};
    buffer_printf(&key, "%s\t%zu", given, done);
    return store_keep(task->store, key.data);
}

static void add_run(task *task, json_t *ids, const code_order *order, const ledger_entry *run) {
    for (int64_t number = run->first; number <= MAX(run->last, run->first); number++) {
        grade_code code = code_child(&order->tree->rule, &order->parent, number);
        json_array_append_new(ids, code_json(&order->tree->rule, &code));

        /* Its commit may never have been heard of, and no counter's mark covers it. */
        if (number == 0)
            claims_remember(task->store, order->tree, &code);
    }
}

/* A retry may have waited for the locks of the request that it repeats, so its key is looked for
 * once more when it is refused. Without one, the refusal stands. */
static json_t *replay(task *task, const code_order *order) {
    json_auto_t *ids = json_array();
    while (json_array_size(ids) < order->count) {
        const char *key = run_key(task, json_array_size(ids));
        const ledger_entry *run = tree_find_key(task, order->tree, key);
        if (!run)
            return NULL;
        if (!is_same_order(order, run))
            return tree_refuse_key(task, run);

        add_run(task, ids, order, run);
    }

    return json_pack("{sO}", "ids", ids);
}

/* The request's `rule` was the type's when it was first sent, and may not be now. */
static json_t *replay_under_new_rule(task *task) {
    fault conflict = task->why;
    if (conflict.status != PKSEED_CONFLICT || !task->args->code.key)
        return NULL;

    const code_tree *tree = tree_load_as_defined(task, task->args->type);
    code_order order;
    bool is_read = tree && read_order(task, tree, &order);

    task->why = conflict;
    if (!is_read)
        return NULL;

    return replay(task, &order);
}

static bool record_key(task *task, const code_order *order, const child_allocation *siblings,
                       const int64_t *numbers) {
    size_t run_start = 0;
    for (size_t i = 0; i < order->count; i++) {
        bool run_goes_on = i + 1 < order->count && numbers[i + 1] == numbers[i] + 1;
        if (run_goes_on)
            continue;

        const char *key = run_key(task, run_start);
        if (!tree_record_key(task, siblings, key, order->printed_terms, numbers[run_start],
                             numbers[i]))
            return false;
        run_start = i + 1;
    }

    return true;
}

static void register_codes(task *task, const code_order *order, const int64_t *numbers) {
    code_record *records = store_allocate(task->store, order->count * sizeof *records);
    for (size_t i = 0; i < order->count; i++) {
        records[i].code = code_child(&order->tree->rule, &order->parent, numbers[i]);
        records[i].label = task->args->code.label;
    }

    tree_register(task, WRITE_NEW, order->tree, records, order->count);
}

static bool claim_zero(task *task, const code_order *order) {
    grade_code zero = code_child(&order->tree->rule, &order->parent, 0);
    json_auto_t *codes = json_pack("{sb}", zero.plain, true);

    int64_t added;
    if (!gate_claim(&task->gate, order->tree, codes, &added))
        return false;

    /* A counter that has no row yet has no lock, so two requests can both come this far. */
    if (added == 0)
        db_fail(&task->store->db, DB_RACE, "another request has taken the code '%s'", zero.plain);

    return true;
}

static bool take_numbers(task *task, const code_order *order, child_allocation *siblings,
                         const int64_t *numbers) {
    for (size_t i = 0; i < order->count; i++) {
        if (!tree_note_child(task, siblings, numbers[i]))
            return false;
    }

    if (!record_key(task, order, siblings, numbers))
        return false;

    if (order->tree->rule.registered) {
        register_codes(task, order, numbers);
    } else if (numbers[0] == 0) {
        if (!claim_zero(task, order))
            return false;
    }

    return tree_close_child_allocation(task, siblings);
}

static json_t *report(const code_order *order, const int64_t *numbers) {
    json_t *ids = json_array();
    for (size_t i = 0; i < order->count; i++) {
        grade_code code = code_child(&order->tree->rule, &order->parent, numbers[i]);
        json_array_append_new(ids, code_json(&order->tree->rule, &code));
    }

    return json_pack("{so}", "ids", ids);
}

json_t *issue_codes(task *task) {
    if (!task_begin(task))
        return NULL;

    const code_tree *tree = tree_load(task, task->args->type);
    if (!tree)
        return replay_under_new_rule(task);

    code_order order;
    if (!read_order(task, tree, &order))
        return NULL;

    child_allocation siblings;
    if (!tree_open_for_new_key(task, tree, &order.parent, &siblings))
        return replay(task, &order);

    int64_t *numbers = store_allocate(task->store, order.count * sizeof *numbers);
    if (!tree_next_numbers(task, &siblings, numbers, order.count))
        return replay(task, &order);
    if (!take_numbers(task, &order, &siblings, numbers))
        return NULL;

    task_commit(task, NULL, NULL, NULL);
    return report(&order, numbers);
}
