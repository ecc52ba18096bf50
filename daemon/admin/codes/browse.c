/* Explaining, listing and finding grade codes. */
#include <sys/param.h>

#include "daemon/admin/admin.h"

#include "daemon/admin/codes/tree.h"

typedef struct {
    int64_t children;
    int64_t left;
    int64_t next; /* where the counter would go on */
    bool zero_is_next;
} family;

static family family_of(const rule *grades, const row_set *counter, const family_size *size) {
    int64_t below_start = counter->spec.floor - 1;
    int64_t base = MIN(rows_base(counter), counter->ceiling);
    family made = {
        .children = MAX(base - below_start, 0), .left = counter->ceiling - base, .next = base + 1};

    if (grades->registered)
        made.children = size->live;

    if (grades->fills) {
        int64_t unusable = MAX(size->below_floor, below_start);
        made.left = MAX(counter->ceiling - unusable - size->counted, 0);
    }

    return made;
}

/* A level's zero is not among its counter's numbers. */
static void count_zero(task *task, const code_tree *tree, const grade_code *parent,
                       const row_set *counter, family *children) {
    if (!tree->rule.from_zero[parent->depth])
        return;

    children->zero_is_next = tree_zero_is_next(task, tree, parent, counter->value);
    if (children->zero_is_next)
        children->left++;
    else if (!tree->rule.registered)
        children->children++;
}

/* For codes of one depth. All is zero if they can have no children. */
static family *count_children(task *task, const code_tree *tree, const grade_code *codes,
                              size_t count) {
    family *families = store_allocate(task->store, count * sizeof *families);
    row_set **sets = rows_new_sets(task->store, count);
    for (size_t i = 0; i < count; i++) {
        if (codes[i].depth == tree->rule.levels)
            return families;

        fault too_long;
        if (!code_tree_counter(task->store, tree, &codes[i], &sets[i]->spec, &too_long))
            return families;
    }

    family_size *sizes = store_allocate(task->store, count * sizeof *sizes);
    rows_read(task->store, sets, count, ROWS_PEEK);
    if (tree->rule.registered)
        register_count(task->store, tree, codes, count, sizes);

    for (size_t i = 0; i < count; i++) {
        families[i] = family_of(&tree->rule, sets[i], &sizes[i]);
        count_zero(task, tree, &codes[i], sets[i], &families[i]);
    }

    return families;
}

static json_t *next_child(task *task, const code_tree *tree, const grade_code *code,
                          family children) {
    if (children.left == 0)
        return json_null();

    int64_t number = children.next;
    if (children.zero_is_next) {
        number = 0;
    } else if (tree->rule.fills) {
        family_size size;
        register_count(task->store, tree, code, 1, &size);

        int64_t above = MAX(size.below_floor, tree->rule.start[code->depth] - 1);
        register_free_numbers(task->store, tree, code, above, &number, 1);
    }

    grade_code child = code_child(&tree->rule, code, number);
    return code_json(&tree->rule, &child);
}

static json_t *explain_standing(task *task, const code_tree *tree, const grade_code *code) {
    if (!tree->rule.registered) {
        code_question question = {tree, *code, false};
        claims_answer(task->store, &question, 1);
        return json_pack("{sb}", "taken", question.taken);
    }

    const code_record *found = NULL;
    if (code->depth > 0)
        register_read(task->store, tree, code, 1, REGISTER_PEEK, &found);
    if (!found)
        return json_pack("{sb sn sb}", "taken", false, "label", "retired", false);

    json_t *standing = json_pack("{sb so sb}", "taken", true, "label", text_json(found->label),
                                 "retired", found->retired != 0);
    if (found->moved_to)
        json_object_set_new(standing, "moved_to", text_json(found->moved_to));

    return standing;
}

json_t *explain_code(task *task) {
    const code_arguments *args = &task->args->code;
    const code_tree *tree = tree_load(task, task->args->type);
    if (!tree)
        return NULL;

    grade_code code;
    if (!tree_read_code(task, tree, args->code, &code))
        return NULL;

    json_t *ancestors = json_array();
    for (int depth = 1; depth < code.depth; depth++) {
        grade_code ancestor = code_ancestor(&tree->rule, &code, depth);
        json_array_append_new(ancestors, code_json(&tree->rule, &ancestor));
    }

    char text[RULE_SIZE];
    rule_print(&tree->rule, tree->rule.levels, text);
    json_t *reply = json_pack("{so ss si sb so}", "code", code_json(&tree->rule, &code), "rule",
                              text, "level", code.depth, "last_level",
                              code.depth == tree->rule.levels, "ancestors", ancestors);
    json_object_update_new(reply, explain_standing(task, tree, &code));

    family children = *count_children(task, tree, &code, 1);
    if (get_flag(reply, "retired"))
        children.left = 0;

    json_object_set_new(reply, "children", json_integer(children.children));
    json_object_set_new(reply, "children_left", json_integer(children.left));
    json_object_set_new(reply, "next_child", next_child(task, tree, &code, children));
    return reply;
}

