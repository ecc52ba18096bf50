/* store.import: merges an export, a page of one table at a time.
 *
 * An import is bracketed by the stages `begin` and `end`, and its pages carry its stamp. In
 * between, the store lacks counters that the old one had, so nothing is issued. */
#include <glib.h>
#include <sys/param.h>

#include "daemon/admin/admin.h"

#include "daemon/store/records/closings.h"
#include "daemon/store/records/seeds.h"
#include "daemon/store/records/spellings.h"
#include "daemon/store/records/tables.h"
#include "daemon/store/trees/claims.h"

enum { KNOWN_VALUES_MAX = 200000 };

typedef struct {
    const table *table;
    const json_t *rows;
    int changed;
    json_t *defined; /* "kind/key" of this store's definitions that the page's rows come under */
} page;

static void note_defined(page *page, definition_kind kind, json_t *definitions) {
    const char *key;
    const json_t *body;
    json_object_foreach (definitions, key, body) {
        json_array_append_new(page->defined, json_sprintf("%s/%s", kind_names[kind], key));
    }
}

/* Rules and layouts name their rows plainly enough to be found by splitting them. */
static void note_defined_by_split(task *task, page *page, definition_kind kind, row_set **sets,
                                  size_t count) {
    json_auto_t *definitions = json_object();
    for (size_t i = 0; i < count; i++) {
        counter_parts parts;
        if (counter_split(kind, sets[i]->spec.row, &parts))
            json_object_set_new_nocheck(definitions, store_kept_key(task->store, parts.name.type),
                                        json_null());
    }

    definitions_read_many(task->store, kind, definitions);
    note_defined(page, kind, definitions);
}

/* A code that was claimed by hand has no counter. Its tree is a type, or a type and a scope. */
static void note_defined_by_claims(task *task, page *page) {
    json_auto_t *definitions = json_object();
    for (size_t i = 0; i < json_array_size(page->rows); i++) {
        char tree[NAME_SIZE], type[NAME_SIZE];
        store_key(task->store->facts.ignores_case,
                  get_text(json_array_get(page->rows, i), "tree", ""), tree);
        counter_scope_type(tree, type);
        json_object_set_new_nocheck(definitions, tree, json_null());
        json_object_set_new_nocheck(definitions, type, json_null());
    }

    definitions_read_many(task->store, KIND_RULE, definitions);
    note_defined(page, KIND_RULE, definitions);
}

static bool merge_counters(task *task, page *page) {
    bool marks = text_equal(page->table->name, rows_table(KIND_LAYOUT));
    size_t count = json_array_size(page->rows);
    row_set **sets = task_new_sets(task, count);
    for (size_t i = 0; i < count; i++) {
        /* MySQL ignores spaces at the end of a name, and no request can have them. */
        const char *name = get_text(json_array_get(page->rows, i), "type", "");
        sets[i]->spec = rows_spec_named(g_strchomp((char *)store_keep(task->store, name)));
        sets[i]->spec.kind = marks ? KIND_LAYOUT : KIND_SERIAL;
        sets[i]->target = get_number(json_array_get(page->rows, i), "value", 0);
    }
    bool unread = task->args->dry_run && !task->store->facts.narrow &&
                  tables_is_empty(task->store, page->table);
    if (!unread && !task_raise(task, sets, count, true))
        return false;

    /* A stamped page was tried before the export's own definitions came. */
    if ((task->args->dry_run || !task->args->transfer.stamp) &&
        !spellings_check_rows(task->store, sets, count, &task->why))
        return false;

    json_auto_t *serials = task_owning_serials(task, sets, marks ? 0 : count);
    note_defined(page, KIND_SERIAL, serials);
    note_defined_by_split(task, page, marks ? KIND_LAYOUT : KIND_RULE, sets, count);

    /* A gapless series comes with its ledger, which fits only a counter that is not in use here. */
    for (size_t i = 0; i < count; i++) {
        bool raised = sets[i]->target > sets[i]->value;
        page->changed += raised;
        if (raised && sets[i]->value > 0 && !task_may_move(task, serials, sets[i]->spec.row))
            return false;
    }
    if (!task->args->transfer.stamp)
        task_announce_raise(task, EVERY_COUNTER, INT64_MAX);
    return true;
}

/* Defining a type that is in use needs the checks of serial.define or rule.define. */
static bool is_unused(task *task, definition_kind kind, const char *name) {
    json_auto_t *claims = kind == KIND_RULE ? claims_of_type(task->store, name, 1) : NULL;
    bool used = json_array_size(claims) > 0;

    seed_row *rows;
    size_t count = seeds_of_type(task->store, kind, name, SEEDS_OWN | SEEDS_PARTS, 0, &rows);
    for (size_t i = 0; i < count; i++) {
        counter_parts parts;
        used |= counter_split(KIND_RULE, rows[i].name, &parts) == (kind == KIND_RULE);
    }
    return !used || fail(&task->why, PKSEED_CONFLICT,
                         "'%.200s' is in use in this store without a definition: define it here "
                         "first, just as it is in the export",
                         name);
}

