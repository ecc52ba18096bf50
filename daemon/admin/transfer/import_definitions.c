/* An export's definitions, closings and retirements. */
#include "daemon/admin/transfer/import_page.h"

#include "daemon/store/names/overlaps.h"
#include "daemon/store/records/closings.h"
#include "daemon/store/records/holds.h"
#include "daemon/store/trees/claims.h"

#include <string.h>

/* One row, with its names resolved. */
typedef struct {
    definition_kind kind;
    const name_cell *cell;
    const char *key;
    json_t *body;
} incoming;

static void write_definition(task *task, page *page, const incoming *row) {
    definitions_write(task->store, task->gate.state.revision, row->kind, row->key, row->body);
    page->changed++;
    if (row->kind == KIND_SERIAL)
        json_object_set_new_nocheck(page->new_serials, row->key, json_true());
}

/* Defining a type that is in use needs the checks of serial.define or rule.define. */
static bool check_unused(task *task, definition_kind kind, name type) {
    bool is_rule = kind == KIND_RULE;
    bool used = false;
    if (is_rule) {
        json_auto_t *claims = claims_of_type(task->store, type, 1);
        used = json_array_size(claims) > 0;
    }

    seed_row *rows;
    size_t count = seeds_of_type(task->store, kind, type, SEEDS_OWN | SEEDS_PARTS, 0, &rows);
    for (size_t i = 0; i < count; i++) {
        counter_parts parts;
        bool is_code_row = counter_split(KIND_RULE, rows[i].name, &parts);
        if (is_code_row == is_rule)
            used = true;
    }

    if (!used)
        return true;

    return fail(&task->why, PKSEED_CONFLICT,
                "'%.200s' is in use in this store without a definition: define it here first, just "
                "as it is in the export",
                type.text);
}

static bool is_sound(task *task, const incoming *row) {
    definition_body parsed;
    if (!definition_read(row->kind, row->body, &parsed))
        return false;

    return row->kind != KIND_SERIAL || numbering_is_safe(&parsed.serial.scheme, &task->why);
}

/* One scope's file lacks the counters that a type's scopes share, so here they would start again.
 */
static bool retire_if_shared(task *task, const page *page, const incoming *row) {
    if (row->kind != KIND_SERIAL || page->scope.count == 0)
        return true;

    definition_body parsed;
    definition_read(KIND_SERIAL, row->body, &parsed);
    if (numbering_is_scoped(&parsed.serial.scheme))
        return true;

    /* Retiring a name stops its grade codes too. */
    if (!check_unused(task, KIND_RULE, row->cell->names[NAME_TYPE]))
        return false;

    json_auto_t *body = json_pack("{sb sb s{}}", "retired", true, "elsewhere", true, "groups");
    definitions_write(task->store, task->gate.state.revision, KIND_RETIRED, row->key, body);
    return true;
}

static bool merge_definition(task *task, page *page, const incoming *row) {
    name type = row->cell->names[NAME_TYPE];
    json_auto_t *stored = definitions_read(task->store, row->kind, row->key);
    json_t *merged = stored;
    if (row->kind == KIND_SERIAL) {
        merged = import_serial_type(task, page, type, stored, row->body);
        if (!merged)
            return false;
    }

    if (!is_sound(task, row))
        return fail(&task->why, PKSEED_BAD_REQUEST, "the definition of '%.200s' is damaged",
                    row->key);

    /* How the name was first spelled makes no other definition. */
    if (stored) {
        json_object_set(row->body, "name", json_object_get(stored, "name"));
        if (!json_equal(merged, row->body))
            return fail(&task->why, PKSEED_CONFLICT,
                        "'%.200s' has another definition in this store", row->key);

        if (!json_equal(merged, stored))
            write_definition(task, page, row);
        return true;
    }

    if (row->kind != KIND_LAYOUT && !check_unused(task, row->kind, type))
        return false;
    if (!retire_if_shared(task, page, row))
        return false;

    write_definition(task, page, row);
    return true;
}

static void merge_retirement(task *task, page *page, const incoming *row) {
    json_auto_t *ours = definitions_read(task->store, KIND_RETIRED, row->key);
    if (!ours && get_flag(row->body, "retired"))
        write_definition(task, page, row);
}

static void merge_printed_scope(task *task, const incoming *row) {
    const name *names = row->cell->names;
    const char *printed = get_text(row->body, "scope", NULL);
    if (printed && names[NAME_SCOPE].text)
        definitions_keep_printed(task->store, task->gate.state.revision, names[NAME_TYPE],
                                 names[NAME_SCOPE], printed);
}

