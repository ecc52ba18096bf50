#include "daemon/admin/scopes/holdings.h"

#include "daemon/admin/scopes/states.h"
#include "daemon/store/records/closings.h"

#include <stdlib.h>
#include <string.h>

json_t *holdings_types(task *task) {
    return task_keep(
        task, definitions_page(task->store, KIND_SERIAL, "", "", definitions_max(KIND_SERIAL)));
}

static holding *find_or_add(task *task, GArray *all, definition_kind kind, name type, name scope) {
    char key[NAME_SIZE];
    counter_scope_name(type.key, scope.key, key);
    for (guint i = 0; i < all->len; i++) {
        holding *each = &g_array_index(all, holding, i);
        if (each->kind == kind && text_equal(each->key, key))
            return each;
    }

    holding made = {kind, type, scope, store_keep(task->store, key),
                    .stored = task_keep(task, definitions_read(task->store, kind, type.key))};
    g_array_append_val(all, made);
    return &g_array_index(all, holding, all->len - 1);
}

static name_cell cell_of_entry(task *task, const char *entry, name scope) {
    if (!text_starts(entry, TENANT_TREE))
        return (name_cell){.place = PLACE_ROW, .text = entry};

    char tree[NAME_SIZE];
    counter_scope_name(entry + strlen(TENANT_TREE), scope.key, tree);
    return (name_cell){.place = PLACE_TREE, .text = store_keep(task->store, tree)};
}

/* The index also has rows that only look as if they were this scope's. */
static bool add_listed(task *task, GArray *all, name scope) {
    store *store = task->store;
    const char **entries;
    size_t count = tenants_entries(store, scope, &entries);

    name_cell *cells = store_allocate(store, count * sizeof *cells);
    for (size_t i = 0; i < count; i++)
        cells[i] = cell_of_entry(task, entries[i], scope);
    if (!cells_resolve(store, cells, count, CELLS_LOOK_UP, &task->why))
        return false;

    for (const name_cell *cell = cells; cell < cells + count; cell++) {
        if (!text_equal(cell->names[NAME_SCOPE].key, scope.key))
            continue;

        definition_kind kind = cell->is_serial ? KIND_SERIAL : KIND_RULE;
        holding *held = find_or_add(task, all, kind, cell->names[NAME_TYPE], scope);
        if (!held->counters)
            held->counters = store_allocate(store, count * sizeof *held->counters);
        if (cell->place == PLACE_ROW)
            held->counters[held->counter_count++] = cell->text;
    }

    return true;
}

static name name_of_type(task *task, const json_t *types, const char *key) {
    const char *text = get_text(json_object_get(types, key), "name", key);
    return (name){store_keep(task->store, text), store_keep(task->store, key)};
}

static void add_recorded(task *task, GArray *all, name scope, json_t *types, definition_kind kind) {
    json_auto_t *records = json_object();
    const char *key;
    const json_t *body;
    json_object_foreach (types, key, body) {
        char series_key[NAME_SIZE];
        counter_scope_name(key, scope.key, series_key);
        if (kind != KIND_SERIES || get_flag(body, "has_series"))
            json_object_set_new_nocheck(records, series_key, json_null());
    }

    definitions_read_many(task->store, kind, records);
    json_object_foreach (records, key, body) {
        char type[NAME_SIZE];
        counter_scope_type(key, type);
        find_or_add(task, all, KIND_SERIAL, name_of_type(task, types, type), scope);
    }
}

static void add_pruned(task *task, GArray *all, const tenant *named, json_t *types) {
    const char *key;
    const json_t *body;
    json_object_foreach (types, key, body) {
        serial_type type;
        fault ignored;
        if (!get_flag(body, "pruned") || !serial_type_from_json(body, &type, &ignored))
            continue;

        size_t which = type.exact_scopes ? 1 : 0;
        if (!numbering_is_scoped(&type.scheme) || which >= named->count)
            continue;

        if (closings_read(task->store, key).pruned > 0)
            find_or_add(task, all, KIND_SERIAL, name_of_type(task, types, key),
                        named->names[which]);
    }
}

static int by_key(const void *left, const void *right) {
    const holding *a = left;
    const holding *b = right;
    int order = strcmp(a->key, b->key);
    if (order != 0)
        return order;

    return (int)a->kind - (int)b->kind;
}

bool holdings_find(task *task, const tenant *named, json_t *types, holdings_reach reach,
                   holdings *out) {
    g_autoptr(GArray) all = g_array_new(false, false, sizeof(holding));
    for (size_t i = 0; i < named->count; i++) {
        if (!add_listed(task, all, named->names[i]))
            return false;

        add_recorded(task, all, named->names[i], types, KIND_SERIES);
        if (reach >= HELD_IF_CLOSED)
            add_recorded(task, all, named->names[i], types, KIND_CLOSED);
    }

    if (reach >= HELD_IF_PRUNED)
        add_pruned(task, all, named, types);

    g_array_sort(all, by_key);
    *out = (holdings){*named, .count = all->len};
    out->held = task_own(task, g_array_steal(all, NULL));
    return true;
}

bool holdings_load(task *task, holdings_reach reach, holdings *out) {
    tenant named;
    if (!task_name_tenant(task, task->args->scope.given, &named))
        return false;
    if (!scope_check_exists(task, &named))
        return false;

    return holdings_find(task, &named, holdings_types(task), reach, out);
}

const series *holding_series(task *task, const holding *held) {
    const json_t *own = NULL;
    if (get_flag(held->stored, "has_series"))
        own = task_keep(task, definitions_read(task->store, KIND_SERIES, held->key));

    return series_make(task, (subject){held->type, held->scope, held->stored}, own);
}

size_t holding_used_counters(task *task, const holding *held, row_set ***sets) {
    *sets = rows_new_sets(task->store, held->counter_count);
    for (size_t i = 0; i < held->counter_count; i++)
        (*sets)[i]->spec =
            (counter_spec){KIND_SERIAL, held->counters[i], .floor = 1, .ceiling = INT64_MAX};
    rows_read(task->store, *sets, held->counter_count, ROWS_PEEK);

    size_t used = 0;
    for (size_t i = 0; i < held->counter_count; i++) {
        if ((*sets)[i]->value > 0)
            (*sets)[used++] = (*sets)[i];
    }

    return used;
}
