/* Whose counter a row is, for rows that an operator, an export or another service has named. */
#include "daemon/store/gate/gate.h"

#include "daemon/store/names/cells.h"

#include "common/model/serial/timeline.h"

#include <glib.h>
#include <string.h>

/* A page's definitions of one kind, each parsed once. */
typedef struct {
    definition_kind kind;
    json_t *stored;
    GHashTable *parsed;
} definition_set;

/* The type of that kind whose row it may be; its key is NULL if there is none. A serial's scope may
 * end like a grade-code counter, and a register must hear of the row even then. */
static name owner_of(store *store, const name_cell *cell, definition_kind kind) {
    if (cell->is_serial == (kind == KIND_SERIAL))
        return cell->names[NAME_TYPE];

    counter_parts parts;
    if (kind == KIND_RULE && counter_split(KIND_RULE, cell->resolved, &parts))
        return names_own(store, parts.name.type);

    return (name){0};
}

static definition_set read_definitions(store *store, definition_kind kind, const name_cell *cells,
                                       size_t count) {
    definition_set set = {kind, json_object(), g_hash_table_new(g_str_hash, g_str_equal)};
    for (size_t i = 0; i < count; i++) {
        const char *key = owner_of(store, &cells[i], kind).key;
        if (key)
            json_object_set_new_nocheck(set.stored, key, json_null());
    }

    definitions_read_many(store, kind, set.stored);
    return set;
}

static void free_definitions(definition_set *set) {
    json_decref(set->stored);
    g_hash_table_unref(set->parsed);
}

/* `*found` is NULL for a type that is not defined. */
static bool find_definition(store *store, definition_set *set, name type,
                            const definition_body **found, fault *why) {
    const json_t *stored = type.key ? json_object_get(set->stored, type.key) : NULL;
    *found = stored ? g_hash_table_lookup(set->parsed, type.key) : NULL;
    if (!stored || *found)
        return true;

    definition_body *parsed = store_allocate(store, sizeof *parsed);
    if (!definition_read(set->kind, stored, parsed))
        return fail(why, PKSEED_CONFLICT,
                    "the definition of '%.200s' in pk_definition is damaged: restore that row",
                    type.text);

    g_hash_table_insert(set->parsed, (char *)type.key, parsed);
    *found = parsed;
    return true;
}

/* Without its mark, an exact scope's row is one that nothing would count in. */
static bool check_marked(const counter_spec *spec, const name_cell *cell, fault *why) {
    const char *scope = cell->names[NAME_SCOPE].text;
    bool is_exact = spec->serial && spec->serial->exact_scopes;
    if (!cell->is_serial)
        is_exact = spec->rule && spec->rule->exact_scopes;
    if (!is_exact || !scope || name_length_unmarked(scope) < strlen(scope))
        return true;

    return fail(
        why, PKSEED_BAD_REQUEST,
        "'%.200s' has exact scopes: name the row as 'pkseed seeds' shows it, or use 'pkseed "
        "continue' or 'pkseed import-codes'",
        cell->names[NAME_TYPE].text);
}

static bool describe(store *store, counter_spec *spec, const name_cell *cell,
                     definition_set *definitions, fault *why) {
    const definition_body *body;
    if (!find_definition(store, definitions, owner_of(store, cell, definitions->kind), &body, why))
        return false;

    spec->row = cell->resolved;
    spec->unresolved = false;
    if (body && definitions->kind == KIND_SERIAL)
        spec->serial = &body->serial;
    else if (body)
        spec->rule = &body->rule;

    return check_marked(spec, cell, why);
}

static const char *series_key(store *store, const name_cell *cell) {
    char key[NAME_SIZE];
    counter_scope_name(cell->names[NAME_TYPE].key, cell->names[NAME_SCOPE].key, key);
    return store_keep(store, key);
}

static bool has_own_rules(const counter_spec *spec) {
    return spec->serial && (spec->serial->has_series || spec->serial->is_dated);
}

