/* code.widen: copies a registered tree into a type with wider levels, a page at a time. Until the
 * last page, the new tree issues nothing. */
#include <string.h>
#include <sys/param.h>

#include "daemon/admin/admin.h"

#include "daemon/admin/codes/tree.h"

typedef struct {
    const code_tree *from, *to;
    json_t *highest; /* numbers, by printed parent in the new tree */
} widening;

static grade_code widened(const widening *self, const grade_code *code) {
    grade_code wide = {"", 0};
    for (const char *part = code->plain; wide.depth < code->depth;) {
        size_t width = (size_t)self->from->rule.width[wide.depth];
        wide = code_child(&self->to->rule, &wide, 0);
        memcpy(wide.plain + strlen(wide.plain) - width, part, width);
        part += width;
    }
    return wide;
}

static bool is_wider(task *task, const widening *self) {
    const rule *from = &self->from->rule, *to = &self->to->rule;
    if (!name_equal(self->from->scope, self->to->scope) && self->from->scope.text)
        return fail(&task->why, PKSEED_CONFLICT, "the two types must agree in 'exact_scopes'");

    for (int level = 0; level < from->levels; level++)
        if (level == to->levels || to->width[level] < from->width[level])
            return fail(&task->why, PKSEED_CONFLICT,
                        "level %d of '%.200s' is missing, or narrower than in '%.200s'", level + 1,
                        self->to->type.text, self->from->type.text);
    return true;
}

/* The new tree must be empty, unless this same copy was interrupted. */
static bool claim_target(task *task, const widening *self) {
    const code_record *top = NULL;
    register_read(task->store, self->to, &(grade_code){"", 0}, 1, REGISTER_PEEK, &top);
    if (top ? text_equal(top->label, self->from->key)
            : !task->args->code.after && register_size(task->store, self->to, 1) == 0) {
        gate_set_copy_source(&task->gate, self->to, self->from->key);
        return true;
    }
    return fail(&task->why, PKSEED_CONFLICT, "'%.200s' is not empty", self->to->type.text);
}

static void note_number(const widening *self, const grade_code *parent, int64_t number) {
    char printed[PKSEED_VALUE_SIZE];
    code_print(&self->to->rule, parent, printed);
    if (number > get_number(self->highest, printed, 0))
        json_object_set_new(self->highest, printed, json_integer(number));
}

/* Retired codes go along, since one of them may be printed alike in both trees. */
static bool widen_record(task *task, const widening *self, code_record *copy, json_t *map) {
    code_record record = *copy;
    const rule *from = &self->from->rule, *to = &self->to->rule;
    char printed[PKSEED_VALUE_SIZE], moved_to[PKSEED_VALUE_SIZE];
    grade_code old = record.code, target;
    record.code = widened(self, &old);
    code_print(to, &record.code, printed);
    if (!code_read(to, printed, &target, &task->why) || target.depth != old.depth)
        return fail(&task->why, PKSEED_CONFLICT,
                    "'%s' has a level of zeros, which a padded rule cannot print", printed);

    if (record.moved_to && code_read(from, record.moved_to, &target, &task->why)) {
        target = widened(self, &target);
        code_print(to, &target, moved_to);
        record.moved_to = store_keep(task->store, moved_to);
    }
    *copy = record;

    grade_code parent = code_ancestor(to, &record.code, record.code.depth - 1);
    note_number(self, &parent, code_number(to, &record.code));
    json_array_append_new(map, json_pack("{so ss}", "from", code_json(from, &old), "to", printed));
    return true;
}

static bool finish(task *task, const widening *self) {
    grade_code *parents;
    int64_t *numbers;
    size_t count = register_floors(task->store, self->from, &parents, &numbers);

    reuse_floor *floors = store_allocate(task->store, count * sizeof *floors);
    for (size_t i = 0; i < count; i++) {
        grade_code parent = widened(self, &parents[i]);
        floors[i] = register_floor(task->store, self->to, &parent, numbers[i]);
        note_number(self, &parent, numbers[i]);
    }
    gate_raise_floors(&task->gate, floors, count);

    gate_set_copy_source(&task->gate, self->to, NULL);
    return register_size(task->store, self->from, INT64_MAX) ==
               register_size(task->store, self->to, INT64_MAX) ||
           fail(&task->why, PKSEED_CONFLICT,
                "'%.200s' has gained codes during the copy: stop issuing from it, and run this "
                "again",
                self->from->type.text);
}

static bool raise_parents(task *task, const widening *self) {
    row_set **sets = rows_new_sets(task->store, json_object_size(self->highest));
    size_t count = 0;
    const char *printed;
    const json_t *number;
    json_object_foreach (self->highest, printed, number) {
        grade_code parent;
        sets[count]->target = json_integer_value(number);
        if (!code_read(&self->to->rule, printed, &parent, &task->why) ||
            !code_tree_counter(task->store, self->to, &parent, &sets[count++]->spec, &task->why))
            return false;
    }
    return gate_raise(&task->gate, sets, count);
}

json_t *widen_codes(task *task) {
    const code_arguments *args = &task->args->code;
    json_auto_t *highest = json_object(), *map = json_array();
    widening self = {.highest = highest};
    grade_code after;
    if (!task_begin(task))
        return NULL;
    if (!(self.from = tree_load_registered(task, task->args->type)) ||
        !(self.to = tree_load_registered(task, task->args->new_type)) || !is_wider(task, &self) ||
        (args->after && !tree_read_code(task, self.from, args->after, &after)) ||
        !claim_target(task, &self))
        return NULL;

    code_record *records;
    size_t count =
        register_page(task->store, self.from, args->after ? &after : NULL, IMPORT_MAX, &records);
    bool last = count < IMPORT_MAX;
    json_auto_t *next = last ? NULL : code_json(&self.from->rule, &records[count - 1].code);
    for (size_t i = 0; i < count; i++) {
        if (!widen_record(task, &self, &records[i], map))
            return NULL;
    }
    tree_register(task, WRITE_OVER, self.to, records, count);

    if (last && !finish(task, &self))
        return NULL;
    if (!raise_parents(task, &self))
        return NULL;

    json_t *reply = json_pack("{sO sO?}", "map", map, "after", next);
    task_commit(
        task, last ? self.to->type.text : NULL, NULL,
        json_pack("{ss ss*}", "from", self.from->type.text, "scope", task->args->scope.given));
    return reply;
}
