/* An export's names, and the names in its other rows. This store may know one by another spelling,
 * and then keeps its own. */
#include "daemon/admin/transfer/import_page.h"

#include "daemon/store/records/tenants.h"

#include <string.h>

static bool read_kind(task *task, const json_t *row, name_kind *kind) {
    const char *given = get_text(row, "kind", "");
    for (name_kind each = 0; each < NAME_KINDS; each++) {
        if (text_equal(given, name_kind_names[each])) {
            *kind = each;
            return true;
        }
    }

    return fail(&task->why, PKSEED_BAD_REQUEST, "a name's 'kind' is type or scope");
}

static name_question *ask_about(task *task, const page *page, const char *column) {
    size_t count = json_array_size(page->rows);
    name_question *questions = store_allocate(task->store, count * sizeof *questions);

    for (size_t i = 0; i < count; i++) {
        const json_t *row = json_array_get(page->rows, i);
        questions[i].spelling = get_text(row, column, "");
        questions[i].apart = get_flag(row, "apart");
        if (!read_kind(task, row, &questions[i].kind))
            return NULL;
    }
    return questions;
}

/* No key begins with a tab, so a name that is new cannot be taken for one that is here. */
static json_t *trial_landing(const name_question *own, const name_question *spelling) {
    if (own->state != NAME_NEW)
        return text_json(own->name.key);
    if (spelling->collated)
        return json_sprintf("\t%s", spelling->collated);

    return json_sprintf("\t%s", spelling->name.key);
}

/* Spellings that were one name there must be one name here. */
static bool check_spelling(task *task, const name_question *own, const name_question *spelling) {
    bool is_known = spelling->state == NAME_STORED || spelling->state == NAME_NEW_SPELLING;
    if (!is_known || name_equal(spelling->name, own->name))
        return true;

    return fail(&task->why, PKSEED_CONFLICT,
                "'%.150s' and '%.150s' are one name in the export, but this store has the first as "
                "'%.150s', and would part their numbers",
                spelling->spelling, own->spelling, spelling->name.text);
}

/* Most names have one spelling, their own, and asking the store about each is most of an import. */
static void look_up_spellings(store *store, const name_question *names, name_question *spellings,
                              size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (!text_equal(names[i].spelling, spellings[i].spelling)) {
            names_look_up(store, spellings, count);
            return;
        }
    }

    memcpy(spellings, names, count * sizeof *names);
}

bool import_names(task *task, page *page) {
    store *store = task->store;
    size_t count = json_array_size(page->rows);
    name_question *names = ask_about(task, page, "name");
    name_question *spellings = ask_about(task, page, "spelling");
    if (!names || !spellings)
        return false;

    meta_lock_creation(store);
    if (task->args->dry_run)
        names_look_up(store, names, count);
    else
        names_resolve(store, names, count);
    if (!names_check(names, count, &task->why))
        return false;

    look_up_spellings(store, names, spellings, count);
    for (size_t i = 0; i < count; i++) {
        name_question *spelling = &spellings[i];
        if (!check_spelling(task, &names[i], spelling))
            return false;

        if (task->args->dry_run)
            json_array_append_new(page->lands, trial_landing(&names[i], spelling));
        else
            json_array_append_new(page->lands, text_json(names[i].name.key));

        names[i].folds |= get_number(json_array_get(page->rows, i), "folds", 0) > 0;
        spelling->folds = names[i].folds;
        spelling->name = names[i].name;
        if (spelling->state != NAME_STORED) {
            spelling->state = NAME_NEW_SPELLING;
            page->changed++;
        }
    }

    if (task->args->dry_run)
        return true;

    names_insert(store, names, count);
    names_insert(store, spellings, count);

    /* The name is all that an export has of a scope whose counters have been pruned. */
    if (!task->args->scope.given)
        tenants_add_named(store, names, count);
    return true;
}

static name_cell *resolve(task *task, const page *page, const char *column, name_place place,
                          name_place (*place_of)(const json_t *row)) {
    size_t count = json_array_size(page->rows);
    name_cell *cells = store_allocate(task->store, count * sizeof *cells);
    for (size_t i = 0; i < count; i++) {
        const json_t *row = json_array_get(page->rows, i);
        cells[i].place = place_of ? place_of(row) : place;
        cells[i].text = get_text(row, column, "");
    }

    /* A trial has not kept the export's names, and must not guess at them. */
    cell_mode mode = task->args->dry_run ? CELLS_LOOK_UP : CELLS_RECORD;
    if (!cells_resolve(task->store, cells, count, mode, &task->why))
        return NULL;

    return cells;
}

name_cell *import_resolve(task *task, const page *page, const char *column,
                          name_place (*place_of)(const json_t *row)) {
    return resolve(task, page, column, PLACE_NONE, place_of);
}

/* A store that ignores case has folded the marks of a period, as in 2025-W09 or R100. */
static const char *with_marks_restored(store *store, const name_cell *cell) {
    const char *type = cell->names[NAME_TYPE].text;
    if (!cell->is_serial || !type || cell->resolved[strlen(type)] != '#')
        return cell->resolved;

    char *row = db_keep(&store->db, cell->resolved);
    for (char *at = row + strlen(type) + 1; *at && *at != '#'; at++)
        *at = g_ascii_toupper(*at);
    return row;
}

/* An erased scope keeps its claims, and its codes without their labels. */
static bool check_rows_not_erased(task *task, const page *page, const name_cell *cells) {
    size_t count = json_array_size(page->rows);
    name_cell *telling = store_allocate(task->store, count * sizeof *telling);
    size_t used = 0;
    for (size_t i = 0; i < count; i++) {
        if (cells[i].place != PLACE_TREE || get_text(json_array_get(page->rows, i), "label", NULL))
            telling[used++] = cells[i];
    }

    return import_check_not_erased(task, telling, used);
}

bool import_rekey(task *task, page *page) {
    for (const column *column = page->table->columns; column->name; column++) {
        if (column->place == PLACE_NONE)
            continue;

        const name_cell *cells = resolve(task, page, column->name, column->place, NULL);
        if (!cells)
            return false;
        if (!check_rows_not_erased(task, page, cells))
            return false;

        for (size_t i = 0; i < json_array_size(page->rows); i++) {
            const char *resolved = cells[i].resolved;
            if (column->place == PLACE_ROW)
                resolved = with_marks_restored(task->store, &cells[i]);

            const char *key = store_kept_key(task->store, resolved);
            if (!text_equal(key, cells[i].text))
                json_object_set_new(json_array_get(page->rows, i), column->name, text_json(key));
        }
    }
    return true;
}
