/* code.widen: copies a registered tree into a type with wider levels, a page at a time. From the
 * first page on the old tree issues nothing, and until the last the new one issues nothing. */
#include <string.h>
#include <sys/param.h>

#include "daemon/admin/admin.h"

#include "daemon/admin/codes/tree.h"

typedef struct {
    const code_tree *from;
    const code_tree *to;
    json_t *highest; /* numbers, by printed parent in the new tree */
} widening;

/* Letters that were given by hand in a level of digits may be what the new mask counts. */
static bool gains_mask(level_mask from, level_mask to) {
    return !from.letters && to.letters && from.width == to.width;
}

static grade_code widened(const widening *self, const grade_code *code) {
    grade_code wide = {"", code->depth};
    const char *part = code->plain;
    char *wide_part = wide.plain;

    for (int level = 0; level < code->depth; level++) {
        level_mask from = rule_mask(&self->from->rule, level);
        level_mask to = rule_mask(&self->to->rule, level);
        if (gains_mask(from, to)) {
            for (int place = 0; place < to.width; place++)
                wide_part[place] = g_ascii_toupper(part[place]);
        } else {
            mask_widen(from, part, to, wide_part);
        }

        part += from.width;
        wide_part += to.width;
    }

    return wide;
}

/* The number that a counter of the new tree has for the code that this one has in the old. */
static int64_t widened_number(const widening *self, int level, int64_t number) {
    level_mask from = rule_mask(&self->from->rule, level);
    level_mask to = rule_mask(&self->to->rule, level);
    if (!to.letters)
        return number;
    if (gains_mask(from, to))
        return 0; /* the old counter gave digits, which the new one never does */

    char part[MASK_SIZE];
    char wide_part[MASK_SIZE];
    mask_write(from, MIN(number, mask_largest(from)), part);
    mask_widen(from, part, to, wide_part);

    int64_t wide_number;
    if (!mask_read(to, wide_part, &wide_number))
        return mask_largest(to);

    return wide_number;
}

static bool check_masks(task *task, const widening *self, int level) {
    level_mask from = rule_mask(&self->from->rule, level);
    level_mask to = rule_mask(&self->to->rule, level);
    if (from.from_zero && !to.from_zero)
        return fail(&task->why, PKSEED_CONFLICT,
                    "level %d starts at 0 in '%.200s', and so must in '%.200s'", level + 1,
                    self->from->type.text, self->to->type.text);
    if (gains_mask(from, to) || mask_widens(from, to))
        return true;

    char from_text[MASK_SIZE];
    char to_text[MASK_SIZE];
    mask_print(from, from_text);
    mask_print(to, to_text);
    return fail(&task->why, PKSEED_CONFLICT,
                "the mask %s of level %d cannot be widened to %s: keep its letters and digits in "
                "their order, with at least as many of each",
                from_text, level + 1, to_text);
}

static bool check_wider(task *task, const widening *self) {
    const rule *from = &self->from->rule;
    const rule *to = &self->to->rule;
    if (!name_equal(self->from->scope, self->to->scope) && self->from->scope.text)
        return fail(&task->why, PKSEED_CONFLICT, "the two types must agree in 'exact_scopes'");

    for (int level = 0; level < from->levels; level++) {
        if (level == to->levels || to->width[level] < from->width[level])
            return fail(&task->why, PKSEED_CONFLICT,
                        "level %d of '%.200s' is missing, or narrower than in '%.200s'", level + 1,
                        self->to->type.text, self->from->type.text);
        if (!check_masks(task, self, level))
            return false;
    }

    return true;
}

/* The new tree must be empty, unless this same copy was interrupted. */
static bool check_target(task *task, const widening *self) {
    const code_record *top = tree_read_top(task, self->to);

    bool is_free = false;
    if (top)
        is_free = text_equal(top->label, self->from->key);
    else if (!task->args->code.after)
        is_free = register_size(task->store, self->to, 1) == 0;

    if (!is_free)
        return fail(&task->why, PKSEED_CONFLICT, "'%.200s' is not empty", self->to->type.text);

    return true;
}

/* A code that the old tree gave from now on would be given by the new one too. */
static bool close_source(task *task, const widening *self) {
    const code_record *top = tree_read_top(task, self->from);
    bool is_half_copied = top && !top->moved_to;
    if (is_half_copied)
        return tree_check_open(task, self->from);

    if (task->args->code.after) {
        if (top)
            return true;
        return fail(&task->why, PKSEED_CONFLICT,
                    "'%.200s' has been restored during the copy: run this again",
                    self->from->type.text);
    }

    /* This waits out whatever is being issued. */
    row_set **counters;
    size_t count = tree_counters(task, self->from, &counters);
    if (!gate_lock(&task->gate, counters, count))
        return false;

    char target[NAME_SIZE]; /* only shown, so it may be cut to fit its column */
    g_utf8_strncpy(target, self->to->type.text, PKSEED_VALUE_SIZE - 1);

    code_record closed = {.moved_to = target, .retired = 1};
    tree_register(task, WRITE_OVER, self->from, &closed, 1);
    return true;
}