static bool merge_series(task *task, page *page, const incoming *row) {
    json_auto_t *ours = definitions_read(task->store, KIND_SERIES, row->key);
    const json_t *merged = import_series(task, page, row->cell, ours, row->body);
    if (!merged || merged == ours)
        return merged != NULL;

    write_definition(task, page, row);
    if (row->cell->names[NAME_SCOPE].key)
        tenants_add(task->store, row->cell->names[NAME_SCOPE], "");
    return true;
}

static void merge_added_scope(task *task, page *page, const incoming *row) {
    json_auto_t *ours = definitions_read(task->store, KIND_ADDED, row->key);
    if (ours || !get_flag(row->body, "added"))
        return;

    write_definition(task, page, row);
    if (name_length_unmarked(row->key) == strlen(row->key))
        tenants_add(task->store, row->cell->names[NAME_SCOPE], "");
}

/* A scope stays stopped if either store has stopped it for good, or has let it go. */
static bool merge_scope_state(task *task, page *page, const incoming *row) {
    json_auto_t *ours = definitions_read(task->store, KIND_SCOPE, row->key);
    if (page->scope.count > 0 || get_flag(ours, "erased"))
        return true;

    const char **entries;
    name scope = row->cell->names[NAME_SCOPE];
    if (get_flag(row->body, "erased") && tenants_entries(task->store, scope, &entries) > 0)
        return fail(&task->why, PKSEED_CONFLICT,
                    "the scope '%.*s' is erased in the export, and in use in this store: erase it "
                    "here first",
                    (int)name_length_unmarked(scope.text), scope.text);

    bool is_newer = get_number(row->body, "moves", 0) >= get_number(ours, "moves", 0);
    bool has_left = get_flag(row->body, "moved") && is_newer && !get_flag(ours, "moved");
    if (ours && !has_left && !get_flag(row->body, "erased"))
        return true;

    json_object_del(row->body, "retired_in"); /* a revision of the other store */
    write_definition(task, page, row);
    if (name_length_unmarked(row->key) == strlen(row->key))
        tenants_add(task->store, scope, "");
    return true;
}

static bool merge_row(task *task, page *page, const incoming *row) {
    switch (row->kind) {
    case KIND_SERIAL:
    case KIND_RULE:
    case KIND_LAYOUT:
        return merge_definition(task, page, row);
    case KIND_CLOSED:
        page->changed +=
            closings_merge(task->store, task->gate.state.revision, row->key, row->body);
        return true;
    case KIND_RETIRED:
        merge_retirement(task, page, row);
        return true;
    case KIND_TAKEN:
        write_definition(task, page, row);
        return true;
    case KIND_MISSING:
        if (hold_is_on(row->body))
            write_definition(task, page, row);
        return true;
    case KIND_PRINTED:
        merge_printed_scope(task, row);
        return true;
    case KIND_SERIES:
        return merge_series(task, page, row);
    case KIND_ADDED:
        merge_added_scope(task, page, row);
        return true;
    case KIND_SCOPE:
        return merge_scope_state(task, page, row);
    default: /* a broadcast, which was for the other store's daemons */
        return true;
    }
}

static name_place place_in_name(const json_t *row) {
    name_place place = name_place_of_definition(get_text(row, "kind", ""));
    if (place == PLACE_ID)
        return PLACE_NONE;

    return place;
}

static bool merge_rows(task *task, page *page) {
    const name_cell *cells = import_resolve(task, page, "name", place_in_name);
    if (!cells || !import_check_pruned(task, page, cells))
        return false;

    for (size_t i = 0; i < json_array_size(page->rows); i++) {
        const json_t *given = json_array_get(page->rows, i);
        json_auto_t *body = json_loads(get_text(given, "body", ""), 0, NULL);
        incoming row = {.kind = kind_from_name(get_text(given, "kind", "")),
                        .cell = &cells[i],
                        .key = store_kept_key(task->store, cells[i].resolved),
                        .body = body};

        definition_migrate(row.kind, body);
        if (!merge_row(task, page, &row))
            return false;
    }
    return true;
}

bool import_definitions(task *task, page *page) {
    json_auto_t *serials = json_object();
    page->new_serials = serials;
    if (!merge_rows(task, page))
        return false;
    if (json_object_size(serials) == 0)
        return true;

    return overlaps_check_defined(task->store, serials, &task->why);
}
