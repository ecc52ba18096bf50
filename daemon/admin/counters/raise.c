/* Moving one counter by hand. */
#include <string.h>
#include <sys/param.h>

#include "daemon/admin/admin.h"

static json_t *row_state(int64_t value, int64_t version) {
    return json_pack("{sI sI}", "value", (json_int_t)value, "version", (json_int_t)version);
}

static void commit_row(task *task, const row_set *set, int64_t value, int64_t version) {
    json_t *before = NULL;
    if (set->stored)
        before = row_state(set->value, set->version);

    task_commit(task, set->spec.row, before, row_state(value, version));
}

static json_t *row_reply(const row_set *set, int64_t value) {
    return json_pack("{so sI sI sI}", "type", text_json(set->spec.row), "was",
                     (json_int_t)set->value, "value", (json_int_t)value, "version",
                     (json_int_t)set->version + set->moving);
}

static bool raise_and_commit(task *task, row_set *set, int64_t value) {
    set->target = value;
    if (!gate_raise(&task->gate, &set, 1))
        return false;

    commit_row(task, set, set->target, set->version + set->moving);
    return true;
}

/* Such a type counts in other rows, so changing this one would seem to work and do nothing. */
static bool check_is_a_row(task *task, const row_set *set) {
    const serial_type *serial = set->spec.serial;
    const char *pattern = NULL;

    if (serial && numbering_is_split(&serial->scheme) && !strchr(set->spec.row, '#')) {
        pattern = "TYPE#PERIOD#SCOPE";
    } else if (!serial && !set->stored) {
        json_auto_t *grades = definitions_read(task->store, KIND_RULE, rows_key(set));
        if (grades)
            pattern = "TYPE-RULE-PARENT";
    }
    if (!pattern)
        return true;

    return fail(&task->why, PKSEED_CONFLICT,
                "'%.200s' counts in rows named %s: give one of those ('pkseed seeds' lists them)",
                set->spec.row, pattern);
}

/* A grade-code counter is named by any of its equivalent rows, and changed through the newest. */
static void include_equivalents(task *task, counter_spec *spec) {
    counter_parts parts;
    if (!counter_split(KIND_RULE, spec->row, &parts))
        return;

    spec->kind = KIND_RULE;
    spec->defined = spec->rule && rule_begins(&parts.rule, spec->rule);
    if (spec->defined)
        parts.rule = *spec->rule;

    char row[NAME_SIZE];
    if (counter_row(&parts.name, row, &task->why))
        spec->row = store_keep(task->store, row);
}

static row_set *lock_named_row(task *task) {
    if (!task_begin(task))
        return NULL;

    row_set *set = *rows_new_sets(task->store, 1);
    set->spec = rows_spec_named(task->args->seed.row);
    if (!gate_resolve(&task->gate, &set, 1))
        return NULL;

    include_equivalents(task, &set->spec);
    if (!gate_lock(&task->gate, &set, 1))
        return NULL;
    if (!check_is_a_row(task, set))
        return NULL;

    return set;
}

json_t *raise_seed(task *task) {
    const seed_arguments *args = &task->args->seed;
    row_set *set = lock_named_row(task);
    if (!set)
        return NULL;

    if (args->version != ABSENT && args->version != set->version)
        return task_refuse(task, PKSEED_CONFLICT,
                           "'%.200s' has changed: it is now at %jd, version %jd", set->spec.row,
                           set->value, set->version);
    if (args->value < set->value)
        return task_refuse(task, PKSEED_CONFLICT,
                           "'%.200s' is already at %jd, and lowering it would repeat numbers",
                           set->spec.row, set->value);

    if (!raise_and_commit(task, set, args->value))
        return NULL;

    return row_reply(set, set->target);
}

json_t *reset_seed(task *task) {
    if (!task_check_confirmed(task, PKSEED_BAD_REQUEST, task->args->seed.row,
                              "a reset issues this counter's numbers again"))
        return NULL;

    row_set *set = lock_named_row(task);
    if (!set)
        return NULL;

    bool was_lost = set->flagged || set->remembered != 0;
    if (set->found == 0 && !was_lost)
        return task_refuse(task, PKSEED_NOT_FOUND, "there is no counter '%.200s'", set->spec.row);

    if (!gate_reset(&task->gate, set))
        return NULL;

    commit_row(task, set, 0, set->version + 1);
    return row_reply(set, 0);
}

static bool load_layout(task *task, const char *name, const char *key, layout *layout) {
    json_auto_t *stored = definitions_read(task->store, KIND_LAYOUT, key);
    if (stored)
        return layout_from_json(stored, layout, &task->why);
    if (layout_builtin(key, layout))
        return true;

    return fail(&task->why, PKSEED_NOT_FOUND, "there is no layout '%s'", name);
}

static row_set *node_mark(task *task, const char *layout_key, int64_t node) {
    char row[NAME_SIZE];
    counter_name mark = {KIND_LAYOUT, layout_key, .node = (int)MIN(node, INT32_MAX)};
    counter_row(&mark, row, &task->why);

    row_set *set = *rows_new_sets(task->store, 1);
    set->spec =
        (counter_spec){KIND_LAYOUT, store_keep(task->store, row), .floor = 1, .ceiling = INT64_MAX};
    return set;
}

json_t *raise_node(task *task) {
    const id_arguments *args = &task->args->id;
    if (!task_begin(task))
        return NULL;

    const char *name = args->layout ? args->layout : layout_builtin_names[0];
    char key[NAME_SIZE];
    text_fold(key, sizeof key, name);

    layout layout;
    if (!load_layout(task, name, key, &layout))
        return NULL;

    int64_t id;
    if (!layout_read_id(&layout, args->id, &id, &task->why))
        return NULL;

    int64_t node = layout_node_of(&layout, id);
    int64_t position = layout_position_of(&layout, id);
    if (!raise_and_commit(task, node_mark(task, key, node), position))
        return NULL;

    char when[TIME_SIZE];
    text_time(when, layout_time_of(&layout, position));
    return json_pack("{ss sI ss ss sb}", "layout", key, "node", (json_int_t)node, "above", args->id,
                     "time", when, "dry_run", task->args->dry_run);
}
