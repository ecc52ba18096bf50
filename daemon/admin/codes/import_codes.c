/* code.import. It is a change, so no edit overlaps it; and it takes the counters before the
 * register, so no batch does. */
#include "daemon/admin/admin.h"

#include "daemon/admin/codes/tree.h"
#include "daemon/store/reserve/ancestors.h"

typedef struct {
    const code_tree *tree;
    code_record *records;
    size_t count;

    json_t *highest, *by_hand; /* numbers by plain parent, and a set of plain codes */
    json_t *ancestors;         /* by plain code: false if it is retired */
    int raised, claimed, registered;
} intake;

static intake intake_new(task *task, const code_tree *tree, size_t most) {
    return (intake){tree,
                    store_allocate(task->store, most * sizeof(code_record)),
                    0,
                    task_keep(task, json_object()),
                    task_keep(task, json_object()),
                    .ancestors = task_keep(task, json_object())};
}

static void note_number(intake *self, const char *parent, int64_t number) {
    if (number > get_number(self->highest, parent, 0))
        json_object_set_new_nocheck(self->highest, parent, json_integer(number));
}

/* Notes a code and those of its ancestors that are new to this page. */
static void note_code(intake *self, grade_code code) {
    for (const rule *grades = &self->tree->rule; code.depth > 0;) {
        int64_t number = code_number(grades, &code);
        if (!number)
            json_object_set_new_nocheck(self->by_hand, code.plain, json_true());

        code = code_ancestor(grades, &code, code.depth - 1);
        note_number(self, code.plain, number);
        if (json_object_get(self->ancestors, code.plain))
            return;
        json_object_set_new_nocheck(self->ancestors, code.plain, json_true());
    }
}

static grade_code noted(const intake *self, const char *plain) {
    grade_code code;
    fault ignored;
    text_copy(code.plain, sizeof code.plain, plain);
    rule_depth(&self->tree->rule, plain, &code.depth, &ignored);
    return code;
}

static bool raise_parents(task *task, intake *self) {
    row_set **sets = rows_new_sets(task->store, json_object_size(self->highest));
    size_t count = 0;
    const char *plain;
    const json_t *number;
    json_object_foreach (self->highest, plain, number) {
        grade_code parent = noted(self, plain);
        sets[count]->target = json_integer_value(number);
        if (!code_tree_counter(task->store, self->tree, &parent, &sets[count++]->spec, &task->why))
            return false;
    }

    if (!gate_raise(&task->gate, sets, count))
        return false;

    for (size_t i = 0; i < count; i++)
        self->raised += sets[i]->moving;
    return true;
}

/* Ancestors that are not there are recorded as implied, so that they are never issued. */
static bool record_ancestors(task *task, intake *self, bool *any_retired) {
    size_t count = 0;
    grade_code *codes =
        store_allocate(task->store, json_object_size(self->ancestors) * sizeof *codes);
    const code_record **found =
        store_allocate(task->store, json_object_size(self->ancestors) * sizeof(code_record *));
    const char *plain;
    const json_t *ignored;
    json_object_foreach (self->ancestors, plain, ignored) {
        codes[count++] = noted(self, plain);
    }
    register_read(task->store, self->tree, codes, count, REGISTER_PEEK, found);

    code_record *implied = store_allocate(task->store, count * sizeof *implied);
    size_t implied_count = 0;
    bool copying = false;
    for (size_t i = 0; i < count; i++) {
        if (!found[i] && codes[i].depth > 0)
            implied[implied_count++] = (code_record){codes[i], .implied = true};
        if (found[i] && found[i]->retired)
            json_object_set_new_nocheck(self->ancestors, codes[i].plain, json_false());
        *any_retired |= found[i] && found[i]->retired;
        copying |= found[i] && codes[i].depth == 0;
    }
    tree_register(task, WRITE_IF_NEW, self->tree, implied, implied_count);
    return !copying || ancestors_allow(self->tree, &(grade_code){"", 0},
                                       (const code_record *[]){self->records}, &task->why);
}

static bool is_under_retired(const intake *self, grade_code code) {
    while (code.depth > 1) {
        code = code_ancestor(&self->tree->rule, &code, code.depth - 1);
        if (json_is_false(json_object_get(self->ancestors, code.plain)))
            return true;
    }
    return false;
}

