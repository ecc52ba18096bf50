/* code.move: gives a subtree new codes under another parent, in one commit. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/param.h>

#include "daemon/admin/admin.h"

#include "common/model/codes/code_move.h"
#include "daemon/admin/codes/tree.h"

enum { ATTEMPTS = 100 };

typedef struct {
    const code_tree *tree;
    child_allocation siblings; /* of its new top */
    code_record *records;
    code_move *moves;
    size_t count;
} relocation;

static int by_depth_and_code(const void *left, const void *right) {
    const grade_code *a = &((const code_record *)left)->code;
    const grade_code *b = &((const code_record *)right)->code;
    if (a->depth != b->depth)
        return a->depth - b->depth;

    return strcasecmp(a->plain, b->plain);
}

/* False if it was there already. */
static bool add_once(buffer *list, GHashTable *added, const code_record *record) {
    char key[CODE_LENGTH + 1];
    text_fold(key, sizeof key, record->code.plain);

    bool is_new = g_hash_table_add(added, g_strdup(key));
    if (is_new)
        buffer_add(list, (const char *)record, sizeof *record);

    return is_new;
}

/* It stops at the first that is there already, which is the top at the latest. */
static void add_with_ancestors(buffer *list, GHashTable *added, const rule *grades,
                               code_record record) {
    for (;;) {
        bool is_new = add_once(list, added, &record);
        if (!is_new)
            return;

        grade_code parent = code_ancestor(grades, &record.code, record.code.depth - 1);
        record = (code_record){parent, .implied = true};
    }
}

/* What is not retired goes along, and so does any parent that was never recorded. */
static bool gather(task *task, relocation *self, const code_record *top) {
    code_record *below;
    size_t count = register_subtree(task->store, self->tree, &top->code, SUBTREE_MAX, &below);
    if (count == SUBTREE_MAX)
        return fail(&task->why, PKSEED_BAD_REQUEST,
                    "'%s' has over %d codes in it: move its children one by one",
                    task->args->code.code, SUBTREE_MAX);

    SCOPED_BUFFER list = {0};
    g_autoptr(GHashTable) added = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    add_once(&list, added, top);
    for (size_t i = 0; i < count; i++) {
        if (!below[i].retired)
            add_with_ancestors(&list, added, &self->tree->rule, below[i]);
    }

    self->count = list.length / sizeof *top;
    self->records = store_allocate(task->store, list.length);
    memcpy(self->records, buffer_text(&list), list.length);
    qsort(self->records, self->count, sizeof *top, by_depth_and_code);

    self->moves = store_allocate(task->store, self->count * sizeof *self->moves);
    for (size_t i = 0; i < self->count; i++)
        self->moves[i].from = self->records[i].code;

    return true;
}

/* A code that was never issued can still have children, where parents are not required. */
static bool choose_top(task *task, relocation *self) {
    int64_t numbers[ATTEMPTS];
    for (size_t tried = 0; tried < ATTEMPTS; tried++) {
        if (!tree_next_numbers(task, &self->siblings, numbers, tried + 1))
            return false;

        grade_code *top = &self->moves[0].to;
        *top = code_child(&self->tree->rule, &self->siblings.parent, numbers[tried]);

        code_record *orphans;
        size_t count = register_subtree(task->store, self->tree, top, 1, &orphans);
        if (count == 0)
            return tree_note_child(task, &self->siblings, numbers[tried]);
    }

    return fail(&task->why, PKSEED_CONFLICT,
                "the next %d codes there all have children already, though they were never issued",
                ATTEMPTS);
}

/* Each new parent's counter goes past its children. */
static bool raise_counters(task *task, const relocation *self) {
    row_set **sets = rows_new_sets(task->store, self->count);
    size_t count = 0;

    /* The moves are sorted, so that siblings are together. */
    for (size_t i = 1; i < self->count; i++) {
        const code_move *move = &self->moves[i];
        bool is_first_child = i == 1 || move->parent != self->moves[i - 1].parent;
        if (is_first_child) {
            const grade_code *parent = &self->moves[move->parent].to;
            if (!code_tree_counter(task->store, self->tree, parent, &sets[count]->spec, &task->why))
                return false;
            count++;
        }

        row_set *set = sets[count - 1];
        set->target = MAX(set->target, code_number(&self->tree->rule, &move->to));
    }

    if (!gate_lock(&task->gate, sets, count))
        return false;

    /* The register has nothing there, so a counter above 0 was raised by hand or recovered. */
    for (size_t i = 0; i < count; i++) {
        if (sets[i]->value > 0)
            return fail(&task->why, PKSEED_CONFLICT,
                        "codes that the register does not know may have been issued from '%.200s': "
                        "issue one more code at the new place, and move again",
                        sets[i]->spec.row);
    }

    return gate_raise(&task->gate, sets, count);
}

