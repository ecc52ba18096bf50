/* Claiming, explaining, browsing and importing grade codes. */
#include "daemon/store/codes.h"
#include "daemon/tasks/tasks.h"

#include <stdio.h>
#include <string.h>

static bool load_tree(task *t, code_tree *tree, char key[NAME_SIZE]) {
    rule defined;
    tree->type = get_text(t->args, "type", "");
    tree->revision = t->revision;
    json_auto_t *stored = task_definition(t, KIND_RULE, tree->type, key);
    tree->defined = stored != NULL;
    if (!stored && !rows_check_spelling(t->on, KIND_RULE, key, &t->why))
        return false;
    return (!stored || rule_from_json(stored, &defined, &t->why)) &&
           codes_choose_rule(tree->type, stored ? &defined : NULL, get_text(t->args, "rule", NULL),
                             &tree->grades, &t->why);
}

/* A code is checked as a parent is, but a bad one is a bad request. */
static bool code_depth(task *t, const code_tree *tree, const char *code, int *depth) {
    if (rule_depth(&tree->grades, code, depth, &t->why))
        return true;
    t->why.status = PKSEED_BAD_REQUEST;
    return false;
}

static bool record_by_hand(task *t, const char *key, const char *code) {
    return db_change(t->sql, "%-s INTO pk_claim (type, code) VALUES (%s, %s)",
                     t->sql->driver->insert_new, key, code) == 1;
}

static bool claim_by_hand(task *t, const code_tree *tree, const counter_spec *siblings,
                          const char *code, int level) {
    int64_t number;
    if (text_number(code + rule_length(&tree->grades, level), &number) &&
        number < tree->grades.start[level])
        return fail(&t->why, PKSEED_BAD_REQUEST, "'%s' is below %jd, where its level starts", code,
                    tree->grades.start[level]);
    return rows_may_create(t->on, siblings, t->creation, &t->why) &&
           (record_by_hand(t, siblings->type_key, code) ||
            fail(&t->why, PKSEED_CONFLICT, "'%s' has already been claimed", code));
}

static bool claim_counted(task *t, counter_spec *siblings, const char *code, int64_t number) {
    row_set set;
    task_read_counter(t, siblings, &set);
    if (!rows_check_rewind(t->on, &set, &t->why))
        return false;
    if (number <= set.value)
        return fail(&t->why, PKSEED_CONFLICT,
                    "'%s' may have been issued: its counter has reached %jd", code, set.value);
    return (set.found->count > 0 || rows_may_create(t->on, siblings, t->creation, &t->why)) &&
           task_raise(t, &set, number);
}

json_t *task_claim_code(task *t) {
    const char *code = get_text(t->args, "code", "");
    char key[NAME_SIZE];
    code_tree tree;
    counter_spec siblings;
    int depth;
    int64_t number;
    if (!*code)
        return task_refuse(t, PKSEED_BAD_REQUEST, "'code' is empty");
    task_begin(t);
    if (!load_tree(t, &tree, key) || !code_depth(t, &tree, code, &depth) ||
        !codes_spec(t->on, &tree, code, depth - 1, &siblings, &t->why) ||
        !codes_parent_exists(t->on, &siblings, &tree.grades, &t->why))
        return NULL;
    if (!(rule_counted_number(&tree.grades, code, depth - 1, &number)
              ? claim_counted(t, &siblings, code, number)
              : claim_by_hand(t, &tree, &siblings, code, depth - 1)))
        return NULL;
    task_commit(t, tree.type, NULL, json_pack("{ss}", "code", code));
    return json_pack("{s[s]}", "ids", code);
}

typedef struct {
    int64_t used, left;
} children_count;

static children_count count_children(task *t, const code_tree *tree, const char *code, int depth) {
    counter_spec spec;
    row_set set;
    fault too_long;
    if (depth == tree->grades.levels || !codes_spec(t->on, tree, code, depth, &spec, &too_long))
        return (children_count){0};
    rows_read(t->on, &spec, false, &set);
    int64_t base = MIN(rows_base(&set), set.ceiling);
    return (children_count){MAX(base - (spec.floor - 1), 0), set.ceiling - base};
}

static json_t *counted_child(const code_tree *tree, const char *parent, int depth, int64_t index) {
    return json_sprintf("%s%0*jd", parent, tree->grades.width[depth],
                        tree->grades.start[depth] + index);
}

json_t *task_explain_code(task *t) {
    const char *code = get_text(t->args, "code", "");
    char key[NAME_SIZE], text[RULE_SIZE];
    code_tree tree;
    int depth;
    if (!load_tree(t, &tree, key) || !code_depth(t, &tree, code, &depth))
        return NULL;
    json_t *ancestors = json_array();
    for (int levels = 1; levels < depth; levels++)
        json_array_append_new(ancestors, json_stringn(code, rule_length(&tree.grades, levels)));
    children_count children = count_children(t, &tree, code, depth);
    rule_print(&tree.grades, tree.grades.levels, text);
    return json_pack(
        "{ss ss si sb so sb sI sI so}", "code", code, "rule", text, "level", depth, "last_level",
        depth == tree.grades.levels, "ancestors", ancestors, "taken",
        depth > 0 && codes_taken(t->on, &tree, code, depth), "children", (json_int_t)children.used,
        "children_left", (json_int_t)children.left, "next_child",
        children.left ? counted_child(&tree, code, depth, children.used) : json_null());
}

