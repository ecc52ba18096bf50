/* Explaining, listing and finding grade codes. */
#include <sys/param.h>

#include "daemon/admin/admin.h"

#include "daemon/admin/codes/tree.h"

typedef struct {
    int64_t children, left;
    int64_t next; /* where the counter would go on */
} family;

/* For codes of one depth. */
static family *count_children(task *task, const code_tree *tree, const grade_code *codes,
                              size_t count) {
    family *families = store_allocate(task->store, count * sizeof *families);
    family_size *sizes = store_allocate(task->store, count * sizeof *sizes);
    row_set **sets = rows_new_sets(task->store, count);
    fault too_long;
    for (size_t i = 0; i < count; i++)
        if (codes[i].depth == tree->rule.levels ||
            !code_tree_counter(task->store, tree, &codes[i], &sets[i]->spec, &too_long))
            return families;

    rows_read(task->store, sets, count, ROWS_PEEK);
    if (tree->rule.registered)
        register_count(task->store, tree, codes, count, sizes);

    for (size_t i = 0; i < count; i++) {
        int64_t below = sets[i]->spec.floor - 1, base = MIN(rows_base(sets[i]), sets[i]->ceiling);
        families[i] = (family){tree->rule.registered ? sizes[i].live : MAX(base - below, 0),
                               sets[i]->ceiling - base, base + 1};
        if (tree->rule.fills)
            families[i].left =
                MAX(sets[i]->ceiling - MAX(sizes[i].below_floor, below) - sizes[i].counted, 0);
    }
    return families;
}

static json_t *next_child(task *task, const code_tree *tree, const grade_code *code,
                          family children) {
    if (children.left == 0)
        return json_null();

    if (tree->rule.fills) {
        family_size size;
        register_count(task->store, tree, code, 1, &size);
        register_free_numbers(task->store, tree, code,
                              MAX(size.below_floor, tree->rule.start[code->depth] - 1),
                              &children.next, 1);
    }
    grade_code child = code_child(&tree->rule, code, children.next);
    return code_json(&tree->rule, &child);
}

static json_t *explain_standing(task *task, const code_tree *tree, const grade_code *code) {
    if (!tree->rule.registered) {
        code_question question = {tree, *code, false};
        claims_answer(task->store, &question, 1);
        return json_pack("{sb}", "taken", question.taken);
    }

    const code_record *found = NULL;
    register_read(task->store, tree, code, code->depth > 0, REGISTER_PEEK, &found);
    return json_pack("{sb so sb so*}", "taken", found != NULL, "label",
                     text_json(found ? found->label : NULL), "retired", found && found->retired,
                     "moved_to", found && found->moved_to ? text_json(found->moved_to) : NULL);
}

json_t *explain_code(task *task) {
    const code_arguments *args = &task->args->code;
    const code_tree *tree = tree_load(task, task->args->type);
    grade_code code;
    if (!tree || !tree_read_code(task, tree, args->code, &code))
        return NULL;

    json_t *ancestors = json_array();
    for (int depth = 1; depth < code.depth; depth++) {
        grade_code ancestor = code_ancestor(&tree->rule, &code, depth);
        json_array_append_new(ancestors, code_json(&tree->rule, &ancestor));
    }

    char text[RULE_SIZE];
    rule_print(&tree->rule, tree->rule.levels, text);
    json_t *reply =
        json_pack("{ss ss si sb so}", "code", args->code, "rule", text, "level", code.depth,
                  "last_level", code.depth == tree->rule.levels, "ancestors", ancestors);
    json_object_update_new(reply, explain_standing(task, tree, &code));

    family children = *count_children(task, tree, &code, 1);
    if (get_flag(reply, "retired"))
        children.left = 0;
    json_object_update_new(reply, json_pack("{sI sI so}", "children", (json_int_t)children.children,
                                            "children_left", (json_int_t)children.left,
                                            "next_child", next_child(task, tree, &code, children)));
    return reply;
}

static json_t *record_json(const code_tree *tree, const code_record *record) {
    return json_pack("{so so* so*}", "code", code_json(&tree->rule, &record->code), "label",
                     tree->rule.registered ? text_json(record->label) : NULL, "implied",
                     record->implied ? json_true() : NULL);
}

