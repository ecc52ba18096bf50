/* serial.lookup: finding a number in the ledger, in one scope or in all that the client may see. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "daemon/admin/admin.h"

#include "daemon/admin/audits/audit.h"
#include "daemon/admin/series/own_records.h"

typedef struct {
    const ledger_entry *entry;
    int64_t number;
} sighting;

typedef struct {
    const series *series;
    name *scopes; /* that the client is limited to, or NULL */
    size_t scope_count;
    json_t *places; /* where the value could be: by number, the set of counters */
    buffer sightings;
} search;

static json_t *describe(task *task, const series *series, sighting seen) {
    const ledger_entry *entry = seen.entry;
    json_t *reply = entry_to_json(task, series, entry, seen.number);

    json_auto_t *voids = voids_list(task->store, entry->counter, seen.number - 1, seen.number);
    json_object_update(reply, json_array_get(voids, 0));
    json_object_del(reply, "number");

    json_object_set_new(reply, "count", json_integer(entry->last - entry->first + 1));
    return reply;
}

static void add_earlier_values(task *task, const series *series, const ledger_entry *entry,
                               json_t *reply) {
    ledger_entry *earlier;
    size_t count = ledger_read_superseded(task->store, entry, &earlier);
    if (count == 0)
        return;

    json_t *values = json_array();
    for (size_t i = 0; i < count; i++) {
        char value[PKSEED_VALUE_SIZE];
        entry_print(series, &earlier[i], earlier[i].first, value);
        json_array_append_new(values, text_json(value));
    }

    json_object_set_new(reply, "earlier_values", values);
}

static bool find_one(task *task, const series *series, series_number *found) {
    const serial_arguments *args = &task->args->serial;
    if (args->key)
        return series_find_key(task, series, found);

    return series_find(task, series, args->value, found);
}

/* A value that no document has, because its series went on above it. NULL for any other. */
static json_t *describe_skipped(task *task, const series *series) {
    series_value read = {task->args->serial.value, .given_scope = task->args->scope.given};
    if (!series_read(task, series, &read, 1))
        return NULL;
    if (task->own_scope_only && !read.scope.text)
        return NULL;

    const row_set *set = series_counter(task, read.series, read.reading.period, read.scope);
    if (!set)
        return NULL;

    const char *counter = store_kept_key(task->store, set->spec.row);
    const ledger_entry *entry = ledger_read_number(task->store, counter, read.reading.number);
    if (!entry || !text_starts(entry->key, SKIPPED_KEY))
        return NULL;

    json_t *reply = json_pack("{ss}", "value", read.value);
    json_object_update_new(reply, entry_to_json(task, series, entry, read.reading.number));
    return reply;
}

static json_t *explain_absence(task *task, const series *series) {
    fault absent = task->why;
    bool may_be_skipped = task->args->serial.value && series->type.mode == MODE_GAPLESS;
    if (absent.status != PKSEED_NOT_FOUND || !may_be_skipped)
        return NULL;

    json_t *reply = describe_skipped(task, series);
    task->why = reply ? (fault){0} : absent;
    return reply;
}

static json_t *look_in_one_scope(task *task, const series *series) {
    if (!series_check_scope(task, series))
        return NULL;

    series_number found = {0};
    if (!find_one(task, series, &found))
        return explain_absence(task, series);

    if (!found.entry) {
        const char *state = audit_is_erased(task, found.read.scope) ? "erased" : "missing";
        return json_pack("{ss ss}", "value", task->args->serial.value, "state", state);
    }

    json_t *reply = describe(task, series, (sighting){found.entry, found.read.reading.number});
    add_earlier_values(task, series, found.entry, reply);
    return reply;
}

static bool name_own_scopes(task *task, search *self) {
    const json_t *limits = task->request->grant->scopes;
    self->scope_count = json_array_size(limits);
    self->scopes = store_allocate(task->store, self->scope_count * sizeof(name));

    const char **spellings = store_allocate(task->store, self->scope_count * sizeof *spellings);
    for (size_t i = 0; i < self->scope_count; i++)
        spellings[i] = json_string_value(json_array_get(limits, i));

    return task_name_scopes(task, &self->series->named, spellings, self->scope_count, self->scopes);
}

