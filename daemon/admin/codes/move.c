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
    const grade_code *a = &((const code_record *)left)->code,
                     *b = &((const code_record *)right)->code;
    return a->depth != b->depth ? a->depth - b->depth : strcasecmp(a->plain, b->plain);
}

/* False if it was there already. */
static bool add_once(buffer *list, json_t *added, const code_record *record) {
    char key[CODE_LENGTH + 1];
    text_fold(key, sizeof key, record->code.plain);
    if (json_object_get(added, key))
        return false;

    json_object_set_new_nocheck(added, key, json_true());
    buffer_add(list, (const char *)record, sizeof *record);
    return true;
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
    json_auto_t *added = json_object();
    add_once(&list, added, top);
    for (size_t i = 0; i < count; i++)
        for (code_record each = below[i]; !each.retired && add_once(&list, added, &each);)
            each = (code_record){code_ancestor(&self->tree->rule, &each.code, each.code.depth - 1),
                                 .implied = true};

    self->count = list.length / sizeof *top;
    self->records =
        memcpy(store_allocate(task->store, list.length), buffer_text(&list), list.length);
    self->moves = store_allocate(task->store, self->count * sizeof *self->moves);
    qsort(self->records, self->count, sizeof *top, by_depth_and_code);
    for (size_t i = 0; i < self->count; i++)
        self->moves[i].from = self->records[i].code;
    return true;
}

/* A code that was never issued can still have children, where parents are not required. */
static bool choose_top(task *task, relocation *self) {
    int64_t numbers[ATTEMPTS];
    for (size_t tried = 0;
         tried < ATTEMPTS && tree_next_numbers(task, &self->siblings, numbers, tried + 1);
         tried++) {
        code_record *orphans;
        self->moves[0].to = code_child(&self->tree->rule, &self->siblings.parent, numbers[tried]);
        if (register_subtree(task->store, self->tree, &self->moves[0].to, 1, &orphans) == 0)
            return tree_note_child(task, &self->siblings, numbers[tried]);
        fault_set(
            &task->why, PKSEED_CONFLICT,
            "the next %d codes there all have children already, though they were never issued",
            ATTEMPTS);
    }
    return false;
}

/* Each new parent's counter goes past its children. */
static bool raise_counters(task *task, const relocation *self) {
    row_set **sets = rows_new_sets(task->store, self->count);
    size_t count = 0;
    for (size_t i = 1; i < self->count; i++) {
        const code_move *move = &self->moves[i];
        if ((i == 1 || move->parent != move[-1].parent) &&
            !code_tree_counter(task->store, self->tree, &self->moves[move->parent].to,
                               &sets[count++]->spec, &task->why))
            return false;
        sets[count - 1]->target =
            MAX(sets[count - 1]->target, code_number(&self->tree->rule, &move->to));
    }

    if (!gate_lock(&task->gate, sets, count))
        return false;

    /* The register has nothing there, so a counter that has moved was raised by hand or recovered.
     */
    for (size_t i = 0; i < count; i++) {
        if (sets[i]->value > 0) {
            fault_set(&task->why, PKSEED_CONFLICT,
                      "codes that the register does not know may have been issued from '%.200s': "
                      "issue one more code at the new place, and move again",
                      sets[i]->spec.row);
            return false;
        }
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

/* The old codes keep the map. */
static json_t *replay(task *task, const code_tree *tree, const code_record *top) {
    code_record *below;
    size_t count = register_subtree(task->store, tree, &top->code, 2 * SUBTREE_MAX, &below);
    json_t *map = json_array();
    for (size_t i = 0; i <= count; i++) {
        const code_record *each = i ? &below[i - 1] : top;
        if (each->moved_to && each->retired == top->code.depth)
            json_array_append_new(map,
                                  json_pack("{so so}", "from", code_json(&tree->rule, &each->code),
                                            "to", text_json(each->moved_to)));
    }
    return reply_with(task, map);
}

static bool may_move(task *task, const code_tree *tree, const code_record *top,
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
    return parent->depth < tree->rule.levels ||
           fail(&task->why, PKSEED_LAST_LEVEL,
                "it does not fit there: '%.130s' is at the last level", task->args->code.parent);
}

static json_t *carry_out(task *task, relocation *self, const char *terms) {
    const code_arguments *args = &task->args->code;
    const rule *grades = &self->tree->rule;
    if (!choose_top(task, self) || !code_move_plan(grades, self->moves, self->count, &task->why))
        return NULL;
    if (!raise_counters(task, self))
        return NULL;

    write_records(task, self);
    int64_t number = code_number(grades, &self->moves[0].to);
    if (!tree_record_key(task, &self->siblings, args->key, terms, number, number))
        return NULL;
    if (!tree_close_child_allocation(task, &self->siblings))
        return NULL;
    task_commit(task, self->tree->type.text,
                json_pack("{ss ss*}", "code", args->code, "scope", task->args->scope.given),
                json_pack("{so si}", "code", code_json(grades, &self->moves[0].to), "codes",
                          (int)self->count));

    json_t *map = json_array();
    for (const code_move *move = self->moves; move < self->moves + self->count; move++)
        json_array_append_new(map, json_pack("{so so}", "from", code_json(grades, &move->from),
                                             "to", code_json(grades, &move->to)));
    return reply_with(task, map);
}

json_t *move_code(task *task) {
    const code_arguments *args = &task->args->code;
    relocation self = {.tree =
                           task_begin(task) ? tree_load_registered(task, task->args->type) : NULL};
    grade_code parent;
    bool under_retired;
    const code_record *top =
        self.tree &&
                code_read(&self.tree->rule, args->parent ? args->parent : "", &parent, &task->why)
            ? tree_lock_record(task, self.tree, &under_retired)
            : NULL;
    if (!top)
        return NULL;

    char terms[TERMS_SIZE];
    snprintf(terms, sizeof terms, "op=move code=%s parent=%s", top->code.plain, parent.plain);
    const ledger_entry *earlier = tree_find_key(task, self.tree, args->key);
    if (earlier)
        return strcasecmp(earlier->terms, terms) == 0 ? replay(task, self.tree, top)
                                                      : tree_refuse_key(task, earlier);

    /* A typo must not send a subtree to a parent that nobody can see. */
    code_tree strict = *self.tree;
    strict.rule.require_parent = true;
    return may_move(task, self.tree, top, &parent) && gather(task, &self, top) &&
                   tree_open_child_allocation(task, &strict, &parent, &self.siblings)
               ? carry_out(task, &self, terms)
               : NULL;
}
