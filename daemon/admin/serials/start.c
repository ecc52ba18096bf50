/* serial.start: a plain counter goes on after a number, whether or not it exists.
 *
 * Applications send this all the time, so it is tried as a client write, which is enough to make a
 * counter or to find it high enough. A raise must reach every daemon's cache, and that takes a
 * revision: for one, it begins again as a change. */
#include "daemon/admin/admin.h"

#include "daemon/admin/series/series.h"
#include "daemon/generators/serial/serial.h"

/* What this daemon has cached is returned first, so that the counter goes on without a gap. */
bool check_start(const issuer *issuer, task *task) {
    name type = task->request->names.type;
    if (!serial_check_numeric(issuer, type, &task->why))
        return false;

    const counter *held = allocator_find(issuer->allocator, KIND_SERIAL, type.key);
    if (held && held->range_count > 0)
        series_give_up_caches(issuer, task, type, (name){0});

    return true;
}

static row_set *lock_counter(task *task, gate_reason reason) {
    task->gate.reason = reason;
    if (!task_begin(task))
        return NULL;

    const series *series = series_load(task, SERIES_ANY);
    if (!series)
        return NULL;
    if (!serial_type_check_numeric(&series->type, series->named.type.text, &task->why))
        return NULL;

    row_set *set = series_counter(task, series, "", (name){0});
    if (!set)
        return NULL;
    if (!gate_lock(&task->gate, &set, 1))
        return NULL;

    return set;
}

/* A row that is high enough may still have lower numbers in some daemon's cache. */
static bool needs_raise(task *task, const row_set *set) {
    int64_t after = task->args->serial.after;
    if (set->found == 0)
        return false;
    if (after > set->value)
        return true;
    if (after == 0 || set->spec.serial->mode != MODE_CACHED)
        return false;

    json_auto_t *announced = definitions_read(task->store, KIND_RAISED, set->id);
    return after > get_number(announced, "value", 0);
}

static json_t *outcome(bool started, bool raised) {
    return json_pack("{sb sb}", "started", started, "raised", raised);
}

static json_t *create_counter(task *task, row_set *set) {
    if (set->spec.serial->mode == MODE_GAPLESS)
        return task_refuse(task, PKSEED_CONFLICT, "'%.200s' is gapless: use 'pkseed continue'",
                           set->spec.row);

    set->target = task->args->serial.after;
    set->needed = true;
    if (!gate_raise(&task->gate, &set, 1))
        return NULL;

    task_commit(task, NULL, NULL, NULL);
    return outcome(true, false);
}

static json_t *value_state(int64_t value) {
    return json_pack("{sI}", "value", (json_int_t)value);
}

static json_t *raise_counter(task *task, row_set *set) {
    set->target = task->args->serial.after;
    if (!gate_raise(&task->gate, &set, 1))
        return NULL;

    bool raised = set->target > set->value;
    const char *subject = raised ? set->spec.row : NULL;
    task_commit(task, subject, value_state(set->value), value_state(set->target));

    return outcome(false, raised);
}

json_t *start_serial(task *task) {
    row_set *set = lock_counter(task, REASON_TAKE);
    if (set && needs_raise(task, set)) {
        store_end_page(task->store);
        set = lock_counter(task, REASON_CATCH_UP);
    }

    if (!set)
        return NULL;
    if (set->found == 0)
        return create_counter(task, set);

    json_t *reply;
    if (task->gate.reason == REASON_CATCH_UP)
        reply = raise_counter(task, set);
    else
        reply = outcome(false, false);

    /* So that this daemon has dropped its lower numbers when the reply comes, whoever raised. */
    if (reply)
        change_list_read(task->store, &task->known, &task->change_list);

    return reply;
}
