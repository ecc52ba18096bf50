/* serial.void and serial.restore: accounting for one gapless number. */
#include "daemon/admin/admin.h"

#include "daemon/admin/serials/series.h"
#include "daemon/store/records/voids.h"

static const series *begin_on_series(task *task) {
    if (!task_begin(task))
        return NULL;

    return series_load(task, SERIES_GAPLESS);
}

/* A number whose entry was lost in a restore gets one, so that voiding can account for it. */
static bool enter_missing(task *task, const series *series, const series_number *found) {
    SCOPED_BUFFER key = {0};
    buffer_printf(&key, MISSING_KEY "%s %jd", found->counter, found->read.reading.number);

    ledger_entry *entry = series_new_entry(task, series, found->counter, &found->read);
    entry->key = key.data;
    entry->terms = "missing";
    return gate_record(&task->gate, entry);
}

static bool make_void(task *task, const series *series, const series_number *found) {
    const serial_arguments *args = &task->args->serial;
    number_to_void number = {.type = series->named.type,
                             .scope = found->read.scope,
                             .counter = found->counter,
                             .number = found->read.reading.number,
                             .day = NO_DAY,
                             .reason = args->reason,
                             .who = task_who(task)};
    if (found->entry)
        number.day = entry_day(series, found->entry);

    if (!gate_void(&task->gate, &number))
        return false;

    if (!found->entry) {
        if (!enter_missing(task, series, found))
            return false;
    }

    json_t *after = json_pack("{ss ss ss*}", "state", "void", "reason", args->reason, "scope",
                              task->args->scope.given);
    task_commit(task, args->value, json_pack("{ss}", "state", "issued"), after);
    return true;
}

json_t *void_number(task *task) {
    const serial_arguments *args = &task->args->serial;
    const series *series = begin_on_series(task);
    if (!series)
        return NULL;
    if (!series_check_scope(task, series))
        return NULL;

    series_number found;
    if (!series_find(task, series, args->value, &found))
        return NULL;

    const char *reason = voids_reason(task->store, found.counter, found.read.reading.number);
    if (reason && !text_equal(reason, args->reason))
        return task_refuse(task, PKSEED_CONFLICT, "'%s' is already void: %.300s", args->value,
                           reason);

    if (!reason) {
        if (!make_void(task, series, &found))
            return NULL;
    }

    return json_pack("{ss ss ss}", "value", args->value, "state", "void", "reason", args->reason);
}

/* So that a retry of the lost request matches. */
static bool give_terms(task *task, const series *series, const series_value *read,
                       ledger_entry *entry) {
    const serial_arguments *args = &task->args->serial;
    char day[DAY_SIZE] = ANY_DATE;
    if (args->date) {
        int64_t unix_ms;
        if (!calendar_read("date", args->date, series->type.zone, &entry->day, &unix_ms,
                           &task->why))
            return false;
        calendar_print(entry->day, day);
    }

    bool plain = format_is_plain(&series->type.scheme.form);
    key_terms terms = {.kind = KIND_SERIAL,
                       .count = task->args->count,
                       .width = plain ? read->reading.printed.width : WIDTH_DEFAULT,
                       .date = day,
                       .scope = read->scope.key ? read->scope.key : ""};

    char printed[TERMS_SIZE];
    key_terms_print(&terms, printed);
    entry->terms = store_keep(task->store, printed);
    return true;
}

/* The key's entry from before `unique` changed, if a request for these numbers would have met it.
 * Any other entry with that key is another scope's. */
static const ledger_entry *find_moved_key(task *task, const series *series,
                                          const series_value *read, const ledger_entry *entry) {
    const numbering *scheme = &series->type.scheme;
    if (!series->type.keys_moved || !read->scope.key)
        return NULL;

    const char *space = series_space(task, series, read->scope, !scheme->per_scope);
    const ledger_entry *moved = ledger_read_key(task->store, space, entry->key);
    if (!moved)
        return NULL;

    char day[DAY_SIZE] = "";
    if (entry->day != NO_DAY)
        calendar_print(entry->day, day);

    key_terms asked = {.kind = KIND_SERIAL,
                       .count = task->args->count,
                       .date = day,
                       .scope = read->scope.key,
                       .takes_scope = true};
    if (key_terms_share_scope(&asked, moved->terms, moved->counter))
        return moved;
    if (key_terms_match(&asked, moved->terms, moved->counter))
        return moved;

    return NULL;
}

/* The entry that has any of its numbers, or its key. */
static const ledger_entry *find_rival(task *task, const series *series, const series_value *read,
                                      ledger_entry *entry) {
    const ledger_entry *rival;
    ledger_find_overlaps(task->store, &entry, 1, &rival);
    if (rival)
        return rival;

    rival = ledger_read_key(task->store, entry->space, entry->key);
    if (rival)
        return rival;

    return find_moved_key(task, series, read, entry);
}

static bool is_same_entry(const ledger_entry *a, const ledger_entry *b) {
    if (!text_equal(a->key, b->key))
        return false;

    return text_equal(a->counter, b->counter) && a->first == b->first;
}

/* The number stands on a document, so a hole is better than issuing it later. */
static bool enter_restored(task *task, row_set *set, ledger_entry *entry) {
    int64_t base = rows_base(set);
    set->target = entry->last;
    if (!gate_raise(&task->gate, &set, 1))
        return false;
    if (!gate_record(&task->gate, entry))
        return false;

    int64_t before = MAX(entry->first - 1 - base, 0);
    int64_t after = MAX(set->target - MAX(entry->last, base), 0);
    if (set->moving && before + after > 0)
        task_warn(task, "its counter was behind, and has passed over %jd numbers, now missing",
                  before + after);

    json_t *logged = json_pack("{ss ss*}", "key", entry->key, "scope", task->args->scope.given);
    task_commit(task, task->args->serial.value, NULL, logged);
    return true;
}

json_t *restore_number(task *task) {
    const serial_arguments *args = &task->args->serial;
    const series *series = begin_on_series(task);
    if (!series)
        return NULL;

    series_value read = {args->value, .given_scope = task->args->scope.given};
    if (!series_read(task, series, &read, 1))
        return NULL;

    row_set *set = series_counter(task, series, read.reading.period, read.scope);
    if (!set)
        return NULL;
    if (!gate_lock(&task->gate, &set, 1))
        return NULL;

    int64_t number = read.reading.number;
    if (number < series->type.start || number - 1 > set->spec.ceiling - task->args->count)
        return task_refuse(task, PKSEED_BAD_REQUEST, "'%s' is outside the type's numbers",
                           args->value);

    ledger_entry *entry = series_new_entry(task, series, rows_key(set), &read);
    entry->key = args->key;
    entry->last = entry->first + (task->args->count - 1);
    if (!give_terms(task, series, &read, entry))
        return NULL;

    const ledger_entry *rival = find_rival(task, series, &read, entry);
    if (rival && !is_same_entry(rival, entry))
        return task_refuse(task, PKSEED_CONFLICT,
                           "the ledger already has '%s', or the key '%.130s', otherwise",
                           args->value, args->key);

    if (!rival) {
        if (!enter_restored(task, set, entry))
            return NULL;
    }

    return json_pack("{ss ss sb}", "value", args->value, "key", args->key, "changed", !rival);
}
