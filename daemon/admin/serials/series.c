#include "daemon/admin/serials/series.h"

#include "daemon/generators/serial/serial.h"

#include <string.h>

series *series_load(task *task, series_need need) {
    series *loaded = store_allocate(task->store, sizeof *loaded);
    if (!task_load_subject(task, KIND_SERIAL, task->args->type, &loaded->named))
        return NULL;

    const json_t *stored = loaded->named.stored;
    const char *type = loaded->named.type.text;
    if (!serial_type_from_json(stored, &loaded->type, &task->why))
        return NULL;

    loaded->numbering_count = serial_type_numberings(stored, loaded->numberings);
    if (need == SERIES_GAPLESS && loaded->type.mode != MODE_GAPLESS)
        return task_refuse(task, PKSEED_CONFLICT,
                           "'%.200s' is not defined as gapless, so it has no ledger", type);
    if (need != SERIES_ANY && !stored)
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

    row_set *set = *rows_new_sets(task->store, 1);
    set->spec = (counter_spec){.kind = KIND_SERIAL,
                               .row = store_keep(task->store, row),
                               .defined = series->named.stored != NULL,
                               .floor = series->type.start,
                               .ceiling = format_ceiling(&series->type.scheme.form),
                               .serial = &series->type};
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

/* The value may print its scope in another spelling than was given, so that is only a hint. */
static bool split_value(const series *series, const numbering *scheme, series_value *each) {
    const scramble_key *key = &series->type.key;
    if (numbering_read(scheme, key, each->value, each->given_scope, &each->reading))
        return true;
    if (!each->given_scope || !format_is_scoped(&scheme->form))
        return false;

    numbering any_scope = *scheme;
    any_scope.per_scope = false;
    return numbering_read(&any_scope, key, each->value, NULL, &each->reading);
}

/* Sets each value's scope. `*mismatched` is the first whose printed scope has another name than the
 * one that was given, or NULL. */
static bool name_scopes(task *task, const series *series, series_value *values, size_t count,
                        const series_value **mismatched) {
    /* The printed scopes come first, and then those that were given in another spelling. */
    const char **spellings = store_allocate(task->store, 2 * count * sizeof *spellings);
    name *scopes = store_allocate(task->store, 2 * count * sizeof *scopes);
    for (size_t i = 0; i < count; i++) {
        spellings[i] = values[i].reading.scope;
        if (*spellings[i] && !text_equal(spellings[i], values[i].given_scope))
            spellings[count + i] = values[i].given_scope;
    }

    if (!task_name_scopes(task, &series->named, spellings, 2 * count, scopes))
        return false;

    *mismatched = NULL;
    for (size_t i = 0; i < count; i++) {
        name given = scopes[count + i];
        values[i].scope = scopes[i];
        if (!*mismatched && given.text && !name_equal(given, scopes[i]))
            *mismatched = &values[i];
    }
    return true;
}

static bool refuse_value(task *task, const series *series, const series_value *bad) {
    const format *form = &series->type.scheme.form;
    const char *format_text = format_is_plain(form) ? "a plain number" : form->text;

    return fail(&task->why, PKSEED_BAD_REQUEST,
                "'%.130s' is not a value that '%.200s' prints%s: its format is %s", bad->value,
                series->named.type.text, bad->given_scope ? " for this scope" : "", format_text);
}

static bool could_be_requested(const char *scope) {
    size_t length = strlen(scope);
    if (length > 0 && (scope[0] == ' ' || scope[length - 1] == ' '))
        return false;

    return !text_has_control(scope) && text_characters(scope) <= SCOPE_CHARACTERS;
}

bool series_read(task *task, const series *series, series_value *values, size_t count) {
    const numbering *scheme = &series->type.scheme;
    for (series_value *each = values; each < values + count; each++) {
        name given = {each->given_scope, each->given_scope};
        if (!serial_check_scope(scheme, given, scheme->per_scope, &task->why))
            return false;

        if (!split_value(series, scheme, each))
            return refuse_value(task, series, each);

        if (!could_be_requested(each->reading.scope))
            return fail(&task->why, PKSEED_BAD_REQUEST,
                        "no request could name the scope of '%.130s'", each->value);
    }

    const series_value *mismatched;
    if (!name_scopes(task, series, values, count, &mismatched))
        return false;
    if (mismatched)
        return refuse_value(task, series, mismatched);

    return true;
}

static bool is_in_ledger(const series *series, const series_number *found, const row_set *set) {
    int64_t number = found->read.reading.number;
    if (!found->entry) {
        bool was_reserved = number >= series->type.start && number <= set->value;
        return series->type.mode == MODE_GAPLESS && was_reserved;
    }

    char printed[PKSEED_VALUE_SIZE];
    entry_print(series, found->entry, number, printed);
    return !entry_is_earlier(found->entry) && text_equal(printed, found->read.value);
}

static bool find_under(task *task, const series *series, const numbering *scheme,
                       series_number *found) {
    series_value *read = &found->read;
    if (task->own_scope_only && !numbering_is_scoped(scheme))
        return false;
    if (!split_value(series, scheme, read))
        return false;

    const series_value *mismatched;
    if (!name_scopes(task, series, read, 1, &mismatched))
        return false;
    if (mismatched)
        return false;

    row_set *set = series_counter(task, series, read->reading.period, read->scope);
    if (!set)
        return false;

    rows_read(task->store, &set, 1, ROWS_PEEK);
    found->counter = set;
    found->entry = ledger_read_number(task->store, rows_key(set), read->reading.number);

    return is_in_ledger(series, found, set);
}

bool series_find(task *task, const series *series, const char *value, series_number *found) {
    found->read = (series_value){value, .given_scope = task->args->scope.given};
    for (size_t i = 0; i < series->numbering_count; i++) {
        if (find_under(task, series, &series->numberings[i], found))
            return true;
    }

    return fail(&task->why, PKSEED_NOT_FOUND, "'%s' is not in the ledger of this type", value);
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

    found->counter = series_counter(task, series, parts.name.period, found->read.scope);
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

    return json_pack("{so ss so ss so* so*}", "value", text_json(value), "state", "issued", "key",
                     text_json(key), "issued_at", when, "date",
                     calendar_json(ledger_day(entry, series->type.zone)), "later_value",
                     later_value(task, series, entry, key));
}