static json_t *record_json(const code_tree *tree, const code_record *record) {
    json_t *row = json_pack("{so}", "code", code_json(&tree->rule, &record->code));
    if (tree->rule.registered)
        json_object_set_new(row, "label", text_json(record->label));
    if (record->implied)
        json_object_set_new(row, "implied", json_true());

    return row;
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
        bool by_hand = !code_is_counted(&tree->rule, &codes[i]);

        json_object_set_new(row, "by_hand", json_boolean(by_hand));
        json_object_set_new(row, "children", json_integer(families[i].children));
        json_object_set_new(row, "children_left", json_integer(families[i].left));
        json_array_append_new(rows, row);
    }

    return rows;
}

/* Without a register: all that the counter has passed, and then those claimed by hand. */
static size_t assume_children(task *task, const code_tree *tree, const grade_code *parent,
                              int64_t counted, code_record **out) {
    const code_arguments *args = &task->args->code;
    code_record *records = store_allocate(task->store, (size_t)args->limit * sizeof *records);
    size_t count = 0;

    int64_t start = rule_first(&tree->rule, parent->depth);
    int64_t end = args->offset + args->limit;
    for (int64_t i = args->offset; i < MIN(end, counted); i++)
        records[count++].code = code_child(&tree->rule, parent, start + i);

    int64_t from = MAX(args->offset, counted);
    json_auto_t *by_hand =
        claims_list(task->store, tree, parent, from - counted, MAX(end - from, 0));
    for (size_t i = 0; i < json_array_size(by_hand); i++) {
        grade_code *code = &records[count++].code;
        text_copy(code->plain, sizeof code->plain, json_string_value(json_array_get(by_hand, i)));
        code->depth = parent->depth + 1;
    }

    *out = records;
    return count;
}

json_t *list_children(task *task) {
    const code_arguments *args = &task->args->code;
    const code_tree *tree = tree_load(task, task->args->type);
    if (!tree)
        return NULL;

    grade_code parent;
    if (!tree_read_parent(task, tree, args->parent, &parent))
        return NULL;

    family own = *count_children(task, tree, &parent, 1);
    int64_t total = own.children;

    code_record *records;
    size_t count;
    if (tree->rule.registered) {
        count = register_children(task->store, tree, &parent, args->offset, args->limit, &records);
    } else {
        total += claims_count(task->store, tree, &parent);
        count = assume_children(task, tree, &parent, own.children, &records);
    }

    json_t *rows = describe_children(task, tree, records, count);
    return json_pack("{so sI sb sI}", "rows", rows, "total", (json_int_t)total, "more",
                     total > args->offset + args->limit, "children_left", (json_int_t)own.left);
}

static json_t *placed_json(const code_tree *tree, const code_record *record) {
    grade_code parent = code_ancestor(&tree->rule, &record->code, record->code.depth - 1);
    json_t *row = record_json(tree, record);
    json_object_set_new(row, "parent", code_json(&tree->rule, &parent));
    return row;
}

static json_t *find_in_all_scopes(task *task, const code_tree *tree) {
    const code_arguments *args = &task->args->code;
    if (task->args->scope.given || task->own_scope_only)
        return task_refuse(task, PKSEED_BAD_REQUEST, "give 'scope' or 'all_scopes', not both");

    code_record *records;
    const char **keys;
    size_t count = register_find_in_all(task->store, tree, args->text, args->offset,
                                        args->limit + 1, &records, &keys);
    const shown_names *names = task_show_keys(task, keys, count);

    json_t *rows = json_array();
    for (size_t i = 0; i < MIN(count, (size_t)args->limit); i++) {
        json_t *row = placed_json(tree, &records[i]);
        json_object_set_new(row, "scope", text_json(names[i].scope));
        json_array_append_new(rows, row);
    }

    return json_pack("{so sb}", "rows", rows, "more", count > (size_t)args->limit);
}

json_t *find_codes(task *task) {
    const code_arguments *args = &task->args->code;
    const code_tree *tree = tree_load_registered(task, task->args->type);
    if (!tree)
        return NULL;
    if (args->all_scopes)
        return find_in_all_scopes(task, tree);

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
    if (!tree)
        return NULL;

    grade_code after;
    if (args->after && !tree_read_code(task, tree, args->after, &after))
        return NULL;

    code_record *records;
    size_t count =
        register_page(task->store, tree, args->after ? &after : NULL, IMPORT_MAX, &records);

    json_t *rows = json_array();
    for (size_t i = 0; i < count; i++) {
        if (!records[i].retired && !records[i].implied)
            json_array_append_new(rows, placed_json(tree, &records[i]));
    }

    json_t *next = NULL;
    if (count == IMPORT_MAX)
        next = code_json(&tree->rule, &records[count - 1].code);

    return json_pack("{so so?}", "rows", rows, "after", next);
}
