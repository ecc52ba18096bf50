/* Moving one counter by hand. */
#include <sys/param.h>

#include "daemon/admin/admin.h"

#include "daemon/admin/codes/tree.h"
#include "daemon/store/records/spellings.h"
#include "daemon/store/recovery/rewinds.h"

static json_t *row_state(bool exists, int64_t value, int64_t version) {
    return exists ? json_pack("{sI sI}", "value", (json_int_t)value, "version", (json_int_t)version)
                  : NULL;
}

static json_t *row_reply(const row_set *set, int64_t value) {
    return json_pack("{so sI sI sI}", "type", text_json(set->spec.row), "was",
                     (json_int_t)set->value, "value", (json_int_t)value, "version",
                     (json_int_t)set->version + set->moving);
}

static bool raise_and_announce(task *task, row_set *set, int64_t value) {
    set->target = value;
    if (!task_raise(task, &set, 1, true))
        return false;

    tree_seal_counters(task, &set, 1);

    /* The target is now the row's height, and this notice replaces any earlier one. */
    task_announce_raise(task, set->id, set->target);
    task_commit(task, set->spec.row, row_state(set->stored, set->value, set->version),
                row_state(true, set->target, set->version + set->moving));
    return true;
}

/* Such a type counts in other rows, so changing this one would seem to work and do nothing. */
static bool is_a_row(task *task, const row_set *set) {
    const char *name = set->spec.row;
    char key[NAME_SIZE];
    json_auto_t *serial = task_definition(task, KIND_SERIAL, name, key);
    json_auto_t *grades =
        serial || set->stored ? NULL : task_definition(task, KIND_RULE, name, key);

    serial_type type;
    if (!serial_type_from_json(serial, &type, &task->why))
        return false;
    return (!grades && !numbering_is_split(&type.scheme)) ||
           fail(&task->why, PKSEED_CONFLICT,
                "'%.200s' counts in rows named %s: give one of those ('pkseed seeds' lists them)",
                name, grades ? "TYPE-RULE-PARENT" : "TYPE#PERIOD#SCOPE");
}

/* A grade-code counter is named by any of its twins, and changed through the newest. */
static void include_twins(task *task, counter_spec *spec) {
    counter_parts parts;
    if (!counter_split(KIND_RULE, spec->row, &parts))
        return;

    char key[NAME_SIZE], row[NAME_SIZE];
    rule defined;
    json_auto_t *stored = task_definition(task, KIND_RULE, parts.name.type, key);
    spec->kind = KIND_RULE;
    spec->defined = stored && rule_from_json(stored, &defined, &task->why) &&
                    rule_begins(&parts.rule, &defined);
    if (spec->defined)
        parts.rule = defined;
    if (counter_row(&parts.name, row, &task->why))
        spec->row = store_keep(task->store, row);
}

static row_set *lock_named_row(task *task) {
    task_begin(task);
    row_set *set = *task_new_sets(task, 1);
    set->spec = rows_spec_named(task->args->seed.row);
    include_twins(task, &set->spec);

    rows_raise(task->store, &set, 1, (raising){.dry_run = true},
               &task->why); /* to 0: it only reads */
    json_auto_t *serials = task_owning_serials(task, &set, 1);
    return !set->garbled && spellings_check_rows(task->store, &set, 1, &task->why) &&
                   is_a_row(task, set) && task_may_move(task, serials, set->spec.row)
               ? set
               : NULL;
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
    return raise_and_announce(task, set, args->value) ? row_reply(set, args->value) : NULL;
}

/* The stamp is a time, not a revision, because revisions start over after a restore. */
static void stamp_reset(task *task, const row_set *set) {
    json_auto_t *stamp = json_integer(MAX(task->now_ms, set->reset + 1));
    for (const twin *each = set->twins; each < set->twins + set->twin_count; each++) {
        if (each > set->twins && !each->stored)
            continue;
        rewinds_clear(task->store, &(rewound_counter){each->id, 0}, 1);
        definitions_write(task->store, task->state.revision, KIND_RESET, each->id, stamp);
    }
}

static bool has_register(task *task, const row_set *set) {
    counter_parts parts;
    char key[NAME_SIZE];
    json_auto_t *stored = counter_split(KIND_RULE, set->spec.row, &parts)
                              ? task_definition(task, KIND_RULE, parts.name.type, key)
                              : NULL;
    return get_flag(stored, "register");
}

json_t *reset_seed(task *task) {
    if (!text_equal(task->args->seed.row, task->args->seed.confirm))
        return task_refuse(task, PKSEED_BAD_REQUEST,
                           "a reset issues this counter's numbers again: repeat its name in "
                           "'confirm' if that is what you want");
    row_set *set = lock_named_row(task);
    if (!set || !rows_fit(&task->store->facts, set, 0, &task->why))
        return NULL;
    if (has_register(task, set))
        return task_refuse(task, PKSEED_CONFLICT,
                           "the codes of '%.200s' are registered, and cannot be issued again",
                           set->spec.row);
    if (set->found == 0 && !set->flagged && set->remembered == 0)
        return task_refuse(task, PKSEED_NOT_FOUND, "there is no counter '%.200s'", set->spec.row);

    set->moving = true;
    set->target = 0;
    rows_write(task->store, &set, 1);
    stamp_reset(task, set);
    task_commit(task, set->spec.row, row_state(set->stored, set->value, set->version),
                row_state(true, 0, set->version + 1));
    return row_reply(set, 0);
}

json_t *raise_node(task *task) {
    const id_arguments *args = &task->args->id;
    const char *name = args->layout ? args->layout : layout_builtin_names[0];
    char key[NAME_SIZE], row[NAME_SIZE], when[TIME_SIZE];
    layout layout;
    int64_t id;

    task_begin(task);
    json_auto_t *stored = task_definition(task, KIND_LAYOUT, name, key);
    if (!stored && !layout_builtin(key, &layout))
        return task_refuse(task, PKSEED_NOT_FOUND, "there is no layout '%s'", name);
    if ((stored && !layout_from_json(stored, &layout, &task->why)) ||
        !layout_read_id(&layout, args->id, &id, &task->why))
        return NULL;

    int64_t node = layout_node_of(&layout, id), position = layout_position_of(&layout, id);
    row_set *set = *task_new_sets(task, 1);
    counter_row(&(counter_name){KIND_LAYOUT, key, .node = (int)MIN(node, INT32_MAX)}, row,
                &task->why);
    set->spec = (counter_spec){KIND_LAYOUT, row, .floor = 1, .ceiling = INT64_MAX};
    if (!raise_and_announce(task, set, position))
        return NULL;

    text_time(when, layout_time_of(&layout, position));
    return json_pack("{ss sI ss ss sb}", "layout", key, "node", (json_int_t)node, "above", args->id,
                     "time", when, "dry_run", task->args->dry_run);
}