static void merge_closing(task *task, const json_t *row, int *changed) {
    json_auto_t *body = json_loads(get_text(row, "body", ""), 0, NULL);
    const char *key = store_kept_key(task->store, get_text(row, "name", ""));
    closing ours = closings_read(task->store, key), theirs = closing_from_json(body);
    if (theirs.before <= ours.before && theirs.pruned <= ours.pruned &&
        theirs.scopes_pruned <= ours.scopes_pruned)
        return;

    closings_write(task->store, task->state.revision, key,
                   (closing){MAX(ours.before, theirs.before), MAX(ours.pruned, theirs.pruned),
                             MAX(ours.scopes_pruned, theirs.scopes_pruned)});
    ++*changed;
}

static void merge_retirement(task *task, const json_t *row, int *changed) {
    char key[NAME_SIZE];
    json_auto_t *ours = task_definition(task, KIND_RETIRED, get_text(row, "name", ""), key);
    json_auto_t *theirs = json_loads(get_text(row, "body", ""), 0, NULL);
    if (ours || !get_flag(theirs, "retired"))
        return;

    definitions_write(task->store, task->state.revision, KIND_RETIRED, key, theirs);
    ++*changed;
}

static bool merge_definition(task *task, const json_t *row, int *changed) {
    const char *name = get_text(row, "name", "");
    definition_kind kind = kind_from_name(get_text(row, "kind", ""));
    if (kind == KIND_TAKEN)
        definitions_write(task->store, task->state.revision, kind, name, NULL);
    *changed += kind == KIND_TAKEN;
    if (kind == KIND_CLOSED)
        merge_closing(task, row, changed);
    if (kind == KIND_RETIRED)
        merge_retirement(task, row, changed);
    if (kind > KIND_LAYOUT) /* the rest are notices, which were for the other store's daemons */
        return true;

    char key[NAME_SIZE];
    definition_body parsed;
    json_auto_t *body = json_loads(get_text(row, "body", ""), 0, NULL);
    json_auto_t *stored = task_definition(task, kind, name, key);
    if (!definition_read(kind, body, &parsed) ||
        (kind == KIND_SERIAL && !numbering_is_safe(&parsed.serial.scheme, &task->why)))
        return fail(&task->why, PKSEED_BAD_REQUEST, "the definition of '%.200s' is damaged", name);
    if (stored)
        return json_equal(stored, body) ||
               fail(&task->why, PKSEED_CONFLICT, "'%.200s' has another definition in this store",
                    name);

    if (kind != KIND_LAYOUT &&
        (!is_unused(task, kind, name) || !spellings_check(task->store, kind, key, &task->why)))
        return false;
    definitions_write(task->store, task->state.revision, kind, key, body);
    ++*changed;
    return true;
}

static bool merge_definitions(task *task, page *page) {
    for (size_t i = 0; i < json_array_size(page->rows); i++)
        if (!merge_definition(task, json_array_get(page->rows, i), &page->changed))
            return false;
    return true;
}

/* A stamped page was tried first, and nothing has been issued since. */
static bool check_overlaps(task *task, ledger_entry **entries, size_t count, const json_t *in_use) {
    size_t suspects = 0;
    for (size_t i = 0; (task->args->dry_run || !task->args->transfer.stamp) && i < count; i++)
        if (json_object_get(in_use, entries[i]->counter))
            entries[suspects++] = entries[i];

    const ledger_entry **found = store_allocate(task->store, suspects * sizeof(ledger_entry *));
    ledger_find_overlaps(task->store, entries, suspects, found);
    for (size_t i = 0; i < suspects; i++)
        if (found[i])
            return fail(&task->why, PKSEED_CONFLICT,
                        "the gapless series '%.200s' is in use in both stores: its number %jd has "
                        "the key '%.130s' here, and '%.130s' in the export",
                        entries[i]->counter, MAX(entries[i]->first, found[i]->first), found[i]->key,
                        entries[i]->key);
    return true;
}

static void forget_values(store *store) {
    json_decref(store->import.values);
    store->import.values = NULL;
}

/* The same counters come up on page after page, and none goes down during an import. */
static json_t *known_values(task *task) {
    store *store = task->store;
    if (store->import.stamp != task->args->transfer.stamp ||
        json_object_size(store->import.values) > KNOWN_VALUES_MAX)
        forget_values(store);
    if (!store->import.values)
        store->import.values = json_object();

    store->import.stamp = task->args->transfer.stamp;
    return store->import.values;
}

/* An export is read table by table, so its ledger can be ahead of its counters. */
static bool cover_entries(task *task, json_t *highest, json_t *in_use) {
    row_set **sets = task_new_sets(task, json_object_size(highest));
    size_t count = 0;
    const char *counter;
    const json_t *last;
    json_t *known = task->args->transfer.stamp && !task->args->dry_run ? known_values(task) : NULL;
    json_object_foreach (highest, counter, last) {
        if (json_integer_value(last) <= get_number(known, counter, 0))
            continue;

        sets[count]->spec = rows_spec_named(store_keep(task->store, counter));
        sets[count++]->target = json_integer_value(last);
    }
    if (!task_raise(task, sets, count, false))
        return false;

    for (size_t i = 0; i < count; i++) {
        const char *key = store_kept_key(task->store, sets[i]->spec.row);
        json_object_set_new_nocheck(known, key, json_integer(sets[i]->value));
        if (sets[i]->value > 0)
            json_object_set_new_nocheck(in_use, key, json_true());
    }
    return true;
}

