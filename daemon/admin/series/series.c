#include "daemon/admin/series/series.h"

#include "daemon/generators/serial/serial.h"
#include "daemon/store/records/closings.h"
#include "daemon/store/records/tenants.h"

#include <string.h>

static bool read_rules(task *task, series *made) {
    const json_t *stored = made->named.stored;
    bool is_read = timeline_read(stored, made->own, &made->line, &task->why);
    task_own(task, made->line.stages);
    task_own(task, made->line.ranges);
    if (!is_read)
        return false;

    int today = 0;
    fault ignored;
    timeline_day_at(&made->line, task->now_ms, &today, &ignored);
    made->type = *timeline_on(&made->line, today);

    made->numberings =
        task_own(task, history_numberings(stored, made->own, &made->numbering_count));
    return true;
}

series *series_make(task *task, subject named, const json_t *own) {
    series *made = task_own(task, g_new0(series, 1));
    made->named = named;
    made->own = own;
    if (!read_rules(task, made))
        return NULL;

    return made;
}

void series_key(const series *series, char key[NAME_SIZE]) {
    const char *scope = NULL;
    if (numbering_is_scoped(&series->type.scheme))
        scope = series->named.scope.key;

    counter_scope_name(series->named.type.key, scope, key);
}

static series *with_own_record(task *task, series *plain) {
    if (!plain || !plain->type.has_series)
        return plain;

    char key[NAME_SIZE];
    series_key(plain, key);
    const json_t *own = task_keep(task, definitions_read(task->store, KIND_SERIES, key));
    if (!own)
        return plain;

    return series_make(task, plain->named, own);
}

const series *series_of_scope(task *task, const series *any, name scope) {
    if (!any->type.has_series || text_equal(scope.key, any->named.scope.key))
        return any;
    if (!scope.text && !any->named.scope.text)
        return any;

    subject named = any->named;
    named.scope = scope;
    return with_own_record(task, series_make(task, named, NULL));
}

void series_write_own(task *task, const series *series, const json_t *own) {
    int64_t revision = task->gate.state.revision;
    char key[NAME_SIZE];
    series_key(series, key);
    definitions_write(task->store, revision, KIND_SERIES, key, own);
    if (series->named.scope.text)
        tenants_add(task->store, series->named.scope, "");

    json_auto_t *type = json_deep_copy(series->named.stored);
    json_object_set_new(type, "has_series", json_true());
    if (json_object_get(own, "granted"))
        json_object_set_new(type, "has_ranges", json_true());
    if (!json_equal(type, series->named.stored))
        definitions_write(task->store, revision, KIND_SERIAL, series->named.type.key, type);
}

size_t series_rows(task *task, const series *series, seed_row **rows) {
    name scope = {0};
    if (numbering_is_scoped(&series->type.scheme))
        scope = series->named.scope;

    size_t count = seeds_of_scope(task->store, series->named.type, scope, rows);
    return seeds_keep_used_serials(task->store, *rows, count);
}

bool series_today(task *task, const series *series, int *day) {
    return timeline_day_at(&series->line, task->now_ms, day, &task->why);
}

bool series_read_day(task *task, const series *series, const char *name, const char *text,
                     int *day) {
    int64_t unix_ms;
    return timeline_read_day(&series->line, name, text, day, &unix_ms, &task->why);
}

series *series_load(task *task, series_need need) {
    subject named;
    if (!task_load_subject(task, KIND_SERIAL, task->args->type, &named))
        return NULL;

    series *loaded = with_own_record(task, series_make(task, named, NULL));
    if (!loaded)
        return NULL;

    const char *type = named.type.text;
    if (need == SERIES_GAPLESS && loaded->type.mode != MODE_GAPLESS)
        return task_refuse(task, PKSEED_CONFLICT,
                           "'%.200s' is not defined as gapless, so it has no ledger", type);
    if (need != SERIES_ANY && !named.stored)
        return task_refuse(task, PKSEED_NOT_FOUND, "no serial type '%.200s' is defined", type);

    return loaded;
}

bool series_check_scope(task *task, const series *series) {
    name scope = series->named.scope;
    for (size_t i = 1; scope.text && i < series->numbering_count; i++) {
        if (numbering_is_scoped(&series->numberings[i]))
            return true;
    }

    const numbering *scheme = &series->type.scheme;
    return serial_check_scope(scheme, scope, scheme->per_scope, &task->why);
}

const char *series_space(task *task, const series *series, name scope, bool per_scope) {
    if (!per_scope)
        scope = (name){0};

    char space[COUNTER_ID_SIZE];
    ledger_space(KIND_SERIAL, series->named.type, scope, space);
    return store_keep(task->store, space);
}

row_set *series_counter(task *task, const series *series, const char *period, name scope) {
    char row[NAME_SIZE];
    counter_name parts = {KIND_SERIAL, series->named.type.text, scope.text, .period = period};
    if (!counter_row(&parts, row, &task->why))
        return NULL;

    const struct series *own = series_of_scope(task, series, scope);
    if (!own)
        return NULL;

    counter_bounds bounds = timeline_bounds(&own->line, period);
    serial_type *stage = store_allocate(task->store, sizeof *stage);
    *stage = *bounds.stage;
    stage->start = bounds.floor;

    row_set *set = *rows_new_sets(task->store, 1);
    set->spec = (counter_spec){.kind = KIND_SERIAL,
                               .row = store_keep(task->store, row),
                               .defined = series->named.stored != NULL,
                               .floor = bounds.floor,
                               .ceiling = bounds.ceiling,
                               .serial = stage};
    return set;
}

