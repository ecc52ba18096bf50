/* Moving one counter by hand. */
#include "daemon/tasks/tasks.h"

#include <stdio.h>

static json_t *row_state(bool exists, int64_t value, int64_t version) {
    return exists ? json_pack("{sI sI}", "value", (json_int_t)value, "version", (json_int_t)version)
                  : NULL;
}

static bool raise_and_announce(task *t, row_set *set, int64_t value) {
    char id[COUNTER_ID_SIZE];
    int64_t reached = MAX(value, set->value); /* this notice replaces any earlier, higher one */
    json_auto_t *before = row_state(set->stored, set->value, set->version);
    if (!task_cover(t, set, value))
        return false;
    rows_id(t->on, set->spec->kind, set->spec->row, id);
    task_announce_raise(t, id, reached);
    task_commit(t, set->spec->row, json_incref(before), row_state(true, reached, set->version));
    return true;
}

/* Such a type counts in other rows, so changing this one would seem to work and do nothing. */
static bool is_a_row(task *t, const row_set *set) {
    const char *name = set->spec->row;
    char key[NAME_SIZE];
    serial_type type;
    json_auto_t *serial = task_definition(t, KIND_SERIAL, name, key);
    json_auto_t *grades = serial || set->stored ? NULL : task_definition(t, KIND_RULE, name, key);
    if (!serial_type_from_json(serial, &type, &t->why))
        return false;
    return (!grades && !format_is_split(&type.form)) ||
           fail(&t->why, PKSEED_CONFLICT,
                "'%.200s' counts in rows named %s: give one of those ('pkseed seeds' lists them)",
                name, grades ? "TYPE-RULE-PARENT" : "TYPE#PERIOD#SCOPE");
}

/* A grade-code counter is named by any of its twins, and changed through the newest. */
static void include_twins(task *t, counter_spec *spec) {
    char key[NAME_SIZE], row[NAME_SIZE], text[RULE_SIZE];
    rule_row_parts parts;
    rule defined;
    if (!rule_split_row(spec->row, &parts))
        return;
    json_auto_t *stored = task_definition(t, KIND_RULE, parts.type, key);
    spec->kind = KIND_RULE;
    spec->defined =
        stored && rule_from_json(stored, &defined, &t->why) && rule_begins(&parts.grades, &defined);
    const rule *newest = spec->defined ? &defined : &parts.grades;
    rule_print(newest, newest->levels, text);
    if (rule_row(parts.type, text, parts.parent, row, &t->why))
        text_copy(spec->row, sizeof spec->row, row);
}

static bool read_named_row(task *t, counter_spec *spec, row_set *set) {
    task_begin(t);
    rows_spec_named(get_text(t->args, "type", ""), t->revision, spec);
    include_twins(t, spec);
    task_read_counter(t, spec, set);
    return is_a_row(t, set) && task_may_move(t, spec->row);
}

static json_t *row_reply(const row_set *set, int64_t value) {
    return json_pack("{so sI sI sI}", "type", text_json(set->spec->row), "was",
                     (json_int_t)set->value, "value", (json_int_t)value, "version",
                     (json_int_t)set->version);
}

json_t *task_raise_seed(task *t) {
    int64_t value = get_number(t->args, "value", 0);
    counter_spec spec;
    row_set set;
    if (!read_named_row(t, &spec, &set))
        return NULL;
    if (get_number(t->args, "version", set.version) != set.version)
        return task_refuse(t, PKSEED_CONFLICT,
                           "'%.200s' has changed: it is now at %jd, version %jd", spec.row,
                           set.value, set.version);
    if (value < set.value)
        return task_refuse(t, PKSEED_CONFLICT,
                           "'%.200s' is already at %jd, and lowering it would repeat numbers",
                           spec.row, set.value);
    return raise_and_announce(t, &set, value) ? row_reply(&set, value) : NULL;
}

/* The stamp is a time, not a revision, because revisions start over after a restore. */
static void stamp_reset(task *t, const row_set *set, const char *row) {
    char id[COUNTER_ID_SIZE];
    json_auto_t *stamp = json_integer(MAX(t->now_ms, set->reset + 1));
    rows_id(t->on, set->spec->kind, row, id);
    db_change(t->sql, "DELETE FROM pk_rewound WHERE counter = %s", id);
    change_write_definition(t->sql, t->revision, KIND_RESET, id, stamp);
}

json_t *task_reset_seed(task *t) {
    counter_spec spec;
    row_set set;
    if (!text_equal(get_text(t->args, "type", ""), get_text(t->args, "confirm", NULL)))
        return task_refuse(t, PKSEED_BAD_REQUEST,
                           "a reset issues this counter's numbers again: repeat its name in "
                           "'confirm' if that is what you want");
    if (!read_named_row(t, &spec, &set))
        return NULL;
    if (set.found->count == 0 && !set.flagged && set.remembered == 0)
        return task_refuse(t, PKSEED_NOT_FOUND, "there is no counter '%.200s'", spec.row);
    json_auto_t *before = row_state(set.stored, set.value, set.version);
    if (!rows_write(t->on, &set, 0, &t->why))
        return NULL;
    stamp_reset(t, &set, spec.row);
    for (size_t i = 0; i < set.found->count; i++)
        stamp_reset(t, &set, db_text(set.found, i, 0));
    task_commit(t, spec.row, json_incref(before), row_state(true, 0, set.version));
    return row_reply(&set, 0);
}

json_t *task_raise_node(task *t) {
    const char *name = get_text(t->args, "layout", layout_builtin_names[0]);
    char key[NAME_SIZE], when[TIME_SIZE];
    layout plan;
    int64_t id;
    task_begin(t);
    json_auto_t *stored = task_definition(t, KIND_LAYOUT, name, key);
    if (!stored && !layout_builtin(key, &plan))
        return task_refuse(t, PKSEED_NOT_FOUND, "there is no layout '%s'", name);
    if ((stored && !layout_from_json(stored, &plan, &t->why)) ||
        !layout_read_id(&plan, get_text(t->args, "id", ""), &id, &t->why))
        return NULL;
    int64_t node = layout_node_of(&plan, id), position = layout_position_of(&plan, id);
    counter_spec spec = {.kind = KIND_LAYOUT, .revision = t->revision};
    row_set set;
    snprintf(spec.row, sizeof spec.row, "%.32s:%jd", key, node);
    task_read_counter(t, &spec, &set);
    if (!raise_and_announce(t, &set, position))
        return NULL;
    text_time(when, layout_time_of(&plan, position));
    return json_pack("{ss sI ss ss sb}", "layout", key, "node", (json_int_t)node, "above",
                     get_text(t->args, "id", ""), "time", when, "dry_run", t->dry_run);
}