static void add_sighting(search *self, const ledger_entry *entry, int64_t number) {
    sighting seen = {entry, number};
    buffer_add(&self->sightings, (const char *)&seen, sizeof seen);
}

static json_t *spaces_to_search(task *task, const search *self) {
    if (!self->scopes) {
        SCOPED_BUFFER prefix = {0};
        buffer_printf(&prefix, "%s##", series_space(task, self->series, (name){0}, false));
        return ledger_spaces(task->store, prefix.data);
    }

    json_t *spaces = json_array();
    for (size_t i = 0; i < self->scope_count; i++)
        json_array_append_new(spaces,
                              text_json(series_space(task, self->series, self->scopes[i], true)));
    return spaces;
}

static void search_by_key(task *task, search *self) {
    const json_t *spaces = task_keep(task, spaces_to_search(task, self));
    const ledger_entry **found =
        ledger_read_key_in_each(task->store, spaces, task->args->serial.key);

    for (size_t i = 0; i < json_array_size(spaces); i++) {
        if (found[i])
            add_sighting(self, found[i], found[i]->first);
    }
}

static json_t *counters_to_search(task *task, const search *self, const char *period) {
    SCOPED_BUFFER prefix = {0};
    buffer_printf(&prefix, "%s#%s#", self->series->named.type.key,
                  store_kept_key(task->store, period));
    if (!self->scopes)
        return ledger_counters(task->store, prefix.data);

    json_t *counters = json_array();
    for (size_t i = 0; i < self->scope_count; i++)
        json_array_append_new(counters, json_sprintf("%s%s", prefix.data, self->scopes[i].key));
    return counters;
}

static void add_place(search *self, const char *counter, int64_t number) {
    char text[24];
    snprintf(text, sizeof text, "%jd", number);
    if (!json_object_get(self->places, text))
        json_object_set_new(self->places, text, json_object());

    json_object_set_new_nocheck(json_object_get(self->places, text), counter, json_null());
}

static bool read_value(const task *task, const series *series, numbering scheme,
                       value_reading *reading) {
    if (!scheme.per_scope)
        return false;

    scheme.per_scope = false;
    return numbering_read(&scheme, &series->type.key, task->args->serial.value, NULL, reading);
}

static void add_own_place(task *task, search *self, const series *own, const char *period,
                          int64_t number) {
    char row[NAME_SIZE];
    fault ignored;
    counter_name parts = {KIND_SERIAL, own->named.type.key, own->named.scope.key, .period = period};
    if (counter_row(&parts, row, &ignored))
        add_place(self, store_kept_key(task->store, row), number);
}

/* Only a scope whose own format fits the value costs a question to the ledger. */
static bool add_own_places(task *task, const series *own, void *context) {
    for (size_t i = 0; i < own->numbering_count && own->named.scope.key; i++) {
        value_reading reading;
        if (!read_value(task, own, own->numberings[i], &reading))
            continue;

        add_own_place(task, context, own, reading.period, reading.number);

        const granted_range *range = timeline_range_holding(&own->line, reading.number);
        if (range) {
            granted_period(range, reading.period);
            add_own_place(task, context, own, reading.period, reading.number);
        }
    }

    return true;
}

static void add_type_places(task *task, search *self, const numbering *scheme) {
    value_reading reading;
    if (!read_value(task, self->series, *scheme, &reading))
        return;

    json_auto_t *counters = counters_to_search(task, self, reading.period);
    for (size_t i = 0; i < json_array_size(counters); i++)
        add_place(self, json_string_value(json_array_get(counters, i)), reading.number);
}

