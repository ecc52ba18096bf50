/* From a printed value to its series, its counter and its number. */
#include "daemon/admin/series/series.h"

#include "daemon/generators/serial/serial.h"

#include <assert.h>
#include <string.h>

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

/* Gives each value the series of its scope, all in one trip. */
static bool find_series(task *task, const series *any, series_value *values, size_t count) {
    const char **keys = store_allocate(task->store, count * sizeof *keys);
    json_t *records = task_keep(task, json_object());
    for (size_t i = 0; i < count; i++) {
        char key[NAME_SIZE];
        counter_scope_name(any->named.type.key, values[i].scope.key, key);
        keys[i] = store_keep(task->store, key);
        json_object_set_new_nocheck(records, key, json_null());
    }
    definitions_read_many(task->store, KIND_SERIES, records);

    for (size_t i = 0; i < count; i++) {
        subject named = any->named;
        named.scope = values[i].scope;
        values[i].series = series_make(task, named, json_object_get(records, keys[i]));
        if (!values[i].series)
            return false;
    }

    return true;
}

/* A scope that has a format of its own must be known before its value can be read. */
static bool find_given_series(task *task, const series *any, series_value *values, size_t count) {
    const char **spellings = store_allocate(task->store, count * sizeof *spellings);
    name *scopes = store_allocate(task->store, count * sizeof *scopes);
    for (size_t i = 0; i < count; i++)
        spellings[i] = values[i].given_scope;
    if (!task_name_scopes(task, &any->named, spellings, count, scopes))
        return false;

    for (size_t i = 0; i < count; i++)
        values[i].scope = scopes[i];
    return find_series(task, any, values, count);
}

/* Of the stages that could have printed it, one that holds on its date; else the last. */
static bool split_by_stage(series_value *each) {
    const timeline *line = &each->series->line;
    const serial_type *fitting = NULL;
    assert(line->stages);

    for (size_t i = line->stage_count; i > 0; i--) {
        const serial_type *stage = &line->stages[i - 1];
        if (!split_value(each->series, &stage->scheme, each))
            continue;

        each->stage = stage;
        if (span_holds(timeline_days(line, stage), each->reading.day))
            return true;
        if (!fitting)
            fitting = stage;
    }

    each->stage = fitting;
    return fitting && split_value(each->series, &fitting->scheme, each);
}

static bool move_into_range(series_value *each) {
    const granted_range *range = timeline_range_holding(&each->series->line, each->reading.number);
    if (range)
        granted_period(range, each->reading.period);

    return range != NULL;
}

static bool split_all(task *task, series_value *values, size_t count) {
    for (series_value *each = values; each < values + count; each++) {
        if (!split_by_stage(each))
            return refuse_value(task, each->series, each);

        if (!could_be_requested(each->reading.scope))
            return fail(&task->why, PKSEED_BAD_REQUEST,
                        "no request could name the scope of '%.130s'", each->value);
    }

    return true;
}

bool series_read(task *task, const series *series, series_value *values, size_t count) {
    const numbering *scheme = &series->type.scheme;
    for (series_value *each = values; each < values + count; each++) {
        name given = {each->given_scope, each->given_scope};
        if (!serial_check_scope(scheme, given, scheme->per_scope, &task->why))
            return false;

        each->series = series;
    }

    bool has_series = series->type.has_series;
    if (has_series && scheme->per_scope && !find_given_series(task, series, values, count))
        return false;
    if (!split_all(task, values, count))
        return false;

    const series_value *mismatched;
    if (!name_scopes(task, series, values, count, &mismatched))
        return false;
    if (mismatched)
        return refuse_value(task, mismatched->series, mismatched);
    if (has_series && !scheme->per_scope && !find_series(task, series, values, count))
        return false;

    for (series_value *each = values; each < values + count; each++) {
        if (each->stage->ranges && !move_into_range(each))
            return fail(&task->why, PKSEED_CONFLICT,
                        "'%.130s' is in no range of its series: add that first", each->value);
    }

    return true;
}

static bool is_in_ledger(const series *series, const series_number *found, const row_set *set) {
    int64_t number = found->read.reading.number;
    if (!found->entry) {
        bool was_reserved = number >= set->spec.floor && number <= set->value;
        return series->type.mode == MODE_GAPLESS && was_reserved;
    }

    char printed[PKSEED_VALUE_SIZE];
    entry_print(series, found->entry, number, printed);
    return !entry_is_earlier(found->entry) && text_equal(printed, found->read.value);
}

static bool find_in_counter(task *task, series_number *found) {
    const series_value *read = &found->read;
    row_set *set = series_counter(task, read->series, read->reading.period, read->scope);
    if (!set)
        return false;

    rows_read(task->store, &set, 1, ROWS_PEEK);
    found->counter = set;
    found->entry = ledger_read_number(task->store, rows_key(set), read->reading.number);

    return is_in_ledger(read->series, found, set);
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

    read->series = series_of_scope(task, series, read->scope);
    if (!read->series)
        return false;
    if (find_in_counter(task, found))
        return true;

    return move_into_range(read) && find_in_counter(task, found);
}

/* Under another numbering than its own, a value may name a number that is missing. */
bool series_find(task *task, const series *series, const char *value, series_number *found) {
    series_number missing = {0};
    for (size_t i = 0; i < series->numbering_count; i++) {
        *found = (series_number){.read = {value, .given_scope = task->args->scope.given}};
        if (!find_under(task, series, &series->numberings[i], found))
            continue;
        if (found->entry)
            return true;
        if (!missing.counter)
            missing = *found;
    }

    *found = missing;
    if (missing.counter)
        return true;

    return fail(&task->why, PKSEED_NOT_FOUND, "'%s' is not in the ledger of this type", value);
}
