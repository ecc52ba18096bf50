/* Changing the store's tables: table.widen and store.upgrade. */
#include "daemon/admin/admin.h"

#include "daemon/store/heartbeat/daemons.h"
#include "daemon/store/records/scopes.h"
#include "daemon/store/records/seeds.h"
#include "daemon/store/schema/migrations.h"

static json_t *width_json(const table_facts *facts) {
    return json_pack("{si sI ss}", "type_length", facts->name_length, "value_max",
                     (json_int_t)facts->value_max, "collation", facts->collation);
}

json_t *widen_table(task *task) {
    bool dry_run = task->args->dry_run;
    meta_read_state(task->store, &task->state);
    store_describe(task->store);
    table_facts before = task->store->facts;
    if (!before.narrow)
        return json_pack("{sb sn sb}", "changed", false, "statement", "dry_run", dry_run);

    SCOPED_BUFFER statement = {0};
    seeds_add_widening(&before, &statement);
    if (!dry_run) {
        if (!seeds_widen(task->store, statement.data))
            return task_refuse(task, PKSEED_FORBIDDEN,
                               "this account may not alter pk_seed. Have this run: %s",
                               statement.data);
        store_describe(task->store);
        task_begin(task);
        task_commit(task, "pk_seed", width_json(&before), width_json(&task->store->facts));
    }
    return json_pack("{sb ss sb}", "changed", !dry_run, "statement", statement.data, "dry_run",
                     dry_run);
}

/* Format 1 has a scope's spelling only in its rows, of which the earliest period's comes first. */
static void note_spellings(store *store) {
    json_auto_t *names = definitions_names(store, KIND_SERIAL);
    for (size_t i = 0; i < json_array_size(names); i++) {
        char after[NAME_SIZE] = "";
        for (size_t count = ROWS_AT_ONCE; count == ROWS_AT_ONCE; store_end_page(store)) {
            seed_row *rows;
            scope_book book = scopes_open(store, STORE_FORMAT);
            count = seeds_page(store, json_string_value(json_array_get(names, i)), "", after,
                               ROWS_AT_ONCE, &rows);
            for (size_t j = 0; j < count; j++)
                scopes_add(store, &book, rows[j].name);

            scopes_write(store, &book);
            store_send(store);
            scopes_close(&book);
        }
    }
}

/* The tables are added first, which an earlier release does not notice. The format moves only in
 * the last commit, so an interruption leaves a store of the old one. */
json_t *upgrade_store(task *task) {
    store *store = task->store;
    meta_read_state(store, &task->state);
    int from = task->state.format;
    if (from < STORE_FORMAT && !daemons_all_read(store, STORE_FORMAT, &task->why))
        return NULL;

    bool changing = from < STORE_FORMAT && !task->args->dry_run && store_ok(store);
    for (int format = from; changing && format < STORE_FORMAT; format++)
        if (!migrations_apply(store, format, &task->why))
            return NULL;

    if (changing) {
        note_spellings(store);
        task_begin(task);
        if (!daemons_all_read(store, STORE_FORMAT, &task->why)) /* one may have started since */
            return NULL;
        meta_set_format(store, STORE_FORMAT);
        task_commit(task, "store", json_pack("{si}", "format", from),
                    json_pack("{si}", "format", STORE_FORMAT));
    }
    return json_pack("{si si sb sb}", "was", from, "format", STORE_FORMAT, "changed", changing,
                     "dry_run", task->args->dry_run);
}
