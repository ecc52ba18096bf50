#include "daemon/store/records/closings.h"

#include <string.h>
#include <sys/param.h>

closing closing_from_json(const json_t *body) {
    return (closing){(int)MIN(get_number(body, "before", 0), DAY_LAST),
                     (int)MIN(get_number(body, "pruned", 0), DAY_LAST),
                     (int)MIN(get_number(body, "scopes_pruned", 0), DAY_LAST)};
}

void closings_key(name type, name scope, char key[NAME_SIZE]) {
    counter_scope_name(type.key, scope.key, key);
}

closing closings_read(store *store, const char *key) {
    json_auto_t *body = definitions_read(store, KIND_CLOSED, key);
    return closing_from_json(body);
}

int closings_read_before(store *store, name type, name scope) {
    char key[NAME_SIZE];
    closings_key(type, scope, key);

    int own = closings_read(store, key).before;
    int whole = closings_read(store, type.key).before;
    return MAX(own, whole);
}

bool closings_merge(store *store, int64_t revision, const char *key, closing other) {
    closing own = closings_read(store, key);
    closing merged = {MAX(own.before, other.before), MAX(own.pruned, other.pruned),
                      MAX(own.scopes_pruned, other.scopes_pruned)};
    if (memcmp(&merged, &own, sizeof own) == 0)
        return false;

    closings_write(store, revision, key, merged);
    return true;
}

void closings_refuse(const char *type, int before, fault *why) {
    char day[DAY_SIZE];
    calendar_print(before, day);
    fault_set(why, PKSEED_CONFLICT,
              "'%.200s' is closed before %s; 'pkseed close' with an earlier date reopens it", type,
              day);
}

void closings_write(store *store, int64_t revision, const char *key, closing closed) {
    json_auto_t *body = json_pack("{si si}", "before", closed.before, "pruned", closed.pruned);
    if (closed.scopes_pruned)
        json_object_set_new(body, "scopes_pruned", json_integer(closed.scopes_pruned));
    definitions_write(store, revision, KIND_CLOSED, key, body);
}

json_t *closings_of_type(store *store, name type) {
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

static bool is_suspect(const row_set *set, suspect *out) {
    if (set->found > 0 || set->remembered == 0 || set->spec.kind != KIND_SERIAL)
        return false;
    if (!counter_split(KIND_SERIAL, rows_key(set), &out->parts) || !*out->parts.name.period)
        return false;

    counter_scope_name(out->parts.name.type, NULL, out->type);
    counter_scope_name(out->parts.name.type, out->parts.name.scope, out->scope);
    return true;
}

void closings_find_pruned(store *store, row_set **sets, size_t count) {
    json_auto_t *closings = json_object(), *spans = json_object();
    suspect each;
    for (size_t i = 0; i < count; i++)
        if (is_suspect(sets[i], &each)) {
            json_object_set_new_nocheck(closings, each.type, json_null());
            json_object_set_new_nocheck(closings, each.scope, json_null());
        }
    definitions_read_many(store, KIND_CLOSED, closings);

    for (size_t i = 0; json_object_size(closings) > 0 && i < count; i++) {
        if (!is_suspect(sets[i], &each))
            continue;

        closing type = closing_from_json(json_object_get(closings, each.type));
        int pruned =
            MAX(type.pruned, closing_from_json(json_object_get(closings, each.scope)).pruned);
        if (pruned && !json_object_get(spans, each.type)) {
            json_auto_t *stored = definitions_read(store, KIND_SERIAL, each.type);
            json_object_set_new_nocheck(spans, each.type, serial_type_spans(stored));
        }

        int first, last;
        sets[i]->pruned = serial_type_span_of(json_object_get(spans, each.type),
                                              each.parts.name.period, &first, &last) &&
                          last < pruned;
    }
}
