/* code.import. It is an admin write, so no client write overlaps it; and it takes the counters
 * before the register, so no batch does. */
#include "daemon/admin/admin.h"

#include "daemon/admin/codes/tree.h"
#include "daemon/store/records/seeds.h"
#include "daemon/store/reserve/ancestors.h"

typedef struct {
    const code_tree *tree;
    code_record *records;
    size_t count;

    json_t *highest;      /* numbers, by plain parent */
    json_t *by_hand;      /* a set of plain codes, as the gate takes it */
    GPtrArray *ancestors; /* plain codes, in the order in which they were met */
    GHashTable *met;      /* the same, as a set */
    GHashTable *retired;  /* those of them that are */

    int raised;
    int claimed;
    int registered;
} code_import;

static void note_number(code_import *self, const char *parent, int64_t number) {
    if (number > get_number(self->highest, parent, 0))
        json_object_set_new_nocheck(self->highest, parent, json_integer(number));
}

/* Notes a code and those of its ancestors that are new to this page. */
static void note_code(code_import *self, grade_code code) {
    const rule *grades = &self->tree->rule;
    while (code.depth > 0) {
        int64_t number = code_number(grades, &code);
        if (number == 0)
            json_object_set_new_nocheck(self->by_hand, code.plain, json_true());

        code = code_ancestor(grades, &code, code.depth - 1);
        note_number(self, code.plain, number);
        if (g_hash_table_contains(self->met, code.plain))
            return;

        char *plain = g_strdup(code.plain);
        g_ptr_array_add(self->ancestors, plain);
        g_hash_table_add(self->met, plain);
    }
}

/* For a plain code that has been read before. */
static grade_code code_from_plain(const code_import *self, const char *plain) {
    grade_code code;
    text_copy(code.plain, sizeof code.plain, plain);

    fault ignored;
    rule_depth(&self->tree->rule, plain, &code.depth, &ignored);
    return code;
}

static bool raise_parents(task *task, code_import *self) {
    row_set **sets = rows_new_sets(task->store, json_object_size(self->highest));
    size_t count = 0;

    const char *plain;
    const json_t *number;
    json_object_foreach (self->highest, plain, number) {
        row_set *set = sets[count++];
        set->target = json_integer_value(number);

        grade_code parent = code_from_plain(self, plain);
        if (!code_tree_counter(task->store, self->tree, &parent, &set->spec, &task->why))
            return false;
    }

    if (!gate_raise(&task->gate, sets, count))
        return false;

    for (size_t i = 0; i < count; i++)
        self->raised += sets[i]->moving;
    return true;
}

/* Ancestors that are not there are recorded as implied, so that they are never issued. */
static bool record_ancestors(task *task, code_import *self) {
    size_t count = self->ancestors->len;
    grade_code *codes = store_allocate(task->store, count * sizeof *codes);
    for (size_t i = 0; i < count; i++)
        codes[i] = code_from_plain(self, g_ptr_array_index(self->ancestors, i));

    const code_record **found = store_allocate(task->store, count * sizeof(code_record *));
    register_read(task->store, self->tree, codes, count, REGISTER_PEEK, found);

    code_record *implied = store_allocate(task->store, count * sizeof *implied);
    size_t implied_count = 0;
    for (size_t i = 0; i < count; i++) {
        /* The top has a record only while its tree takes no codes. */
        bool is_top = codes[i].depth == 0;
        if (is_top && found[i] && !ancestors_allow(self->tree, &codes[i], &found[i], &task->why))
            return false;

        if (!found[i] && !is_top)
            implied[implied_count++] = (code_record){codes[i], .implied = true};
        if (found[i] && found[i]->retired)
            g_hash_table_add(self->retired, g_strdup(codes[i].plain));
    }

    tree_register(task, WRITE_IF_NEW, self->tree, implied, implied_count);
    return true;
}

static bool check_no_retired_ancestor(task *task, const code_import *self, const grade_code *code) {
    const rule *grades = &self->tree->rule;
    for (int depth = 1; depth < code->depth; depth++) {
        grade_code ancestor = code_ancestor(grades, code, depth);
        if (!g_hash_table_contains(self->retired, ancestor.plain))
            continue;

        json_auto_t *printed = code_json(grades, code);
        return fail(&task->why, PKSEED_CONFLICT, "'%s' is new, and under a code that is retired",
                    json_string_value(printed));
    }

    return true;
}

static bool is_up_to_date(const code_record *stored, const char *label) {
    if (stored->implied)
        return false;

    return !label || text_equal(label, stored->label);
}

/* A code that is there takes the new label, and stays retired if it is. */
static bool merge_records(task *task, code_import *self) {
    grade_code *codes = store_allocate(task->store, self->count * sizeof *codes);
    for (size_t i = 0; i < self->count; i++)
        codes[i] = self->records[i].code;

    const code_record **found = store_allocate(task->store, self->count * sizeof(code_record *));
    register_read(task->store, self->tree, codes, self->count, REGISTER_PEEK, found);

    code_record *changed = store_allocate(task->store, self->count * sizeof *changed);
    for (size_t i = 0; i < self->count; i++) {
        const code_record *given = &self->records[i];
        if (!found[i] && !check_no_retired_ancestor(task, self, &given->code))
            return false;
        if (found[i] && is_up_to_date(found[i], given->label))
            continue;

        code_record record = found[i] ? *found[i] : *given;
        record.label = given->label;
        record.implied = false;
        changed[self->registered++] = record;
    }

    tree_register(task, WRITE_OVER, self->tree, changed, (size_t)self->registered);
    return true;
}

