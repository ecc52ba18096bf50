#include "daemon/store/records/closings.h"

#include <sys/param.h>

closing closing_from_json(const json_t *body) {
    return (closing){(int)MIN(get_number(body, "before", 0), DAY_LAST),
                     (int)MIN(get_number(body, "pruned", 0), DAY_LAST),
                     (int)MIN(get_number(body, "scopes_pruned", 0), DAY_LAST)};
}

void closings_key(const store *store, const char *type, const char *scope, char key[NAME_SIZE]) {
    counter_scope_name(type, scope, key);
    store_key(store->facts.ignores_case, key, key);
}

closing closings_read(store *store, const char *key) {
    json_auto_t *body = definitions_read(store, KIND_CLOSED, key);
    return closing_from_json(body);
}

void closings_write(store *store, int64_t revision, const char *key, closing closed) {
    json_auto_t *body = json_pack("{si si}", "before", closed.before, "pruned", closed.pruned);
    if (closed.scopes_pruned)
        json_object_set_new(body, "scopes_pruned", json_integer(closed.scopes_pruned));
    definitions_write(store, revision, KIND_CLOSED, key, body);
}

json_t *closings_of_type(store *store, const char *type) {
    SCOPED_BUFFER names = {0};
    store_add_type_range(store, &names, "name", type);
    const db_rows *rows =
        db_query(&store->db, "SELECT name, body FROM pk_definition WHERE kind = %s AND %-s",
                 kind_names[KIND_CLOSED], names.data);

    json_t *by_key = json_object();
    for (size_t i = 0; i < rows->count; i++)
        json_object_set_new_nocheck(by_key, db_text(rows, i, 0),
                                    json_loads(db_text(rows, i, 1), 0, NULL));
    return by_key;
}

typedef struct {
    counter_parts parts;
    char type[NAME_SIZE], scope[NAME_SIZE];
} suspect;

static bool is_suspect(const store *store, const row_set *set, suspect *out) {
    bool respellable = set->pruned_type && store_has_collation(store);
    if (set->found > 0 || (set->remembered == 0 && !respellable) || set->spec.kind != KIND_SERIAL ||
        !counter_split(KIND_SERIAL, set->spec.row, &out->parts) || !*out->parts.name.period)
        return false;

    closings_key(store, out->parts.name.type, NULL, out->type);
    closings_key(store, out->parts.name.type, out->parts.name.scope, out->scope);
    return true;
}

/* A closing goes by one spelling of its scope, and the row that was pruned by all of them. No index
 * serves this, so it is asked only about a period that some scope has lost. */
static bool is_pruned_as_respelled(store *store, const suspect *each, int last_day) {
    SCOPED_BUFFER scopes = {0};
    SCOPED_BUFFER name = {0};
    store_add_scope_range(store, &scopes, "name", each->type);
    store_add_as_name(store, &name, "name");
    const db_rows *rows =
        db_query(&store->db, "SELECT body FROM pk_definition WHERE kind = %s AND %-s AND %-s = %s",
                 kind_names[KIND_CLOSED], scopes.data, name.data, each->scope);

    for (size_t i = 0; i < rows->count; i++) {
        json_auto_t *body = json_loads(db_text(rows, i, 0), 0, NULL);
        if (last_day < closing_from_json(body).pruned)
            return true;
    }
    return false;
}

void closings_find_pruned(store *store, row_set **sets, size_t count) {
    json_auto_t *closings = json_object(), *spans = json_object();
    suspect each;
    for (size_t i = 0; i < count; i++)
        if (is_suspect(store, sets[i], &each)) {
            json_object_set_new_nocheck(closings, each.type, json_null());
            json_object_set_new_nocheck(closings, each.scope, json_null());
        }
    definitions_read_many(store, KIND_CLOSED, closings);

    for (size_t i = 0; json_object_size(closings) > 0 && i < count; i++) {
        if (!is_suspect(store, sets[i], &each))
            continue;

        closing type = closing_from_json(json_object_get(closings, each.type));
        int pruned =
            MAX(type.pruned, closing_from_json(json_object_get(closings, each.scope)).pruned);
        if ((pruned || type.scopes_pruned) && !json_object_get(spans, each.type)) {
            json_auto_t *stored = definitions_read(store, KIND_SERIAL, each.type);
            json_object_set_new_nocheck(spans, each.type, serial_type_spans(stored));
        }

        int first, last;
        sets[i]->pruned =
            serial_type_span_of(json_object_get(spans, each.type), each.parts.name.period, &first,
                                &last) &&
            (last < pruned || (last < type.scopes_pruned && store_has_collation(store) &&
                               is_pruned_as_respelled(store, &each, last)));
    }
}