static void add_child(task *t, json_t *rows, const code_tree *tree, json_t *code, int depth,
                      bool by_hand) {
    children_count children = count_children(t, tree, json_string_value(code), depth);
    json_array_append_new(rows, json_pack("{so sb sI sI}", "code", code, "by_hand", by_hand,
                                          "children", (json_int_t)children.used, "children_left",
                                          (json_int_t)children.left));
}

json_t *task_list_children(task *t) {
    const char *parent = get_text(t->args, "parent", "");
    int64_t offset = get_number(t->args, "offset", 0);
    int64_t end = offset + get_number(t->args, "limit", PAGE_DEFAULT);
    char key[NAME_SIZE];
    code_tree tree;
    int depth;
    if (!load_tree(t, &tree, key) || !rule_depth(&tree.grades, parent, &depth, &t->why))
        return NULL;
    if (depth == tree.grades.levels)
        return task_refuse(t, PKSEED_LAST_LEVEL, "'%s' is at the last level", parent);
    children_count counted = count_children(t, &tree, parent, depth);
    json_t *rows = json_array();
    for (int64_t i = offset; i < MIN(end, counted.used); i++)
        add_child(t, rows, &tree, counted_child(&tree, parent, depth, i), depth + 1, false);
    SCOPED_BUFFER claims = {0};
    db_add(t->sql, &claims, "FROM pk_claim WHERE type = %s AND LENGTH(code) = %jd AND ", key,
           (int64_t)rule_length(&tree.grades, depth + 1));
    db_add_like(t->sql, &claims, "code", "", parent, "%");
    int64_t total = counted.used + db_value(t->sql, "SELECT COUNT(*) %-s", claims.data);
    int64_t from = MAX(offset, counted.used);
    const db_rows *by_hand = db_query(t->sql, "SELECT code %-s ORDER BY code LIMIT %jd OFFSET %jd",
                                      claims.data, MAX(end - from, 0), from - counted.used);
    for (size_t i = 0; i < by_hand->count; i++)
        add_child(t, rows, &tree, text_json(db_text(by_hand, i, 0)), depth + 1, true);
    return json_pack("{so sI sb sI}", "rows", rows, "total", (json_int_t)total, "more", total > end,
                     "children_left", (json_int_t)counted.left);
}

/* Notes a code and its ancestors: the highest number under each parent, and the codes by hand. */
static void gather(const rule *grades, const char *code, int depth, json_t *highest,
                   json_t *by_hand) {
    for (int level = 0; level < depth; level++) {
        char part[CODE_LENGTH + 1];
        int64_t number;
        bool counted = rule_counted_number(grades, code, level, &number);
        text_copy(part, rule_length(grades, counted ? level : level + 1) + 1, code);
        if (!counted)
            json_object_set_new(by_hand, part, json_true());
        else if (number > get_number(highest, part, 0))
            json_object_set_new(highest, part, json_integer(number));
    }
}

json_t *task_import_codes(task *t) {
    char key[NAME_SIZE];
    code_tree tree;
    int depth, raised = 0, claimed = 0;
    json_auto_t *highest = json_object(), *by_hand = json_object();
    const json_t *codes = json_object_get(t->args, "codes"), *value;
    const char *code;
    task_begin(t);
    if (!load_tree(t, &tree, key))
        return NULL;
    for (size_t i = 0; i < json_array_size(codes); i++) {
        code = json_string_value(json_array_get(codes, i));
        if (!code || !*code)
            return task_refuse(t, PKSEED_BAD_REQUEST, "'codes' must be strings, and none empty");
        if (!code_depth(t, &tree, code, &depth))
            return NULL;
        gather(&tree.grades, code, depth, highest, by_hand);
    }
    json_object_foreach (highest, code, value) {
        counter_spec spec;
        row_set set;
        if (!code_depth(t, &tree, code, &depth) ||
            !codes_spec(t->on, &tree, code, depth, &spec, &t->why))
            return NULL;
        task_read_counter(t, &spec, &set);
        raised += json_integer_value(value) > set.value;
        if (!task_raise(t, &set, json_integer_value(value)))
            return NULL;
    }
    json_object_foreach (by_hand, code, value) {
        claimed += record_by_hand(t, key, code);
    }
    char text[RULE_SIZE];
    rule_print(&tree.grades, tree.grades.levels, text);
    json_t *reply = json_pack("{ss si si}", "rule", text, "raised", raised, "claimed", claimed);
    if (raised + claimed > 0)
        task_commit(t, tree.type, NULL, json_incref(reply));
    return reply;
}