/* Most pages are all new, and need no lookup. */
static bool record_codes(task *task, code_import *self) {
    if (g_hash_table_size(self->retired) > 0)
        return merge_records(task, self);

    tree_record *codes = store_allocate(task->store, self->count * sizeof *codes);
    for (size_t i = 0; i < self->count; i++)
        codes[i] = (tree_record){self->tree, self->records[i]};

    bool all_new = gate_register_if_new(&task->gate, codes, self->count);
    if (!all_new)
        return merge_records(task, self);

    self->registered = (int)self->count;
    return true;
}

static bool read_record(task *task, const code_tree *tree, size_t index, code_record *record) {
    const code_arguments *args = &task->args->code;
    const char *printed = json_string_value(json_array_get(args->codes, index));
    if (printed && !tree_read_code(task, tree, printed, &record->code))
        return false;
    if (record->code.depth == 0)
        return fail(&task->why, PKSEED_BAD_REQUEST, "'codes' must be strings, and none empty");

    const char *label = json_string_value(json_array_get(args->labels, index));
    if (!label || !*label)
        return true;
    if (text_has_control(label) || text_characters(label) > LABEL_CHARACTERS)
        return fail(&task->why, PKSEED_BAD_REQUEST,
                    "the label of '%s' has a control character, or over %d characters", printed,
                    LABEL_CHARACTERS);

    record->label = label;
    return true;
}

static bool read_codes(task *task, code_import *self) {
    const code_arguments *args = &task->args->code;
    self->count = json_array_size(args->codes);
    self->records = store_allocate(task->store, self->count * sizeof *self->records);

    bool labels_fit = self->tree->rule.registered && json_array_size(args->labels) == self->count;
    if (args->labels && !labels_fit)
        return fail(&task->why, PKSEED_BAD_REQUEST,
                    "'labels' needs a type with 'register', and one label or null for each code");

    for (size_t i = 0; i < self->count; i++) {
        if (!read_record(task, self->tree, i, &self->records[i]))
            return false;
        note_code(self, self->records[i].code);
    }

    return true;
}

static bool import_with_register(task *task, code_import *self) {
    row_set *gaps = tree_lock_gaps(task, self->tree);
    if (!gaps)
        return false;

    if (!raise_parents(task, self))
        return false;
    if (!record_ancestors(task, self))
        return false;
    if (!record_codes(task, self))
        return false;

    return gate_raise(&task->gate, &gaps, 1);
}

static bool import_without_register(task *task, code_import *self) {
    if (!raise_parents(task, self))
        return false;

    int64_t claimed;
    if (!gate_claim(&task->gate, self->tree, self->by_hand, &claimed))
        return false;

    self->claimed = (int)claimed;
    return true;
}

/* Whether any tree of the type has codes, so that its masks can no longer change. */
static bool is_in_use(task *task, const code_tree *tree) {
    seed_row *rows;
    if (seeds_of_type(task->store, KIND_RULE, tree->type, SEEDS_PARTS, 1, &rows) > 0)
        return true;

    json_auto_t *claims = claims_of_type(task->store, tree->type, 1);
    if (json_array_size(claims) > 0)
        return true;

    return tree->rule.registered && register_has_type(task->store, tree->type);
}

/* The client is told that they are there, and the daemon that put them there may be lost. */
static void remember_claims(task *task, const code_import *self) {
    const char *plain;
    const json_t *ignored;
    json_object_foreach (self->by_hand, plain, ignored) {
        grade_code code = code_from_plain(self, plain);
        claims_remember(task->store, self->tree, &code);
    }
}

static json_t *commit_and_report(task *task, const code_import *self) {
    const code_tree *tree = self->tree;
    char text[RULE_SIZE];
    rule_print(&tree->rule, tree->rule.levels, text);

    json_t *reply = json_pack("{ss si si si}", "rule", text, "raised", self->raised, "claimed",
                              self->claimed, "registered", self->registered);
    if (self->raised + self->claimed + self->registered > 0)
        task_commit(task, tree->type.text, NULL, json_incref(reply));
    else if (!task->args->dry_run)
        remember_claims(task, self);

    if (self->count == 0) {
        json_object_set_new(reply, "definition", rule_to_json(&tree->rule));
        json_object_set_new(reply, "in_use", json_boolean(is_in_use(task, tree)));
    }

    return reply;
}

json_t *import_codes(task *task) {
    if (!task_begin(task))
        return NULL;

    const code_tree *tree = tree_load(task, task->args->type);
    if (!tree)
        return NULL;

    json_auto_t *highest = json_object();
    json_auto_t *by_hand = json_object();
    g_autoptr(GPtrArray) ancestors = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) met = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) retired = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    code_import self = {.tree = tree,
                        .highest = highest,
                        .by_hand = by_hand,
                        .ancestors = ancestors,
                        .met = met,
                        .retired = retired};
    if (!read_codes(task, &self))
        return NULL;

    bool imported;
    if (tree->rule.registered)
        imported = import_with_register(task, &self);
    else
        imported = import_without_register(task, &self);
    if (!imported)
        return NULL;

    return commit_and_report(task, &self);
}