/* A code that is there takes the new label, and stays retired if it is. */
static bool merge_records(task *task, intake *self) {
    grade_code *codes = store_allocate(task->store, self->count * sizeof *codes);
    const code_record **found = store_allocate(task->store, self->count * sizeof(code_record *));
    for (size_t i = 0; i < self->count; i++)
        codes[i] = self->records[i].code;
    register_read(task->store, self->tree, codes, self->count, REGISTER_PEEK, found);

    code_record *changed = store_allocate(task->store, self->count * sizeof *changed);
    for (size_t i = 0; i < self->count; i++) {
        code_record record = found[i] ? *found[i] : self->records[i];
        const char *label = self->records[i].label;
        if (!found[i] && is_under_retired(self, record.code)) {
            json_auto_t *printed = code_json(&self->tree->rule, &record.code);
            return fail(&task->why, PKSEED_CONFLICT,
                        "'%s' is new, and under a code that is retired",
                        json_string_value(printed));
        }
        if (found[i] && !record.implied && (!label || text_equal(label, record.label)))
            continue;

        record.label = label;
        record.implied = false;
        changed[self->registered++] = record;
    }

    tree_register(task, WRITE_OVER, self->tree, changed, (size_t)self->registered);
    return true;
}

/* Most pages are all new, and need no lookup. */
static bool record_codes(task *task, intake *self) {
    bool any_retired = false;
    if (!record_ancestors(task, self, &any_retired))
        return false;

    tree_record *codes = store_allocate(task->store, self->count * sizeof *codes);
    for (size_t i = 0; i < self->count; i++)
        codes[i] = (tree_record){self->tree, self->records[i]};

    bool all_new = !any_retired && gate_register_if_new(&task->gate, codes, self->count);
    self->registered = all_new ? (int)self->count : 0;
    return all_new || merge_records(task, self);
}

static bool read_codes(task *task, intake *self) {
    const code_arguments *args = &task->args->code;
    if (args->labels && (!self->tree->rule.registered ||
                         json_array_size(args->labels) != json_array_size(args->codes)))
        return fail(&task->why, PKSEED_BAD_REQUEST,
                    "'labels' needs a type with 'register', and one label or null for each code");

    for (; self->count < json_array_size(args->codes); self->count++) {
        code_record *record = &self->records[self->count];
        const char *printed = json_string_value(json_array_get(args->codes, self->count));
        if (printed && !tree_read_code(task, self->tree, printed, &record->code))
            return false;
        if (record->code.depth == 0)
            return fail(&task->why, PKSEED_BAD_REQUEST, "'codes' must be strings, and none empty");

        const char *label = json_string_value(json_array_get(args->labels, self->count));
        if (label && (text_has_control(label) || text_characters(label) > LABEL_CHARACTERS))
            return fail(&task->why, PKSEED_BAD_REQUEST,
                        "the label of '%s' has a control character, or over %d characters", printed,
                        LABEL_CHARACTERS);

        record->label = label && *label ? label : NULL;
        note_code(self, record->code);
    }
    return true;
}

json_t *import_codes(task *task) {
    if (!task_begin(task))
        return NULL;

    const code_tree *tree = tree_load(task, task->args->type);
    if (!tree)
        return NULL;

    intake self = intake_new(task, tree, json_array_size(task->args->code.codes));
    row_set *gaps = NULL;
    if (!read_codes(task, &self) ||
        (tree->rule.registered && !(gaps = tree_lock_gaps(task, tree))) ||
        !raise_parents(task, &self))
        return NULL;

    int64_t claimed = 0;
    if (!gaps && !gate_claim(&task->gate, tree, self.by_hand, &claimed))
        return NULL;
    if (gaps && (!record_codes(task, &self) || !gate_raise(&task->gate, &gaps, 1)))
        return NULL;
    self.claimed = (int)claimed;

    char text[RULE_SIZE];
    rule_print(&tree->rule, tree->rule.levels, text);
    json_t *reply = json_pack("{ss si si si}", "rule", text, "raised", self.raised, "claimed",
                              self.claimed, "registered", self.registered);
    if (self.raised + self.claimed + self.registered > 0)
        task_commit(task, tree->type.text, NULL, json_incref(reply));
    if (self.count == 0)
        json_object_set_new(reply, "definition", rule_to_json(&tree->rule));
    return reply;
}
