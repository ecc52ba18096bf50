/* A batch in one round trip, for exact orders on rows that this daemon has had before. It is
 * planned from what the rows are believed to hold, and sent whole, with a check between the lock
 * and the writes that fails unless the plan is right.
 *
 * Without keys, a plan is right for any value that leaves room, since only the distance is written.
 * The numbers are then shifted to the value that was locked. So daemons can share a row, and none
 * holds its lock across the network. */
#include <sys/param.h>

#include "daemon/store/gate/writes/writes.h"
#include "daemon/store/planted.h"
#include "daemon/store/reserve/ancestors.h"
#include "daemon/store/reserve/plan.h"

static void assume(reservation *item) {
    row_set *set = &item->rows;
    set->found = 1;
    set->stored = set->equivalents[0].stored = set->spec.row;
    set->value = set->equivalents[0].value = item->expected;
    set->reset =
        set->equivalents[0].mark.reset; /* a reset since then would have changed the revision */
    for (int i = 0; i < set->equivalent_count; i++)
        set->remembered = MAX(set->remembered, set->equivalents[i].mark.value);
}

/* The batch's rows, and the values for which their plans are right, as SQL. */
typedef struct {
    buffer names, equivalents, bounds;
} expectations;

/* False if there is anything unusual about the item. */
static bool add_expectation(const db *db, expectations *out, const reservation *item,
                            bool exactly) {
    const row_set *set = &item->rows;
    int64_t low = MAX(set->remembered, set->spec.floor - 1);
    int64_t high = set->ceiling - (item->last - item->expected);
    if (!set->moving || item->expected < low)
        return false;

    for (size_t i = 0; i < item->exact_request_count; i++) {
        if (item->exact_requests[i]->refusal)
            return false;
        exactly |= item->exact_requests[i]->entry.key && !PLANTED(keyed_guess_is_not_checked);
        exactly |= item->exact_requests[i]->registers;
    }
    if (PLANTED(guess_ignores_the_guard))
        low = 0;

    db_add_item(db, &out->names, set->spec.row);
    for (int i = 1; i < set->equivalent_count; i++)
        db_add_item(db, &out->equivalents, set->equivalents[i].row);
    db_add(db, &out->bounds, " WHEN %s THEN value BETWEEN %jd AND %jd", set->spec.row,
           exactly ? item->expected : low, exactly ? item->expected : high);
    return true;
}

/* Finding a row by its name is most of the server's work. If no other daemon has been at these
 * rows, and they all move alike, the write can be the check too, so that each is found only once.
 */
static bool can_write_unread(const batch *batch, const store *store) {
    const reservation *first = batch->items;
    for (const reservation *item = first; item < first + batch->count; item++)
        if (item->shared || item->last - item->expected != first->last - first->expected)
            return false;
    return store->facts.at_once && batch->count > 1;
}

static void require_all_found(const batch *batch, store *store, const char *count,
                              const expectations *expected_value) {
    SCOPED_BUFFER check = {0};
    db_add(&store->db, &check, "%-s = %jd AND ", count, (int64_t)batch->count);
    meta_add_unchanged(store, &check, &batch->known);
    if (expected_value->equivalents.length)
        db_add(&store->db, &check, " AND NOT EXISTS (SELECT 1 FROM pk_seed%-s WHERE type IN (%-s))",
               store->facts.by_name, expected_value->equivalents.data);
    db_require(&store->db, check.data);
}

/* Queues all that comes before the commit. Returns the rows as they were locked, if they are read.
 */
static const db_rows *queue_writes(const batch *batch, store *store, const batch_part *part,
                                   const expectations *expected_value, bool unread) {
    db *db = &store->db;
    SCOPED_BUFFER as_expected = {0};
    db_add(db, &as_expected, "type IN (%-s) AND version < %jd AND CASE type%-s END",
           expected_value->names.data, store->facts.version_max, expected_value->bounds.data);

    const db_rows *locked = NULL;
    db_begin(db);
    if (unread) {
        write_step_unread(store, as_expected.data, batch->items->last - batch->items->expected);
        require_all_found(batch, store, "ROW_COUNT()", expected_value);
    } else {
        locked = db_later(db, "SELECT type, value, version FROM pk_seed%-s WHERE %-s%-s",
                          store->facts.by_name, as_expected.data,
                          batch->job.pool == POOL_WAIT ? db->driver->lock_to_write
                                                       : db->driver->try_to_write);
        require_all_found(batch, store, "FOUND_ROWS()", expected_value);
        write_counters(store, part->sets, part->count);
    }

    ancestor_reading parents = ancestors_begin(store, part);
    ancestors_require(store, part, &parents);
    ancestors_record(store, part, &parents);
    if (!PLANTED(keys_are_not_recorded))
        write_entries(store, part->entries, part->entry_count);
    return locked;
}

/* False if the batch is not one to guess at. */
static bool send_optimistic(const batch *batch, store *store, const batch_part *part,
                            const db_rows **locked) {
    expectations expected_value = {0};
    bool unread = can_write_unread(batch, store), usual = true;
    for (size_t i = 0; usual && i < batch->count; i++)
        usual = add_expectation(&store->db, &expected_value, &batch->items[i], unread);
    if (usual) {
        *locked = queue_writes(batch, store, part, &expected_value, unread);
        db_commit(&store->db);
    }

    buffer_free(&expected_value.names);
    buffer_free(&expected_value.equivalents);
    buffer_free(&expected_value.bounds);
    return usual;
}

static void shift(reservation *item, int64_t value, int64_t version) {
    int64_t distance = PLANTED(guess_is_not_shifted) ? 0 : value - item->expected;
    for (size_t i = 0; i < item->exact_request_count; i++)
        item->exact_requests[i]->first += distance;

    item->below += distance;
    item->rows.target = item->last += distance;
    item->version = version + 1;
}

/* The commit has been made. Rows that cannot be told apart now leave a gap, and nothing worse. */
static void take_locked(batch *batch, store *store, const row_batch *rows, const db_rows *locked) {
    size_t matched = 0;
    for (size_t i = 0; i < locked->count; i++) {
        const equivalent *own = rows_find(store, rows, db_text(locked, i, 0));
        if (!own || own != own->set->equivalents)
            continue;
        shift((reservation *)own->set, db_number(locked, i, 1), db_number(locked, i, 2));
        matched++;
    }

    if (matched != batch->count)
        db_fail(&store->db, DB_FAILED, "the rows that were locked are not those that were named");
}

bool batch_run_optimistic(batch *batch, store *store) {
    db *db = &store->db;
    batch_part part = batch_part_of(store, batch->items, batch->count);
    row_batch rows = {part.sets, part.count, ROWS_SKIP, .is_ambiguous = false};
    rows_prepare(store, &rows);

    ledger_index keys = {0};
    for (size_t i = 0; i < batch->count; i++) {
        assume(&batch->items[i]);
        plan_reservation(&batch->items[i], &store->facts, NULL, &keys);
    }
    ledger_index_free(&keys);
    batch_keep_new_entries(&part);

    const db_rows *locked = NULL;
    bool committed =
        !rows.is_ambiguous && send_optimistic(batch, store, &part, &locked) && db_ok(db);
    if (committed && locked)
        take_locked(batch, store, &rows, locked);
    rows_release(&rows);

    /* Any failure but a lost connection came before the commit, and is for the other way to name.
     */
    if (db->status == DB_FAILED || db->dropped || committed) {
        batch_remember(store, &part);
        return true;
    }
    for (size_t i = 0; i < batch->count; i++)
        batch->items[i].outcome = RESERVE_FAILED;
    db_rollback(db);
    return false;
}
