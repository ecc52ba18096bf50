#include "daemon/admin/serials/missing.h"

#include "daemon/store/records/holds.h"

static int64_t count_missing(store *store, const char *counter, int64_t first, int64_t last) {
    counter_sums counted = {counter, .last = last};
    ledger_sums_take(store, &counted, 1, first, NULL);
    return counted.sums.missing;
}

int64_t missing_hold_series(task *task, row_set **sets, size_t count) {
    int64_t held = 0;
    for (size_t i = 0; i < count; i++) {
        const row_set *set = sets[i];
        const serial_type *type = set->spec.serial;
        if (!type || type->mode != MODE_GAPLESS)
            continue;

        int64_t first = MAX(set->value + 1, type->start);
        if (count_missing(task->store, rows_key(set), first, set->target) == 0)
            continue;

        counter_parts parts = {.name = {.type = rows_key(set), .period = ""}};
        if (type->owns_split_rows)
            counter_split(KIND_SERIAL, rows_key(set), &parts);

        char key[NAME_SIZE];
        counter_scope_name(parts.name.type, parts.name.scope, key);
        holds_add(task->store, task->gate.state.revision, key, parts.name.period, first,
                  set->target);
        held++;
    }

    return held;
}

static bool has_lost_numbers(task *task, const series *series, name scope, const json_t *hold) {
    const char *period;
    const json_t *lost;
    json_object_foreach (json_object_get(hold, "periods"), period, lost) {
        const row_set *set = series_counter(task, series, period, scope);
        if (!set)
            continue;

        const char *counter = store_kept_key(task->store, set->spec.row);
        if (count_missing(task->store, counter, get_number(lost, "first", 1),
                          get_number(lost, "last", 0)) > 0)
            return true;
    }

    return false;
}

/* Under a margin, any of its counters may have lost rows. */
static bool has_any_missing(task *task, const series *series, name scope) {
    const struct series *own = series_of_scope(task, series, scope);
    if (!own)
        return true;

    seed_row *rows;
    size_t count = seeds_of_scope(task->store, series->named.type, scope, &rows);
    count = seeds_keep_used_serials(task->store, rows, count);

    for (size_t i = 0; i < count; i++) {
        const char *counter = store_kept_key(task->store, rows[i].name);
        counter_parts parts;
        counter_split(KIND_SERIAL, counter, &parts);

        int64_t first = timeline_bounds(&own->line, parts.name.period).floor;
        if (count_missing(task->store, counter, first, rows[i].value) > 0)
            return true;
    }

    return false;
}

static bool may_release(task *task, const series *series, name scope, const char *key) {
    json_auto_t *holds = json_object();
    json_object_set_new_nocheck(holds, key, json_null());
    json_object_set_new_nocheck(holds, EVERY_SERIES, json_null());
    definitions_read_many(task->store, KIND_MISSING, holds);

    const json_t *own = json_object_get(holds, key);
    if (hold_is_on(json_object_get(holds, EVERY_SERIES)))
        return !has_any_missing(task, series, scope);

    return hold_is_on(own) && !has_lost_numbers(task, series, scope, own);
}

void missing_review(task *task, const series *series, name scope, const row_set *counter,
                    int64_t last) {
    if (task->args->dry_run)
        return;

    /* Numbers are mostly put right in order, so this spares all but the last a count. */
    if (last < counter->value && !ledger_read_number(task->store, rows_key(counter), last + 1))
        return;

    char key[NAME_SIZE];
    counter_scope_name(series->named.type.key, scope.key, key);
    if (!may_release(task, series, scope, key))
        return;

    /* A release must reach every daemon, so it takes a revision. */
    task->gate.reason = REASON_DEFINE;
    if (!task_begin(task) || !may_release(task, series, scope, key))
        return;

    holds_release(task->store, task->gate.state.revision, key);
    gate_commit(&task->gate, NULL);
}
