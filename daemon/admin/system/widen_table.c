/* table.widen. */
#include "daemon/admin/admin.h"

#include "daemon/store/names/collation.h"
#include "daemon/store/records/seeds.h"
#include "daemon/store/schema/migrations.h"

static json_t *width_json(const table_facts *facts) {
    return json_pack("{si sI ss}", "type_length", facts->name_length, "value_max",
                     (json_int_t)facts->value_max, "collation", facts->collation);
}

static bool alter_table(task *task, const table_facts *before, const char *statement) {
    if (!seeds_widen(task->store, statement))
        return fail(&task->why, PKSEED_FORBIDDEN,
                    "this account may not alter pk_seed. Have this run: %s", statement);

    collation_follow(task->store);
    if (!task_begin(task))
        return false;

    task_commit(task, "pk_seed", width_json(before), width_json(&task->store->facts));
    return true;
}

json_t *widen_table(task *task) {
    bool dry_run = task->args->dry_run;
    meta_read_state(task->store, &task->gate.state);
    store_describe(task->store);

    table_facts before = task->store->facts;
    if (!before.narrow)
        return json_pack("{sb sn sb}", "changed", false, "statement", "dry_run", dry_run);

    SCOPED_BUFFER statement = {0};
    SCOPED_BUFFER collation = {0};
    seeds_add_widening(task->store, &statement, &collation);
    if (collation.length > 0 && !collation_check_other(task->store, collation.data, &task->why))
        return NULL;

    if (!dry_run) {
        if (!alter_table(task, &before, statement.data))
            return NULL;
    }

    return json_pack("{sb ss sb}", "changed", !dry_run, "statement", statement.data, "dry_run",
                     dry_run);
}