static bool check_ledger(task *task, const json_t *rows) {
    ledger_entry **entries =
        store_allocate(task->store, json_array_size(rows) * sizeof(ledger_entry *));
    json_auto_t *highest = json_object(), *in_use = json_object();
    size_t count = 0, index;
    const json_t *row;
    json_array_foreach (rows, index, row) {
        if (!json_is_null(json_object_get(row, "expires_ms")))
            continue;
        ledger_entry *entry = entries[count++] = store_allocate(task->store, sizeof *entry);
        *entry =
            (ledger_entry){.key = get_text(row, "request_key", ""),
                           .counter = store_kept_key(task->store, get_text(row, "counter", "")),
                           .first = get_number(row, "first_number", 0),
                           .last = get_number(row, "last_number", 0)};
        if (entry->last > get_number(highest, entry->counter, 0))
            json_object_set_new(highest, entry->counter, json_integer(entry->last));
    }

    return cover_entries(task, highest, in_use) && check_overlaps(task, entries, count, in_use);
}

static bool merge_records(task *task, page *page) {
    bool ledger = text_equal(page->table->name, "pk_ledger"), dry_run = task->args->dry_run;
    if (text_equal(page->table->name, "pk_claim"))
        note_defined_by_claims(task, page);

    /* Most imports are into a new store, where no row needs looking up. */
    page->changed = (int)json_array_size(page->rows);
    if (dry_run ? tables_is_empty(task->store, page->table)
                : task->args->transfer.stamp &&
                      tables_insert_new(task->store, page->table, page->rows))
        return dry_run || !ledger || check_ledger(task, page->rows);

    json_auto_t *missing = tables_missing(task->store, page->table, page->rows, &task->why);
    if (!missing || (ledger && !check_ledger(task, missing)))
        return false;

    if (!task->args->dry_run)
        tables_insert(task->store, page->table, missing);
    page->changed = (int)json_array_size(missing);
    return true;
}

static json_t *merge_page(task *task) {
    const transfer_arguments *args = &task->args->transfer;
    json_auto_t *defined = json_array();
    page page = {tables_find(args->table), args->rows, 0, defined};
    if (!page.table)
        return task_refuse(task, PKSEED_BAD_REQUEST, "'table' is not one that is exported");
    for (size_t i = 0; i < json_array_size(args->rows); i++)
        if (!tables_is_row(page.table, json_array_get(args->rows, i)))
            return task_refuse(task, PKSEED_BAD_REQUEST, "row %zu does not have the columns of %s",
                               i + 1, args->table);

    bool counters = text_equal(args->table, rows_table(KIND_SERIAL)) ||
                    text_equal(args->table, rows_table(KIND_LAYOUT));
    if (!(counters                                   ? merge_counters
          : text_equal(args->table, "pk_definition") ? merge_definitions
                                                     : merge_records)(task, &page))
        return NULL;
    if (page.changed > 0 || counters)
        task_commit(task, args->stamp ? NULL : args->table, NULL,
                    json_pack("{si}", "changed", page.changed));
    return json_pack("{si sO ss}", "changed", page.changed, "defined", defined, "collation",
                     task->store->facts.collation);
}

static json_t *pass_stage(task *task) {
    const transfer_arguments *args = &task->args->transfer;
    bool begins = text_equal(args->stage, "begin"), was_unfinished = task->state.importing;
    if (!text_equal(args->stage, "abandon") &&
        (!args->stamp || (!begins && !text_equal(args->stage, "end"))))
        return task_refuse(task, PKSEED_BAD_REQUEST,
                           "'stage' is begin or end, with 'stamp', or abandon");

    forget_values(task->store);
    if (begins != was_unfinished) {
        meta_set_importing(task->store, begins ? args->stamp : 0);
        task_announce_raise(task, EVERY_COUNTER, INT64_MAX);
        task_commit(task, "store", NULL, json_pack("{ss}", "stage", args->stage));
    }
    return json_pack("{sb}", "was_unfinished", was_unfinished);
}

json_t *import_page(task *task) {
    const transfer_arguments *args = &task->args->transfer;
    if (!args->stage && (!args->table || !args->rows))
        return task_refuse(task, PKSEED_BAD_REQUEST, "'%s' is missing",
                           args->table ? "rows" : "table");
    task_begin(task);

    int64_t unfinished = task->state.importing;
    if (args->stamp && unfinished && unfinished != args->stamp)
        return task_refuse(task, PKSEED_CONFLICT,
                           "the import of another file has not finished: repeat that one, or run "
                           "'pkseed import --abandon'");
    if (args->stamp && !unfinished && !task->args->dry_run && !text_equal(args->stage, "begin"))
        return task_refuse(task, PKSEED_CONFLICT, "this import has been abandoned: run it again");
    return args->stage ? pass_stage(task) : merge_page(task);
}
