#include "daemon/store/reserve/return_unused.h"

#include "common/base/planted.h"
#include "daemon/store/definitions.h"
#include "daemon/store/gate/policy.h"
#include "daemon/store/gate/writes/writes.h"

static bool is_untouched(const store *store, const row_set *set, const unused_range *range) {
    if (!set->stored || set->flagged)
        return false;

    fault ignored;
    if (!rows_fit(&store->facts, set, 0, &ignored))
        return false;
    if (PLANTED(tail_goes_back_over_another))
        return true;

    return set->value == range->last && set->version == range->version;
}

/* A recovery can put a row at the very value and version that this daemon left in the lost time,
 * so the row alone does not show it. Asked once the rows are locked. */
static bool has_missed_a_drop(store *store, const store_state *known, const store_state *state) {
    if (state->recoveries != known->recoveries)
        return true;

    const char *const notice[] = {EVERY_COUNTER};
    json_auto_t *revisions = definitions_revisions(store, KIND_RAISED, notice, 1);
    return get_number(revisions, EVERY_COUNTER, 0) > known->revision;
}

void return_unused_run(job *job, store *store) {
    return_unused *work = (return_unused *)job;
    row_set **sets = rows_new_sets(store, work->count);
    for (size_t i = 0; i < work->count; i++) {
        sets[i]->spec = rows_spec_named(work->unused_ranges[i].row);
        sets[i]->spec.kind = work->kind;
    }

    /* A row that someone else holds is about to move, so there is no point in waiting for it. */
    store_state state;
    db_begin(&store->db);
    state_question asked = meta_ask_state(store);
    rows_read(store, sets, work->count, ROWS_SKIP);
    meta_take_state(store, &asked, &state);

    /* After a restore a row may look untouched only because what followed has been lost. */
    fault ignored;
    bool trusted = policy_check_store(&gate_policies[REASON_RETURN], &state, &ignored);
    if (has_missed_a_drop(store, &work->known, &state))
        trusted = false;

    high_water_entry *marks = store_allocate(store, work->count * sizeof *marks);
    size_t count = 0;
    for (size_t i = 0; i < work->count; i++) {
        const unused_range *range = &work->unused_ranges[i];
        row_set *set = sets[i];
        set->moving = trusted && is_untouched(store, set, range);
        set->target = range->back_to;
        if (set->moving)
            marks[count++] = (high_water_entry){set->id, {.value = set->target}};
    }

    /* Before the commit: a high-water mark above the row would read as a rewind. */
    if (store_ok(store))
        high_water_lower(store->high_water, &store->db, store->fence, marks, count);

    write_counters(store, sets, work->count);
    bool committed = db_commit(&store->db);
    work->returned = committed ? count : 0;
}