static void note_number(const widening *self, const grade_code *parent, int64_t number) {
    char printed[PKSEED_VALUE_SIZE];
    code_print(&self->to->rule, parent, printed);
    if (number > get_number(self->highest, printed, 0))
        json_object_set_new(self->highest, printed, json_integer(number));
}

static void widen_moved_to(task *task, const widening *self, code_record *record) {
    grade_code target;
    if (!code_read(&self->from->rule, record->moved_to, &target, &task->why))
        return;

    char printed[PKSEED_VALUE_SIZE];
    target = widened(self, &target);
    code_print(&self->to->rule, &target, printed);
    record->moved_to = store_keep(task->store, printed);
}

/* Retired codes go along, since one of them may be printed alike in both trees. */
static bool widen_record(task *task, const widening *self, code_record *record, json_t *map) {
    const rule *to = &self->to->rule;
    grade_code old = record->code;
    record->code = widened(self, &old);

    char printed[PKSEED_VALUE_SIZE];
    code_print(to, &record->code, printed);

    grade_code read_back;
    bool is_readable = code_read(to, printed, &read_back, &task->why);
    if (!is_readable && rule_has_letters(to)) {
        task->why.status = PKSEED_CONFLICT;
        return false;
    }
    if (!is_readable || read_back.depth != old.depth)
        return fail(&task->why, PKSEED_CONFLICT,
                    "'%s' has a level of zeros, which a padded rule cannot print", printed);

    if (record->moved_to)
        widen_moved_to(task, self, record);

    grade_code parent = code_ancestor(to, &record->code, record->code.depth - 1);
    note_number(self, &parent, code_number(to, &record->code));

    json_t *from = code_json(&self->from->rule, &old);
    json_array_append_new(map, json_pack("{so ss}", "from", from, "to", printed));
    return true;
}

/* After the last page: copies the no-reuse floors, and lets the new tree issue. */
static void finish_copy(task *task, const widening *self) {
    grade_code *parents;
    int64_t *numbers;
    size_t count = register_floors(task->store, self->from, &parents, &numbers);

    reuse_floor *floors = store_allocate(task->store, count * sizeof *floors);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        grade_code parent = widened(self, &parents[i]);
        if (!code_fits_masks(&self->to->rule, &parent))
            continue; /* it can have no children there */

        int64_t number = widened_number(self, parent.depth, numbers[i]);
        floors[kept++] = register_floor(task->store, self->to, &parent, number);
        note_number(self, &parent, number);
    }
    gate_raise_floors(&task->gate, floors, kept);

    gate_set_copy_source(&task->gate, self->to, NULL);
}

static bool raise_parents(task *task, const widening *self) {
    row_set **sets = rows_new_sets(task->store, json_object_size(self->highest));
    size_t count = 0;

    const char *printed;
    const json_t *number;
    json_object_foreach (self->highest, printed, number) {
        row_set *set = sets[count++];
        set->target = json_integer_value(number);

        grade_code parent;
        if (!code_read(&self->to->rule, printed, &parent, &task->why))
            return false;
        if (!code_tree_counter(task->store, self->to, &parent, &set->spec, &task->why))
            return false;
    }

    return gate_raise(&task->gate, sets, count);
}

/* `after` is NULL for the first page. */
static json_t *copy_page(task *task, const widening *self, const grade_code *after) {
    code_record *records;
    size_t count = register_page(task->store, self->from, after, IMPORT_MAX, &records);

    bool is_last = count < IMPORT_MAX;
    json_auto_t *next = NULL;
    if (!is_last)
        next = code_json(&self->from->rule, &records[count - 1].code);

    json_auto_t *map = json_array();
    for (size_t i = 0; i < count; i++) {
        if (!widen_record(task, self, &records[i], map))
            return NULL;
    }
    tree_register(task, WRITE_OVER, self->to, records, count);

    if (is_last)
        finish_copy(task, self);
    if (!raise_parents(task, self))
        return NULL;

    const char *subject = is_last ? self->to->type.text : NULL;
    json_t *logged =
        json_pack("{ss ss*}", "from", self->from->type.text, "scope", task->args->scope.given);
    task_commit(task, subject, NULL, logged);

    return json_pack("{sO sO?}", "map", map, "after", next);
}

json_t *widen_codes(task *task) {
    const code_arguments *args = &task->args->code;
    if (!task_begin(task))
        return NULL;

    const code_tree *from = tree_load_registered(task, task->args->type);
    if (!from)
        return NULL;

    const code_tree *to = tree_load_registered(task, task->args->new_type);
    if (!to)
        return NULL;

    json_auto_t *highest = json_object();
    widening self = {from, to, highest};
    if (!check_wider(task, &self))
        return NULL;

    grade_code after;
    if (args->after && !tree_read_code(task, from, args->after, &after))
        return NULL;
    if (!check_target(task, &self))
        return NULL;
    if (!close_source(task, &self))
        return NULL;

    gate_set_copy_source(&task->gate, to, from->key);
    return copy_page(task, &self, args->after ? &after : NULL);
}