bool series_owns_row(task *task, const series *series, const char *row) {
    bool is_split_row = strlen(row) > strlen(series->named.type.text);
    if (!is_split_row)
        return true;
    if (!series->type.owns_split_rows)
        return false;

    counter_parts parts;
    if (!counter_split(KIND_RULE, row, &parts))
        return true;

    /* A scope too can end like a code's row, but only a series has gapless entries. */
    return ledger_last_number(task->store, store_kept_key(task->store, row)) > 0;
}

const char *series_scope_shown(task *task, const series *series, const char *scope) {
    char *shown = db_keep(&task->store->db, scope);
    if (series->type.exact_scopes)
        shown[name_length_unmarked(scope)] = '\0';
    return shown;
}

const char *series_printed_scope(task *task, const series *series) {
    name scope = series->named.scope;
    if (!scope.text)
        return "";

    char key[NAME_SIZE];
    closings_key(series->named.type, scope, key);

    const json_t *kept = task_keep(task, definitions_read(task->store, KIND_PRINTED, key));
    return get_text(kept, "scope", series_scope_shown(task, series, scope.text));
}

/* The entry of the request's key in one space, unless it is another scope's. */
static const ledger_entry *read_key(task *task, const series *series, bool per_scope) {
    name scope = series->named.scope;
    const char *space = series_space(task, series, scope, per_scope);
    const ledger_entry *entry = ledger_read_key(task->store, space, task->args->serial.key);
    if (!entry)
        return NULL;

    key_terms asked = {.scope = scope.key};
    if (scope.key && !key_terms_share_scope(&asked, entry->terms, entry->counter))
        return NULL;

    return entry;
}

/* A key may be in either space, if `unique` has changed. */
bool series_find_key(task *task, const series *series, series_number *found) {
    bool per_scope = series->type.scheme.per_scope;
    const ledger_entry *entry = read_key(task, series, per_scope);
    if (!entry && series->type.keys_moved)
        entry = read_key(task, series, !per_scope);

    if (!entry)
        return fail(&task->why, PKSEED_NOT_FOUND,
                    "the key '%.130s' is not in the ledger of this type", task->args->serial.key);

    counter_parts parts = {.name = {.period = "", .scope = ""}};
    if (!text_equal(entry->counter, series->named.type.key))
        counter_split(KIND_SERIAL, entry->counter, &parts);

    *found = (series_number){.read.reading.number = entry->first, .entry = entry};
    const char *scope_key = store_keep(task->store, parts.name.scope);
    if (*scope_key)
        found->read.scope = (name){scope_key, scope_key};

    found->read.series = series_of_scope(task, series, found->read.scope);
    if (!found->read.series)
        return false;

    found->counter = series_counter(task, found->read.series, parts.name.period, found->read.scope);
    return found->counter != NULL;
}

ledger_entry *series_new_entry(task *task, const series *series, const char *counter,
                               const series_value *read) {
    const value_reading *reading = &read->reading;
    ledger_entry *entry = store_allocate(task->store, sizeof *entry);
    *entry = (ledger_entry){
        .space = series_space(task, series, read->scope, series->type.scheme.per_scope),
        .counter = counter,
        .first = reading->number,
        .last = reading->number,
        .prefix = reading->printed.prefix,
        .suffix = reading->printed.suffix,
        .width = reading->printed.width,
        .style = reading->printed.style,
        .day = NO_DAY};

    const granted_range *range = timeline_range_named(&read->series->line, reading->period);
    if (range)
        entry->reference = range->reference;
    return entry;
}

void series_give_up_caches(const issuer *issuer, task *task, name type, name scope) {
    if (!task->args->dry_run)
        allocator_give_up(issuer->allocator, type, scope, &task->unused_ranges);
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

/* The number that a retry of a superseded entry's key gets, or NULL. */
static json_t *later_value(task *task, const series *series, const ledger_entry *entry,
                           const char *key) {
    if (text_equal(key, entry->key))
        return NULL;

    const ledger_entry *later = ledger_read_key(task->store, entry->space, key);
    if (!later)
        return NULL;

    char value[PKSEED_VALUE_SIZE];
    entry_print(series, later, later->first, value);
    return text_json(value);
}

json_t *entry_to_json(task *task, const series *series, const ledger_entry *entry, int64_t number) {
    if (text_starts(entry->key, SKIPPED_KEY))
        return json_pack("{ss so}", "state", "skipped", "reason", text_json(entry->terms));
    if (entry_is_earlier(entry))
        return json_pack("{ss}", "state", "earlier");

    char value[PKSEED_VALUE_SIZE];
    entry_print(series, entry, number, value);
    if (text_starts(entry->key, MISSING_KEY))
        return json_pack("{so}", "value", text_json(value));

    char key[NAME_SIZE];
    ledger_plain_key(entry, key);

    char when[TIME_SIZE] = "unknown";
    if (entry->issued_ms > 0)
        text_time(when, entry->issued_ms);

    return json_pack("{so ss so ss so* so* ss*}", "value", text_json(value), "state", "issued",
                     "key", text_json(key), "issued_at", when, "date",
                     calendar_json(ledger_day(entry, series->type.zone)), "later_value",
                     later_value(task, series, entry, key), "reference", entry->reference);
}
