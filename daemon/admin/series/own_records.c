#include "daemon/admin/series/own_records.h"

enum { SERIES_A_PAGE = 1000 };

typedef struct {
    bool with_ranges;
    series_visit *visit;
    void *context;
    const json_t *scopes; /* spellings, or NULL for any */
    bool is_stopped;
} walk;

static void visit_records(task *task, walk *self, const subject *type, json_t *records) {
    guint owned = task->owned->len;
    const char *key;
    const json_t *own;
    json_object_foreach (records, key, own) {
        if (self->is_stopped || (self->with_ranges && !json_object_get(own, "granted")))
            continue;

        subject named = {type->type, .stored = type->stored};
        if (!text_equal(key, type->type.key))
            named.scope = (name){counter_scope_in(key), counter_scope_in(key)};

        const series *series = series_make(task, named, own);
        if (series && !self->visit(task, series, self->context))
            self->is_stopped = true;
        g_ptr_array_set_size(task->owned, (gint)owned);
    }
}

static bool walk_scopes(task *task, walk *self, const subject *type) {
    json_auto_t *records = json_object();
    for (size_t i = 0; i < json_array_size(self->scopes); i++) {
        const char *spelling = json_string_value(json_array_get(self->scopes, i));
        tenant named;
        if (!task_name_tenant(task, spelling, &named))
            return false;

        size_t place = get_flag(type->stored, "exact_scopes");
        if (place >= named.count)
            continue;

        char key[NAME_SIZE];
        counter_scope_name(type->type.key, named.names[place].key, key);
        json_object_set_new_nocheck(records, key, json_null());
    }

    definitions_read_many(task->store, KIND_SERIES, records);
    visit_records(task, self, type, records);
    return true;
}

static void walk_all(task *task, walk *self, const subject *type) {
    json_auto_t *unscoped = json_object();
    json_object_set_new_nocheck(unscoped, type->type.key, json_null());
    definitions_read_many(task->store, KIND_SERIES, unscoped);
    visit_records(task, self, type, unscoped);

    SCOPED_BUFFER start = {0};
    buffer_printf(&start, "%s##", type->type.key);
    char after[NAME_SIZE] = "";
    size_t count = SERIES_A_PAGE;
    while (count == SERIES_A_PAGE && !self->is_stopped) {
        json_auto_t *page =
            definitions_page(task->store, KIND_SERIES, start.data, after, SERIES_A_PAGE);
        count = json_object_size(page);
        visit_records(task, self, type, page);

        const char *key;
        const json_t *own;
        json_object_foreach (page, key, own)
            text_copy(after, sizeof after, key);
        store_end_page(task->store);
    }
}

static json_t *read_types(task *task) {
    if (!task->args->type.given)
        return definitions_page(task->store, KIND_SERIAL, "", "", definitions_max(KIND_SERIAL));

    subject named;
    if (!task_load_subject(task, KIND_SERIAL, task->args->type, &named))
        return NULL;
    if (!named.stored)
        return task_refuse(task, PKSEED_NOT_FOUND, "no serial type '%.200s' is defined",
                           named.type.text);

    return json_pack("{sO}", named.type.key, named.stored);
}

bool own_records_walk(task *task, bool with_ranges, series_visit *visit, void *context) {
    json_auto_t *types = read_types(task);
    if (!types)
        return false;

    walk self = {with_ranges, visit, context, .scopes = task_scopes_asked(task)};
    const char *key;
    json_t *stored;
    json_object_foreach (types, key, stored) {
        if (!get_flag(stored, with_ranges ? "has_ranges" : "has_series"))
            continue;

        subject type = {{key, key}, .stored = stored};
        if (!self.scopes)
            walk_all(task, &self, &type);
        else if (!walk_scopes(task, &self, &type))
            return false;
    }

    return true;
}

void own_records_show_names(task *task, json_t *rows) {
    size_t count = json_array_size(rows);
    const char **keys = store_allocate(task->store, count * sizeof *keys);
    for (size_t i = 0; i < count; i++) {
        const json_t *row = json_array_get(rows, i);
        char key[NAME_SIZE];
        counter_scope_name(get_text(row, "type", ""), get_text(row, "scope", NULL), key);
        keys[i] = store_keep(task->store, key);
    }

    const shown_names *shown = task_show_keys(task, keys, count);
    for (size_t i = 0; i < count; i++) {
        json_object_set_new(json_array_get(rows, i), "type", text_json(shown[i].type));
        json_object_set_new(json_array_get(rows, i), "scope", text_json(shown[i].scope));
    }
}