static void write_records(task *task, const relocation *self) {
    code_record *added = store_allocate(task->store, self->count * sizeof *added);
    code_record *left = store_allocate(task->store, self->count * sizeof *left);

    for (size_t i = 0; i < self->count; i++) {
        added[i] = self->records[i];
        added[i].code = self->moves[i].to;

        char printed[PKSEED_VALUE_SIZE];
        code_print(&self->tree->rule, &added[i].code, printed);
        left[i] = self->records[i];
        left[i].moved_to = store_keep(task->store, printed);
        left[i].retired = self->records[0].code.depth;
    }

    tree_register(task, WRITE_NEW, self->tree, added, self->count);
    tree_register(task, WRITE_OVER, self->tree, left, self->count);
}

static json_t *reply_with(task *task, json_t *TAKEN map) {
    return json_pack("{so sb}", "map", map, "dry_run", task->args->dry_run);
}

static void add_if_moved_with(json_t *map, const rule *grades, const code_record *top,
                              const code_record *record) {
    if (!record->moved_to || record->retired != top->code.depth)
        return;

    json_t *move = json_pack("{so so}", "from", code_json(grades, &record->code), "to",
                             text_json(record->moved_to));
    json_array_append_new(map, move);
}

/* The old codes keep the map. */
static json_t *replay(task *task, const code_tree *tree, const code_record *top) {
    code_record *below;
    size_t count = register_subtree(task->store, tree, &top->code, 2 * SUBTREE_MAX, &below);

    json_t *map = json_array();
    add_if_moved_with(map, &tree->rule, top, top);
    for (size_t i = 0; i < count; i++)
        add_if_moved_with(map, &tree->rule, top, &below[i]);

    return reply_with(task, map);
}

static bool check_move(task *task, const code_tree *tree, const code_record *top,
                       const grade_code *parent) {
    const char *printed = task->args->code.code;
    if (top->moved_to)
        return fail(&task->why, PKSEED_CONFLICT, "'%s' has already moved to '%.130s'", printed,
                    top->moved_to);
    if (top->retired)
        return fail(&task->why, PKSEED_CONFLICT, "'%s' is retired: restore it first", printed);

    if (code_is_within(parent, &top->code))
        return fail(&task->why, PKSEED_CONFLICT, "'%s' cannot move under itself", printed);
    if (parent->depth == top->code.depth - 1 && code_is_within(&top->code, parent))
        return fail(&task->why, PKSEED_CONFLICT, "'%s' is there already", printed);
    if (parent->depth >= tree->rule.levels)
        return fail(&task->why, PKSEED_LAST_LEVEL,
                    "it does not fit there: '%.130s' is at the last level",
                    task->args->code.parent);

    return true;
}

static json_t *commit_and_report(task *task, const relocation *self) {
    const rule *grades = &self->tree->rule;
    json_t *before =
        json_pack("{ss ss*}", "code", task->args->code.code, "scope", task->args->scope.given);
    json_t *after = json_pack("{so si}", "code", code_json(grades, &self->moves[0].to), "codes",
                              (int)self->count);
    task_commit(task, self->tree->type.text, before, after);

    json_t *map = json_array();
    for (const code_move *move = self->moves; move < self->moves + self->count; move++)
        json_array_append_new(map, json_pack("{so so}", "from", code_json(grades, &move->from),
                                             "to", code_json(grades, &move->to)));

    return reply_with(task, map);
}

static json_t *move_subtree(task *task, const code_tree *tree, const code_record *top,
                            const grade_code *parent, const char *terms) {
    relocation self = {.tree = tree};
    if (!gather(task, &self, top))
        return NULL;

    /* A typo must not send a subtree to a parent that nobody can see. */
    code_tree strict = *tree;
    strict.rule.require_parent = true;
    if (!tree_open_child_allocation(task, &strict, parent, &self.siblings))
        return NULL;

    if (!choose_top(task, &self))
        return NULL;
    if (!code_move_plan(&tree->rule, self.moves, self.count, &task->why))
        return NULL;

    if (!raise_counters(task, &self))
        return NULL;
    write_records(task, &self);

    int64_t number = code_number(&tree->rule, &self.moves[0].to);
    if (!tree_record_key(task, &self.siblings, task->args->code.key, terms, number, number))
        return NULL;
    if (!tree_close_child_allocation(task, &self.siblings))
        return NULL;

    return commit_and_report(task, &self);
}

json_t *move_code(task *task) {
    const code_arguments *args = &task->args->code;
    if (!task_begin(task))
        return NULL;

    const code_tree *tree = tree_load_registered(task, task->args->type);
    if (!tree)
        return NULL;

    grade_code parent;
    if (!code_read(&tree->rule, args->parent ? args->parent : "", &parent, &task->why))
        return NULL;

    bool under_retired;
    const code_record *top = tree_lock_record(task, tree, &under_retired);
    if (!top)
        return NULL;

    char terms[TERMS_SIZE];
    snprintf(terms, sizeof terms, "op=move code=%s parent=%s", top->code.plain, parent.plain);

    const ledger_entry *earlier = tree_find_key(task, tree, args->key);
    if (earlier && strcasecmp(earlier->terms, terms) != 0)
        return tree_refuse_key(task, earlier);
    if (earlier)
        return replay(task, tree, top);

    if (!check_move(task, tree, top, &parent))
        return NULL;

    return move_subtree(task, tree, top, &parent, terms);
}
