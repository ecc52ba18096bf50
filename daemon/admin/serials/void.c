/* serial.void and serial.restore: accounting for one gapless number. */
#include <sys/param.h>

#include "daemon/admin/admin.h"

#include "daemon/admin/serials/series.h"
#include "daemon/generators/serial/serial.h"
#include "daemon/store/records/closings.h"
#include "daemon/store/records/voids.h"
#include "daemon/store/recovery/rewinds.h"

/* A number whose entry was lost in a restore gets one, so that voiding can account for it. */
static void enter_missing(task *task, const series *series, const series_number *found) {
    SCOPED_BUFFER key = {0};
    buffer_printf(&key, MISSING_KEY "%s %jd", found->counter, found->reading.number);

    ledger_entry *entry = series_new_entry(task, series, found->counter, &found->reading);
    entry->key = key.data;
    entry->terms = "missing";
    ledger_record(task->store, &entry, 1);
}

static bool is_open(task *task, const series *series, const series_number *found) {
    int day = found->entry ? entry_day(series, found->entry) : NO_DAY;
    if (day == NO_DAY)
        return true;

    char key[NAME_SIZE];
    closings_key(task->store, series->name, found->reading.scope, key);
    int own = closings_read(task->store, key).before,
        type = closings_read(task->store, series->key).before;
    return day >= MAX(own, type) || serial_refuse_closed(series->name, MAX(own, type), &task->why);
}

json_t *void_number(task *task) {
    const serial_arguments *args = &task->args->serial;
    series_number found;
    task_begin(task);
    const series *series = series_load(task, SERIES_GAPLESS);
    if (!series || !series_check_scope(task, series, args->scope) ||
        !series_find(task, series, args->value, args->scope, &found))
        return NULL;

    const char *reason = voids_reason(task->store, found.counter, found.reading.number);
    if (reason && !text_equal(reason, args->reason))
        return task_refuse(task, PKSEED_CONFLICT, "'%s' is already void: %.300s", args->value,
                           reason);
    if (!reason && !is_open(task, series, &found))
        return NULL;

    if (!found.entry)
        enter_missing(task, series, &found);
    if (!reason) {
        voids_add(task->store, found.counter, found.reading.number, args->reason, task_who(task),
                  task->now_ms);
        task_commit(task, args->value, json_pack("{ss}", "state", "issued"),
                    json_pack("{ss ss ss*}", "state", "void", "reason", args->reason, "scope",
                              args->scope));
    }
    return json_pack("{ss ss ss}", "value", args->value, "state", "void", "reason", args->reason);
}

/* So that a retry of the lost request matches. */
static bool give_terms(task *task, const series *series, const value_reading *reading,
                       ledger_entry *entry) {
    const serial_arguments *args = &task->args->serial;
    char day[DAY_SIZE] = ANY_DATE, terms[TERMS_SIZE];
    int64_t unix_ms;
    if (args->date &&
        !calendar_read("date", args->date, series->type.zone, &entry->day, &unix_ms, &task->why))
        return false;

    if (args->date)
        calendar_print(entry->day, day);
    bool plain = format_is_plain(&series->type.scheme.form);
    key_terms_print(&(key_terms){KIND_SERIAL, task->args->count,
                                 plain ? reading->printed.width : WIDTH_DEFAULT, day,
                                 .scope = store_kept_key(task->store, reading->scope)},
                    terms);
    entry->terms = store_keep(task->store, terms);
    return true;
}

/* The entry that has any of its numbers, or its key. */
static const ledger_entry *find_rival(task *task, ledger_entry *entry) {
    const ledger_entry *rival;
    ledger_find_overlaps(task->store, &entry, 1, &rival);
    return rival ? rival
                 : ledger_read_key(task->store, entry->space, entry->key);
}

/* The number stands on a document, so a hole is better than issuing it later. A counter that a
 * restore has lost may have given more. */
static bool raise_past(task *task, row_set *set, const ledger_entry *entry) {
    int64_t base = rows_base(set);
    set->target = entry->last;
    if (set->found == 0 || set->value < base)
        set->target = MAX(set->target, rows_add_within(base, task->state.margin, set->ceiling));

    int64_t passed = MAX(entry->first - 1 - base, 0) + (set->target - entry->last);
    if (passed > 0)
        task_warn(task, "its counter was behind, and has passed over %jd numbers, now missing",
                  passed);
    return task_raise(task, &set, 1, false);
}

json_t *restore_number(task *task) {
    const serial_arguments *args = &task->args->serial;
    value_reading reading;
    task_begin(task);
    const series *series = series_load(task, SERIES_GAPLESS);
    if (!series || !series_read(task, series, args->value, args->scope, &reading))
        return NULL;

    row_set *set = series_counter(task, series, reading.period, reading.scope);
    if (!set || !task_lock_counters(task, &set, 1))
        return NULL;
    if (reading.number < series->type.start ||
        reading.number - 1 > set->spec.ceiling - task->args->count)
        return task_refuse(task, PKSEED_BAD_REQUEST, "'%s' is outside the type's numbers",
                           args->value);

    ledger_entry *entry = series_new_entry(task, series, series_counter_key(task, set), &reading);
    entry->key = args->key;
    entry->last = entry->first + (task->args->count - 1);
    if (!give_terms(task, series, &reading, entry))
        return NULL;

    const ledger_entry *rival = find_rival(task, entry);
    if (rival && !(text_equal(rival->key, entry->key) &&
                   text_equal(rival->counter, entry->counter) && rival->first == entry->first))
        return task_refuse(task, PKSEED_CONFLICT,
                           "the ledger already has '%s', or the key '%.130s', otherwise",
                           args->value, args->key);

    if (!rival) {
        if (!raise_past(task, set, entry))
            return NULL;
        ledger_record(task->store, &entry, 1);
        task_commit(task, args->value, NULL,
                    json_pack("{ss ss*}", "key", args->key, "scope", args->scope));
    }
    return json_pack("{ss ss sb}", "value", args->value, "key", args->key, "changed", !rival);
}
