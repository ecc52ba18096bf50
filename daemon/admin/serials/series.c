#include "daemon/admin/serials/series.h"

#include "daemon/generators/serial/serial.h"

series *series_load(task *task, series_need need) {
    series *loaded = store_allocate(task->store, sizeof *loaded);
    const char *name = loaded->name = task->args->serial.type;
    loaded->stored = task_hold(task, task_definition(task, KIND_SERIAL, name, loaded->key));
    if (!serial_type_from_json(loaded->stored, &loaded->type, &task->why))
        return NULL;

    loaded->numbering_count = serial_type_numberings(loaded->stored, loaded->numberings);
    if (need == SERIES_GAPLESS && loaded->type.mode != MODE_GAPLESS)
        return task_refuse(task, PKSEED_CONFLICT,
                           "'%.200s' is not defined as gapless, so it has no ledger", name);
    if (need != SERIES_ANY && !loaded->stored)
        return task_refuse(task, PKSEED_NOT_FOUND, "no serial type '%.200s' is defined", name);
    return loaded;
}

bool series_check_scope(task *task, const series *series, const char *scope) {
    for (size_t i = 1; scope && i < series->numbering_count; i++)
        if (numbering_is_scoped(&series->numberings[i]))
            return true;
    return serial_check_scope(&series->type.scheme, scope, series->type.scheme.per_scope,
                              &task->why);
}

const char *series_space(task *task, const series *series, const char *scope, bool per_scope) {
    char name[NAME_SIZE], space[COUNTER_ID_SIZE];
    counter_scope_name(series->name, per_scope ? scope : NULL, name);
    ledger_space(KIND_SERIAL, store_kept_key(task->store, name), space);
    return store_keep(task->store, space);
}

row_set *series_counter(task *task, const series *series, const char *period, const char *scope) {
    char row[NAME_SIZE];
    if (!counter_row(&(counter_name){KIND_SERIAL, series->name, .scope = scope, .period = period},
                     row, &task->why))
        return NULL;

    row_set *set = *task_new_sets(task, 1);
    set->spec = (counter_spec){KIND_SERIAL, store_keep(task->store, row), series->stored != NULL,
                               series->type.start, format_ceiling(&series->type.scheme.form)};
    set->pruned_type = scope && *scope && series->type.pruned;
    return set;
}

const char *series_counter_key(task *task, const row_set *set) {
    return store_kept_key(task->store, set->stored ? set->stored : set->spec.row);
}

bool series_read(task *task, const series *series, const char *value, const char *scope,
                 value_reading *reading) {
    const numbering *scheme = &series->type.scheme;
    if (!serial_check_scope(scheme, scope, scheme->per_scope, &task->why))
        return false;

    return numbering_read(scheme, &series->type.key, value, scope, reading) ||
           fail(&task->why, PKSEED_BAD_REQUEST,
                "'%.130s' is not a value that '%.200s' prints%s: its format is %s", value,
                series->name, scope ? " for this scope" : "",
                format_is_plain(&scheme->form) ? "a plain number" : scheme->form.text);
}

static bool find_under(task *task, const series *series, const numbering *scheme, const char *value,
                       const char *scope, series_number *found) {
    const value_reading *reading = &found->reading;
    if ((task->own_scope_only && !numbering_is_scoped(scheme)) ||
        !numbering_read(scheme, &series->type.key, value, scope, &found->reading))
        return false;

    row_set *set = series_counter(task, series, reading->period, reading->scope);
    if (!set)
        return false;

    rows_read(task->store, &set, 1, ROWS_PEEK);
    found->counter = series_counter_key(task, set);
    found->entry =
        ledger_read_number(task->store, found->counter, reading->number);
    if (!found->entry)
        return series->type.mode == MODE_GAPLESS && reading->number >= series->type.start &&
               reading->number <= set->value;

    char printed[PKSEED_VALUE_SIZE];
    entry_print(series, found->entry, reading->number, printed);
    return !entry_is_earlier(found->entry) && text_equal(printed, value);
}

bool series_find(task *task, const series *series, const char *value, const char *scope,
                 series_number *found) {
    for (size_t i = 0; i < series->numbering_count; i++)
        if (find_under(task, series, &series->numberings[i], value, scope, found))
            return true;
    return fail(&task->why, PKSEED_NOT_FOUND, "'%s' is not in the ledger of this type", value);
}

ledger_entry *series_new_entry(task *task, const series *series, const char *counter,
                               const value_reading *reading) {
    ledger_entry *entry = store_allocate(task->store, sizeof *entry);
    *entry = (ledger_entry){
        .space = series_space(task, series, reading->scope, series->type.scheme.per_scope),
        .counter = counter,
        .first = reading->number,
        .last = reading->number,
        .prefix = reading->printed.prefix,
        .suffix = reading->printed.suffix,
        .width = reading->printed.width,
        .style = reading->printed.style,
        .issued_ms = task->now_ms,
        .day = NO_DAY};
    return entry;
}

void series_give_up_caches(const issuer *issuer, task *task, const char *type, const char *scope) {
    if (!task->args->dry_run)
        allocator_give_up(issuer->allocator, type, scope, &task->tails);
}

bool entry_is_earlier(const ledger_entry *entry) {
    return text_starts(entry->key, EARLIER_KEY);
}

void entry_print(const series *series, const ledger_entry *entry, int64_t number,
                 char value[PKSEED_VALUE_SIZE]) {
    shape shape;
    ledger_shape(entry, &series->type.key, &shape);
    shape_print(&shape, number, value);
}

int entry_day(const series *series, const ledger_entry *entry) {
    return entry->day != NO_DAY ? entry->day
                                : key_terms_day(entry->terms, entry->issued_ms, series->type.zone);
}

json_t *entry_to_json(const series *series, const ledger_entry *entry, int64_t number) {
    if (entry_is_earlier(entry))
        return json_pack("{ss}", "state", "earlier");

    char value[PKSEED_VALUE_SIZE], when[TIME_SIZE];
    entry_print(series, entry, number, value);
    if (text_starts(entry->key, MISSING_KEY))
        return json_pack("{so}", "value", text_json(value));

    text_time(when, entry->issued_ms);
    return json_pack("{so ss so ss so*}", "value", text_json(value), "state", "issued", "key",
                     text_json(entry->key), "issued_at", when, "date",
                     calendar_json(entry_day(series, entry)));
}
