/* Explaining and browsing grade codes. */
#include "daemon/admin/tree.h"

#include "daemon/admin/admin.h"

bool tree_load(task *task, code_tree *tree, char key[NAME_SIZE]) {
    tree->type = task->args->code.type;
    json_auto_t *stored = task_definition(task, KIND_RULE, tree->type, key);
    tree->defined = stored != NULL;
    if (!stored && !definitions_check_spelling(task->store, KIND_RULE, key, &task->why))
        return false;

    rule defined;
    return (!stored || rule_from_json(stored, &defined, &task->why)) &&
           rule_choose(tree->type, stored ? &defined : NULL, task->args->code.rule, &tree->rule,
                       &task->why);
}

bool tree_depth(task *task, const code_tree *tree, const char *code, int *depth) {
    if (rule_depth(&tree->rule, code, depth, &task->why))
        return true;
    task->why.status = PKSEED_BAD_REQUEST;
    return false;
}

typedef struct {
    const char *code;
    int64_t used, left;
} family;

/* For codes of one depth. */
static void count_children(task *task, const code_tree *tree, family *families, size_t count,
                           int depth) {
    row_set **sets = task_new_sets(task, count);
    fault too_long;
    for (size_t i = 0; i < count; i++)
        if (depth == tree->rule.levels || !claims_counter_of(task->store, tree, families[i].code,
                                                             depth, &sets[i]->spec, &too_long))
            return;

    rows_read(task->store, sets, count, ROWS_PEEK);
    for (size_t i = 0; i < count; i++) {
        int64_t base = MIN(rows_base(sets[i]), sets[i]->ceiling);
        families[i].used = MAX(base - (sets[i]->spec.floor - 1), 0);
        families[i].left = sets[i]->ceiling - base;
    }
}

static json_t *counted_child(const code_tree *tree, const char *parent, int depth, int64_t index) {
    return json_sprintf("%s%0*jd", parent, tree->rule.width[depth],
                        tree->rule.start[depth] + index);
}

json_t *explain_code(task *task) {
    const char *code = task->args->code.code;
    char key[NAME_SIZE], text[RULE_SIZE];
    code_tree tree;
    int depth;
    if (!tree_load(task, &tree, key) || !tree_depth(task, &tree, code, &depth))
        return NULL;

    json_t *ancestors = json_array();
    for (int levels = 1; levels < depth; levels++)
        json_array_append_new(ancestors, json_stringn(code, rule_length(&tree.rule, levels)));
    family children = {code, 0, 0};
    count_children(task, &tree, &children, 1, depth);
    code_question question = {&tree, depth > 0 ? code : NULL, depth, false};
    claims_answer(task->store, &question, 1);

    rule_print(&tree.rule, tree.rule.levels, text);
    return json_pack(
        "{ss ss si sb so sb sI sI so}", "code", code, "rule", text, "level", depth, "last_level",
        depth == tree.rule.levels, "ancestors", ancestors, "taken", question.taken, "children",
        (json_int_t)children.used, "children_left", (json_int_t)children.left, "next_child",
        children.left ? counted_child(&tree, code, depth, children.used) : json_null());
}

/* Those from index `by_hand` on were claimed. */
static json_t *describe_children(task *task, const code_tree *tree, const json_t *codes,
                                 size_t by_hand, int depth) {
    size_t count = json_array_size(codes);
    family *families = store_allocate(task->store, count * sizeof *families);
    for (size_t i = 0; i < count; i++)
        families[i].code = json_string_value(json_array_get(codes, i));
    count_children(task, tree, families, count, depth);

    json_t *rows = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(rows,
                              json_pack("{ss sb sI sI}", "code", families[i].code, "by_hand",
                                        i >= by_hand, "children", (json_int_t)families[i].used,
                                        "children_left", (json_int_t)families[i].left));
    return rows;
}

json_t *list_children(task *task) {
    const code_arguments *args = &task->args->code;
    family parent = {args->parent ? args->parent : "", 0, 0};
    char key[NAME_SIZE];
    code_tree tree;
    int depth;
    if (!tree_load(task, &tree, key) || !rule_depth(&tree.rule, parent.code, &depth, &task->why))
        return NULL;
    if (depth == tree.rule.levels)
        return task_refuse(task, PKSEED_LAST_LEVEL, "'%s' is at the last level", parent.code);

    int64_t end = args->offset + args->limit;
    json_auto_t *codes = json_array();
    count_children(task, &tree, &parent, 1, depth);
    for (int64_t i = args->offset; i < MIN(end, parent.used); i++)
        json_array_append_new(codes, counted_child(&tree, parent.code, depth, i));

    size_t counted = json_array_size(codes), length = rule_length(&tree.rule, depth + 1);
    int64_t from = MAX(args->offset, parent.used);
    int64_t total = parent.used + claims_count(task->store, key, parent.code, length);
    json_auto_t *by_hand =
        claims_list(task->store, key, parent.code, length, from - parent.used, MAX(end - from, 0));
    json_array_extend(codes, by_hand);

    return json_pack(
        "{so sI sb sI}", "rows", describe_children(task, &tree, codes, counted, depth + 1), "total",
        (json_int_t)total, "more", total > end, "children_left", (json_int_t)parent.left);
}
