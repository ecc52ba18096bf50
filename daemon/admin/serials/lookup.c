/* serial.lookup: finding a number in the ledger, in one scope or in all that the client may see. */
#include <sys/param.h>

#include "daemon/admin/admin.h"

#include "daemon/admin/serials/series.h"

typedef struct {
    const ledger_entry *entry;
    int64_t number;
} sighting;

typedef struct {
    const series *series;
    name *scopes; /* that the client is limited to, or NULL */
    size_t scope_count;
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

static json_t *look_in_one_scope(task *task, const series *series) {
    if (!series_check_scope(task, series))
        return NULL;

    series_number found = {0};
    if (!find_one(task, series, &found))
        return NULL;
    if (!found.entry)
        return json_pack("{ss ss}", "value", task->args->serial.value, "state", "missing");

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

static void search_by_value(task *task, search *self, numbering scheme) {
    const char *value = task->args->serial.value;
    value_reading reading;
    scheme.per_scope = false;
    if (!numbering_read(&scheme, &self->series->type.key, value, NULL, &reading))
        return;

    json_auto_t *counters = counters_to_search(task, self, reading.period);
    const ledger_entry **found = ledger_read_number_in_each(task->store, counters, reading.number);

    for (size_t i = 0; i < json_array_size(counters); i++) {
        if (!found[i] || entry_is_earlier(found[i]))
            continue;

        char printed[PKSEED_VALUE_SIZE];
        entry_print(self->series, found[i], reading.number, printed);
        if (text_equal(printed, value))
            add_sighting(self, found[i], reading.number);
    }
}

static void search_all(task *task, search *self) {
    const series *series = self->series;
    if (task->args->serial.key)
        search_by_key(task, self);

    for (size_t i = 0; i < series->numbering_count && task->args->serial.value; i++) {
        if (series->numberings[i].per_scope && self->sightings.length == 0)
            search_by_value(task, self, series->numberings[i]);
    }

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
    search self = {.series = series};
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