static bool take_own_rules(store *store, counter_spec *spec, const json_t *of_type,
                           const json_t *of_series, fault *why) {
    timeline line;
    bool is_read = timeline_read(of_type, of_series, &line, why);
    if (is_read) {
        counter_parts parts;
        counter_split(KIND_SERIAL, spec->row, &parts);
        counter_bounds bounds = timeline_bounds(&line, parts.name.period);

        serial_type *own = store_allocate(store, sizeof *own);
        *own = *bounds.stage;
        own->start = bounds.floor;
        spec->serial = own;
    }

    timeline_free(&line);
    return is_read;
}

/* A row of a scope, a date or a range may have another `start` than its type. */
static bool describe_series(store *store, counter_spec **specs, const name_cell *cells,
                            size_t count, const json_t *types, fault *why) {
    json_auto_t *records = json_object();
    for (size_t i = 0; i < count; i++) {
        if (has_own_rules(specs[i]))
            json_object_set_new_nocheck(records, series_key(store, &cells[i]), json_null());
    }
    definitions_read_many(store, KIND_SERIES, records);

    for (size_t i = 0; i < count; i++) {
        if (!has_own_rules(specs[i]))
            continue;

        const json_t *of_type = json_object_get(types, cells[i].names[NAME_TYPE].key);
        const json_t *of_series = json_object_get(records, series_key(store, &cells[i]));
        if (!take_own_rules(store, specs[i], of_type, of_series, why))
            return false;
    }

    return true;
}

/* A serial's scope may end like a grade-code counter, and the two may be spelled as two rows. */
static bool check_one_reading(store *store, const name_cell *cell, fault *why) {
    counter_parts given;
    counter_parts resolved;
    if (!cell->is_serial || !counter_split(KIND_RULE, cell->text, &given))
        return true;

    name_cell as_code = {PLACE_TYPE, .text = given.name.type};
    cells_resolve(store, &as_code, 1, CELLS_LOOK_UP, why);
    counter_split(KIND_RULE, cell->resolved, &resolved);
    if (text_equal(store_kept_key(store, resolved.name.type), as_code.names[NAME_TYPE].key))
        return true;

    return fail(why, PKSEED_CONFLICT,
                "'%.200s' could be a counter of grade codes, or a scope's of the serial type "
                "'%.100s': use 'pkseed import-codes' or 'pkseed continue'",
                cell->text, cell->names[NAME_TYPE].text);
}

static bool resolve_page(const gate *gate, counter_spec **specs, size_t count) {
    store *store = gate->store;
    fault *why = gate->why;

    /* The trial of an import has not kept the export's names, and must not guess at them. */
    bool only_look = gate->dry_run && gate->reason == REASON_IMPORT;
    cell_mode mode = only_look ? CELLS_LOOK_UP : CELLS_RECORD;

    name_cell *cells = store_allocate(store, count * sizeof *cells);
    for (size_t i = 0; i < count; i++)
        cells[i] = (name_cell){PLACE_ROW, .text = specs[i]->row};
    if (!cells_resolve(store, cells, count, mode, why))
        return false;

    for (size_t i = 0; i < count && !gate_policies[gate->reason].names_own_rows; i++) {
        if (!check_one_reading(store, &cells[i], why))
            return false;
    }

    definition_set serials = read_definitions(store, KIND_SERIAL, cells, count);
    definition_set rules = read_definitions(store, KIND_RULE, cells, count);
    bool described = true;
    for (size_t i = 0; described && i < count; i++) {
        described = describe(store, specs[i], &cells[i], &serials, why) &&
                    describe(store, specs[i], &cells[i], &rules, why);
    }

    if (described)
        described = describe_series(store, specs, cells, count, serials.stored, why);

    free_definitions(&serials);
    free_definitions(&rules);
    return described;
}

bool gate_resolve(gate *gate, row_set **sets, size_t count) {
    counter_spec **specs = store_allocate(gate->store, count * sizeof(counter_spec *));
    size_t unresolved = 0;
    for (size_t i = 0; i < count; i++) {
        if (sets[i]->spec.unresolved && sets[i]->spec.kind != KIND_LAYOUT)
            specs[unresolved++] = &sets[i]->spec;
    }

    for (size_t done = 0; done < unresolved; done += ROWS_AT_ONCE) {
        size_t page = MIN(unresolved - done, ROWS_AT_ONCE);
        if (!resolve_page(gate, specs + done, page))
            return false;
    }
    return true;
}
