/* A pruned counter is in neither store, so only its closing keeps its numbers from starting again.
 * That fails if a scope has a definition of its own in one store alone, under which the period
 * lasts longer. */
#include "daemon/admin/transfer/import_page.h"

#include "daemon/store/records/closings.h"
#include "daemon/store/records/rulebook.h"

#include <sys/param.h>

enum { SERIES_A_PAGE = 1000 };

/* `of_type` has the rules that a series follows without `record`. */
static const char *find_revived(rulebook *of_type, const json_t *record, int pruned) {
    timeline line = {0};
    fault ignored;
    const char *period = NULL;
    if (timeline_read(of_type->of_type, record, &line, &ignored))
        period = rulebook_revived_period(of_type, &line, pruned, pruned);

    timeline_free(&line);
    return period;
}

static bool turn_to_type(task *task, rulebook *rules, name type) {
    json_auto_t *stored = definitions_read(task->store, KIND_SERIAL, type.key);
    fault ignored;
    return stored && rulebook_read(rules, stored, NULL, &ignored);
}

static void note_if_reviving(page *page, rulebook *of_type, json_t *records, int pruned) {
    const char *key;
    const json_t *record;
    json_object_foreach (records, key, record) {
        if (find_revived(of_type, record, pruned))
            json_array_append_new(page->defined,
                                  json_sprintf("%s/%s", kind_names[KIND_SERIES], key));
    }
}

static void note_every_series(task *task, page *page, rulebook *of_type, name type, int pruned) {
    SCOPED_BUFFER start = {0};
    buffer_printf(&start, "%s##", type.key);

    char after[NAME_SIZE] = "";
    size_t count = SERIES_A_PAGE;
    while (count == SERIES_A_PAGE) {
        json_auto_t *records =
            definitions_page(task->store, KIND_SERIES, start.data, after, SERIES_A_PAGE);
        count = json_object_size(records);
        note_if_reviving(page, of_type, records, pruned);

        const char *key;
        const json_t *ignored;
        json_object_foreach (records, key, ignored) {
            text_copy(after, sizeof after, key);
        }
    }
}

/* Notes the series here that the export must then define too. */
static void check_their_closing(task *task, page *page, rulebook *rules, const name_cell *cell,
                                const json_t *body) {
    name type = cell->names[NAME_TYPE];
    int pruned = closing_from_json(body).pruned;
    if (pruned == 0 || !turn_to_type(task, rules, type))
        return;
    if (!get_flag(rules->of_type, "has_series"))
        return;

    if (!cell->names[NAME_SCOPE].key) {
        note_every_series(task, page, rules, type, pruned);
        return;
    }

    json_auto_t *records = json_object();
    json_object_set_new_nocheck(records, store_kept_key(task->store, cell->resolved), json_null());
    definitions_read_many(task->store, KIND_SERIES, records);
    note_if_reviving(page, rules, records, pruned);
}

static bool check_their_series(task *task, rulebook *rules, const name_cell *cell,
                               const json_t *record) {
    name type = cell->names[NAME_TYPE];
    name scope = cell->names[NAME_SCOPE];
    if (!scope.key || !turn_to_type(task, rules, type) || !get_flag(rules->of_type, "pruned"))
        return true;

    const char *key = store_kept_key(task->store, cell->resolved);
    json_auto_t *ours = definitions_read(task->store, KIND_SERIES, key);
    if (ours || !tenants_has(task->store, scope))
        return true;

    closing of_type = closings_read(task->store, type.key);
    closing of_scope = closings_read(task->store, key);
    const char *period = find_revived(rules, record, MAX(of_type.pruned, of_scope.pruned));
    if (!period)
        return true;

    return fail(&task->why, PKSEED_CONFLICT,
                "the export's definition of '%.200s' would give later dates to the period %s, "
                "whose counter may have been pruned in this store: give the scope its type's "
                "periods in the old store, and export again",
                cell->resolved, period);
}

/* Later, this store has the export's own closings and scopes. */
static bool is_first_trial(const task *task, const page *page) {
    if (!task->args->dry_run || task->args->transfer.stamp)
        return false;
    if (page->scope.count > 0)
        return !page->has_begun && !page->replaces;

    return !task->gate.state.importing;
}

bool import_check_pruned(task *task, page *page, const name_cell *cells) {
    rulebook rules = {0};
    bool is_safe = true;

    for (size_t i = 0; i < json_array_size(page->rows) && is_safe; i++) {
        const json_t *row = json_array_get(page->rows, i);
        definition_kind kind = kind_from_name(get_text(row, "kind", ""));
        json_auto_t *body = json_loads(get_text(row, "body", ""), 0, NULL);

        if (kind == KIND_CLOSED)
            check_their_closing(task, page, &rules, &cells[i], body);
        else if (kind == KIND_SERIES && is_first_trial(task, page))
            is_safe = check_their_series(task, &rules, &cells[i], body);
    }

    rulebook_free(&rules);
    return is_safe;
}