static json_t *describe_children(task *task, const code_tree *tree, const code_record *records,
                                 size_t count) {
    grade_code *codes = store_allocate(task->store, count * sizeof *codes);
    for (size_t i = 0; i < count; i++)
        codes[i] = records[i].code;
    const family *families = count_children(task, tree, codes, count);

    json_t *rows = json_array();
    for (size_t i = 0; i < count; i++) {
        json_t *row = record_json(tree, &records[i]);
        json_object_update_new(row, json_pack("{sb sI sI}", "by_hand",
                                              !code_number(&tree->rule, &codes[i]), "children",
                                              (json_int_t)families[i].children, "children_left",
                                              (json_int_t)families[i].left));
        json_array_append_new(rows, row);
    }
    return rows;
}

/* Without a register, all that the counter has passed are listed, and then those claimed by hand.
 */
static size_t assume_children(task *task, const code_tree *tree, const grade_code *parent,
                              int64_t counted, code_record **records) {
    const code_arguments *args = &task->args->code;
    int64_t end = args->offset + args->limit, from = MAX(args->offset, counted);
    size_t count = 0;
    *records = store_allocate(task->store, (size_t)args->limit * sizeof **records);
    for (int64_t i = args->offset; i < MIN(end, counted); i++)
        (*records)[count++].code =
            code_child(&tree->rule, parent, tree->rule.start[parent->depth] + i);

    json_auto_t *by_hand =
        claims_list(task->store, tree, parent, from - counted, MAX(end - from, 0));
    for (size_t i = 0; i < json_array_size(by_hand); i++) {
        grade_code *code = &(*records)[count++].code;
        text_copy(code->plain, sizeof code->plain, json_string_value(json_array_get(by_hand, i)));
        code->depth = parent->depth + 1;
    }
    return count;
}

json_t *list_children(task *task) {
    const code_arguments *args = &task->args->code;
    const code_tree *tree = tree_load(task, task->args->type);
    grade_code parent;
    if (!tree || !tree_read_parent(task, tree, args->parent, &parent))
        return NULL;

    code_record *records;
    family own = *count_children(task, tree, &parent, 1);
    int64_t total =
        own.children + (tree->rule.registered ? 0 : claims_count(task->store, tree, &parent));
    size_t count =
        tree->rule.registered
            ? register_children(task->store, tree, &parent, args->offset, args->limit, &records)
            : assume_children(task, tree, &parent, own.children, &records);
    return json_pack("{so sI sb sI}", "rows", describe_children(task, tree, records, count),
                     "total", (json_int_t)total, "more", total > args->offset + args->limit,
                     "children_left", (json_int_t)own.left);
}

static json_t *placed_json(const code_tree *tree, const code_record *record) {
    grade_code parent = code_ancestor(&tree->rule, &record->code, record->code.depth - 1);
    json_t *row = record_json(tree, record);
    json_object_set_new(row, "parent", code_json(&tree->rule, &parent));
    return row;
}

json_t *find_codes(task *task) {
    const code_arguments *args = &task->args->code;
    const code_tree *tree = tree_load_registered(task, task->args->type);
    if (!tree)
        return NULL;

    code_record *records;
    size_t count =
        register_find(task->store, tree, args->text, args->offset, args->limit + 1, &records);
    json_t *rows = json_array();
    for (size_t i = 0; i < MIN(count, (size_t)args->limit); i++)
        json_array_append_new(rows, placed_json(tree, &records[i]));
    return json_pack("{so sb}", "rows", rows, "more", count > (size_t)args->limit);
}

json_t *export_codes(task *task) {
    const code_arguments *args = &task->args->code;
    const code_tree *tree = tree_load_registered(task, task->args->type);
    grade_code after;
    if (!tree || (args->after && !tree_read_code(task, tree, args->after, &after)))
        return NULL;

    code_record *records;
    size_t count =
        register_page(task->store, tree, args->after ? &after : NULL, IMPORT_MAX, &records);
    json_t *rows = json_array();
    for (size_t i = 0; i < count; i++)
        if (!records[i].retired && !records[i].implied)
            json_array_append_new(rows, placed_json(tree, &records[i]));
    return json_pack("{so so?}", "rows", rows, "after",
                     count == IMPORT_MAX ? code_json(&tree->rule, &records[count - 1].code) : NULL);
}