static void search_places(task *task, search *self, json_t *places, int64_t number) {
    json_auto_t *counters = json_array();
    const char *counter;
    const json_t *nothing;
    json_object_foreach (places, counter, nothing)
        json_array_append_new(counters, json_string_nocheck(counter));

    const ledger_entry **found = ledger_read_number_in_each(task->store, counters, number);
    for (size_t i = 0; i < json_array_size(counters); i++) {
        if (!found[i] || entry_is_earlier(found[i]))
            continue;

        char printed[PKSEED_VALUE_SIZE];
        entry_print(self->series, found[i], number, printed);
        if (text_equal(printed, task->args->serial.value))
            add_sighting(self, found[i], number);
    }
}

static int by_scope(const void *left, const void *right) {
    const sighting *a = left;
    const sighting *b = right;
    return strcmp(counter_scope_in(a->entry->counter), counter_scope_in(b->entry->counter));
}

static void search_by_value(task *task, search *self) {
    for (size_t i = 0; i < self->series->numbering_count; i++)
        add_type_places(task, self, &self->series->numberings[i]);

    const char *number;
    json_t *places;
    json_object_foreach (self->places, number, places)
        search_places(task, self, places, strtoll(number, NULL, 10));

    size_t count = self->sightings.length / sizeof(sighting);
    if (count > 0)
        qsort(self->sightings.data, count, sizeof(sighting), by_scope);
}

static void search_all(task *task, search *self) {
    const series *series = self->series;
    if (task->args->serial.key)
        search_by_key(task, self);
    else
        search_by_value(task, self);

    /* What was issued before each scope had numbers of its own. */
    series_number found = {0};
    if (self->scopes || !series->type.keys_moved || !find_one(task, series, &found))
        return;
    if (found.entry)
        add_sighting(self, found.entry, found.read.reading.number);
}

static json_t *list_page(task *task, const search *self) {
    const serial_arguments *args = &task->args->serial;
    const sighting *all = (const void *)self->sightings.data;
    size_t total = self->sightings.length / sizeof *all;
    const sighting *page = all + MIN((size_t)args->offset, total);
    size_t count = MIN((size_t)args->limit, (size_t)(all + total - page));

    const char **keys = store_allocate(task->store, count * sizeof *keys);
    for (size_t i = 0; i < count; i++) {
        char key[NAME_SIZE];
        counter_scope_name(self->series->named.type.key, counter_scope_in(page[i].entry->counter),
                           key);
        keys[i] = store_keep(task->store, key);
    }

    const shown_names *shown = task_show_keys(task, keys, count);
    json_t *rows = json_array();
    for (size_t i = 0; i < count; i++) {
        json_t *row = json_pack("{so}", "scope", text_json(shown[i].scope));
        json_object_update_new(row, describe(task, self->series, page[i]));
        json_array_append_new(rows, row);
    }

    return json_pack("{so sb}", "rows", rows, "more", page + count < all + total);
}

static json_t *look_in_every_scope(task *task, const series *series) {
    json_auto_t *places = json_object();
    search self = {.series = series, .places = places};

    /* This comes first, since it frees what has been read from the store. */
    bool asks_scopes = task->args->serial.value && series->type.has_series;
    if (asks_scopes && !own_records_walk(task, false, add_own_places, &self))
        return NULL;

    if (task->own_scope_only && !name_own_scopes(task, &self))
        return NULL;

    search_all(task, &self);
    if (self.sightings.length == 0)
        return task_refuse(task, PKSEED_NOT_FOUND, "no scope has that in the ledger of this type");

    json_t *reply = list_page(task, &self);
    buffer_free(&self.sightings);
    return reply;
}

json_t *look_up_serial(task *task) {
    const serial_arguments *args = &task->args->serial;
    if (!args->value == !args->key)
        return task_refuse(task, PKSEED_BAD_REQUEST, "give 'value' or 'key', and not both");

    const series *series = series_load(task, SERIES_DEFINED);
    if (!series)
        return NULL;

    bool has_scope = series->named.scope.text;
    if (!has_scope && series->type.scheme.per_scope)
        return look_in_every_scope(task, series);
    if (!has_scope && task->own_scope_only)
        return task_refuse(task, PKSEED_FORBIDDEN,
                           "this client is limited to its own scope, and must name it");

    return look_in_one_scope(task, series);
}
