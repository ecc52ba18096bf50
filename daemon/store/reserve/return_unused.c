#include "daemon/store/reserve/return_unused.h"

#include "daemon/store/gate/policy.h"
#include "daemon/store/gate/writes/writes.h"
#include "daemon/store/planted.h"

static bool is_untouched(const store *store, const row_set *set, const unused_range *unused_range) {
    fault ignored;
    return set->stored && !set->flagged && rows_fit(&store->facts, set, 0, &ignored) &&
           (PLANTED(tail_goes_back_over_another) ||
            (set->value == unused_range->last && set->version == unused_range->version));
}

void return_unused_run(job *job, store *store) {
    return_unused *giving = (return_unused *)job;
    row_set *all = store_allocate(store, giving->count * sizeof *all);
    row_set **sets = store_allocate(store, giving->count * sizeof(row_set *));
    for (size_t i = 0; i < giving->count; i++) {
        all[i].spec = rows_spec_named(giving->unused_ranges[i].row);
        all[i].spec.kind = giving->kind;
        sets[i] = &all[i];
    }

    /* A row that someone else holds is about to move, so there is no point in waiting for it. */
    store_state state;
    db_begin(&store->db);
    const db_rows *asked = meta_ask_state(store);
    rows_read(store, sets, giving->count, ROWS_SKIP);
    meta_take_state(store, asked, &state);

    /* After a restore a row may look untouched only because what followed has been lost. */
    fault ignored;
    bool trusted = policy_check_store(&gate_policies[REASON_RETURN], &state, &ignored);
    size_t count = 0;
    high_water_entry *marks = store_allocate(store, giving->count * sizeof *marks);
    for (size_t i = 0; i < giving->count; i++) {
        all[i].moving = trusted && is_untouched(store, &all[i], &giving->unused_ranges[i]);
        all[i].target = giving->unused_ranges[i].back_to;
        if (all[i].moving)
            marks[count++] = (high_water_entry){all[i].id, {.value = all[i].target}};
    }

    /* Before the commit: a guard above the row would read as a rewind. */
    if (store_ok(store))
        high_water_lower(store->high_water, &store->db, marks, count);
    write_counters(store, sets, giving->count);
    giving->returned = db_commit(&store->db) ? count : 0;
}
