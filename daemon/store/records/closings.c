#include "daemon/store/records/closings.h"

#include "daemon/store/columns.h"
#include "daemon/store/records/rulebook.h"

#include <sys/param.h>

closing closing_from_json(const json_t *body) {
    return (closing){(int)MIN(get_number(body, "before", 0), DAY_LAST),
                     (int)MIN(get_number(body, "pruned", 0), DAY_LAST),
                     (int)MIN(get_number(body, "scopes_pruned", 0), DAY_LAST),
                     get_flag(body, "exempt")};
}

int closing_first_open_day(closing of_type, closing of_scope) {
    if (of_scope.exempt)
        return MAX(of_scope.before, of_type.pruned);

    return MAX(of_scope.before, of_type.before);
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

    closing of_scope = closings_read(store, key);
    closing of_type = closings_read(store, type.key);
    return closing_first_open_day(of_type, of_scope);
}

bool closings_merge(store *store, int64_t revision, const char *key, const json_t *body) {
    json_auto_t *stored = definitions_read(store, KIND_CLOSED, key);
    closing own = closing_from_json(stored);
    closing other = closing_from_json(body);
    closing merged = {.before = MAX(own.before, other.before),
                      .pruned = MAX(own.pruned, other.pruned),
                      .scopes_pruned = MAX(own.scopes_pruned, other.scopes_pruned),
                      .exempt = other.exempt && (own.exempt || !stored)};

    bool moves = merged.before != own.before || merged.exempt != own.exempt;
    bool prunes = merged.pruned != own.pruned || merged.scopes_pruned != own.scopes_pruned;
    if (!moves && !prunes)
        return false;

    closings_write(store, revision, key, merged, moves ? body : stored);
    return true;
}

void closings_refuse(const char *type, int before, fault *why) {
    char day[DAY_SIZE];
    calendar_print(before, day);
    fault_set(why, PKSEED_CONFLICT,
              "'%.200s' is closed before %s; 'pkseed close' with an earlier date reopens it", type,
              day);
}

void closings_write(store *store, int64_t revision, const char *key, closing closed,
                    const json_t *signature) {
    json_auto_t *body =
        json_pack("{si si sO* sO*}", "before", closed.before, "pruned", closed.pruned, "who",
                  json_object_get(signature, "who"), "at_ms", json_object_get(signature, "at_ms"));
    if (closed.scopes_pruned)
        json_object_set_new(body, "scopes_pruned", json_integer(closed.scopes_pruned));
    if (closed.exempt)
        json_object_set_new(body, "exempt", json_true());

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

json_t *closings_list(store *store, name type, name scope, const list_arguments *page) {
    static const column columns[] = {{"key", COLUMN_TEXT, .sql = "name", .searched = true},
                                     {"body", COLUMN_JSON, .sql = NULL},
                                     {0}};

    SCOPED_BUFFER condition = {0};
    db_add(&store->db, &condition, "kind = %s", kind_names[KIND_CLOSED]);
    if (scope.key) {
        char key[NAME_SIZE];
        closings_key(type, scope, key);
        db_add(&store->db, &condition, " AND name IN (%s,%s)", type.key, key);
    } else if (type.key) {
        buffer_add_text(&condition, " AND ");
        store_add_scope_range(store, &condition, "name", type);
    }

    list_arguments by_key = *page;
    if (page->filter)
        by_key.filter = store_kept_key(store, page->filter);

    const char *order = page->reverse ? "name DESC" : "name";
    return columns_page(store, columns, "pk_definition", condition.data, order, &by_key);
}

/* A period's counter that has no row, and may have had one. */
typedef struct {
    counter_parts parts;
    char type[NAME_SIZE]; /* the keys of its two closings */
    char scope[NAME_SIZE];
} missing_period;

static bool read_missing_period(const row_set *set, missing_period *out) {
    bool may_be_pruned = set->remembered > 0 || set->may_be_pruned;
    if (set->found > 0 || !may_be_pruned || set->spec.kind != KIND_SERIAL)
        return false;
    if (!counter_split(KIND_SERIAL, rows_key(set), &out->parts))
        return false;
    if (!*out->parts.name.period || granted_first_of(out->parts.name.period) > 0)
        return false;

    counter_scope_name(out->parts.name.type, NULL, out->type);
    counter_scope_name(out->parts.name.type, out->parts.name.scope, out->scope);
    return true;
}

static int pruned_before(const missing_period *period, const json_t *closings) {
    closing of_type = closing_from_json(json_object_get(closings, period->type));
    closing of_scope = closing_from_json(json_object_get(closings, period->scope));
    return MAX(of_type.pruned, of_scope.pruned);
}

static bool any_has_series(json_t *types) {
    const char *key;
    const json_t *stored;
    json_object_foreach (types, key, stored) {
        if (get_flag(stored, "has_series"))
            return true;
    }

    return false;
}

/* Each period ends by its own series' calendar. */
static void mark_pruned(store *store, row_set **sets, size_t count, const json_t *closings) {
    json_auto_t *types = json_object();
    json_auto_t *records = json_object();
    missing_period period;
    for (size_t i = 0; i < count; i++) {
        if (!read_missing_period(sets[i], &period) || pruned_before(&period, closings) == 0)
            continue;

        json_object_set_new_nocheck(types, period.type, json_null());
        json_object_set_new_nocheck(records, period.scope, json_null());
    }

    definitions_read_many(store, KIND_SERIAL, types);
    if (any_has_series(types))
        definitions_read_many(store, KIND_SERIES, records);
    else
        json_object_clear(records);

    rulebook rules = {0};
    for (size_t i = 0; i < count; i++) {
        if (!read_missing_period(sets[i], &period))
            continue;

        int pruned = pruned_before(&period, closings);
        sets[i]->pruned = false;
        if (pruned == 0)
            continue;

        fault ignored;
        rulebook_read(&rules, json_object_get(types, period.type),
                      json_object_get(records, period.scope), &ignored);

        sets[i]->pruned = rulebook_may_be_pruned(&rules, period.parts.name.period, pruned);
    }

    rulebook_free(&rules);
}

void closings_find_pruned(store *store, row_set **sets, size_t count) {
    json_auto_t *closings = json_object();
    missing_period period;
    for (size_t i = 0; i < count; i++) {
        if (!read_missing_period(sets[i], &period))
            continue;

        json_object_set_new_nocheck(closings, period.type, json_null());
        json_object_set_new_nocheck(closings, period.scope, json_null());
    }

    definitions_read_many(store, KIND_CLOSED, closings);
    if (json_object_size(closings) > 0)
        mark_pruned(store, sets, count, closings);
}
