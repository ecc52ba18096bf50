/* A batch in one round trip, for exact orders on rows that this daemon has had before. It is
 * planned from what the rows are believed to hold, and sent whole, with a check between the lock
 * and the writes that fails unless the plan is right.
 *
 * Without keys, a plan is right for any value that leaves room, since only the distance is written.
 * The numbers are then shifted to the value that was locked. So daemons can share a row, and none
 * holds its lock across the network. */
#include "daemon/store/plan.h"
#include "daemon/store/planted.h"

static void assume(reservation *item) {
    row_set *set = &item->rows;
    set->found = 1;
    set->stored = set->twins[0].stored = set->spec.row;
    set->value = set->twins[0].value = item->guess;
    set->reset = set->twins[0].mark.reset; /* a reset since then would have changed the revision */
    for (int i = 0; i < set->twin_count; i++)
        set->remembered = MAX(set->remembered, set->twins[i].mark.value);
}

/* Adds the values for which the item's plan is right. False if there is anything unusual about it.
 */
static bool add_bounds(const db *db, buffer *out, const reservation *item) {
    const row_set *set = &item->rows;
    int64_t low = MAX(set->remembered, set->spec.floor - 1);
    int64_t high = set->ceiling - (item->last - item->guess);
    if (!set->moving || item->guess < low)
        return false;

    for (size_t i = 0; i < item->order_count; i++) {
        if (item->orders[i]->refusal)
            return false;
        if (item->orders[i]->entry.key && !PLANTED(keyed_guess_is_not_checked))
            low = high = item->guess;
    }

    db_add(db, out, " WHEN %s THEN value BETWEEN %jd AND %jd", set->spec.row,
           PLANTED(guess_ignores_the_guard) ? 0 : low, high);
    return true;
}

/* Queues the lock and the check. NULL if the batch is not one to guess at. */
static const db_rows *lock_and_check(const batch *batch, store *store) {
    db *db = &store->db;
    SCOPED_BUFFER names = {0};
    SCOPED_BUFFER twins = {0};
    SCOPED_BUFFER bounds = {0};
    for (const reservation *item = batch->items; item < batch->items + batch->count; item++) {
        db_add_item(db, &names, item->rows.spec.row);
        for (int i = 1; i < item->rows.twin_count; i++)
            db_add_item(db, &twins, item->rows.twins[i].row);
        if (!add_bounds(db, &bounds, item))
            return NULL;
    }

    db_begin(db);
    const db_rows *locked = db_later(
        db,
        "SELECT type, value, version FROM pk_seed%-s WHERE type IN (%-s)"
        " AND version < %jd AND CASE type%-s END%-s",
        store->facts.by_name, buffer_text(&names), store->facts.version_max, buffer_text(&bounds),
        batch->job.lane == LANE_WAIT ? db->driver->lock_to_write : db->driver->try_to_write);

    SCOPED_BUFFER check = {0};
    db_add(db, &check, "FOUND_ROWS() = %jd AND ", (int64_t)batch->count);
    meta_add_unchanged(store, &check, &batch->known);
    if (twins.length)
        db_add(db, &check, " AND NOT EXISTS (SELECT 1 FROM pk_seed%-s WHERE type IN (%-s))",
               store->facts.by_name, twins.data);
    db_require(db, check.data);
    return locked;
}

static void shift(reservation *item, int64_t value, int64_t version) {
    int64_t distance = PLANTED(guess_is_not_shifted) ? 0 : value - item->guess;
    for (size_t i = 0; i < item->order_count; i++)
        item->orders[i]->first += distance;

    item->below += distance;
    item->rows.target = item->last += distance;
    item->version = version + 1;
}

/* The commit has been made. Rows that cannot be told apart now leave a gap, and nothing worse. */
static void take_locked(batch *batch, store *store, const row_batch *rows, const db_rows *locked) {
    size_t matched = 0;
    for (size_t i = 0; i < locked->count; i++) {
        const twin *own = rows_find(store, rows, db_text(locked, i, 0));
        if (!own || own != own->set->twins)
            continue;
        shift((reservation *)own->set, db_number(locked, i, 1), db_number(locked, i, 2));
        matched++;
    }

    if (matched != batch->count)
        db_fail(&store->db, DB_FAILED, "the rows that were locked are not those that were named");
}

bool batch_guess(batch *batch, store *store) {
    db *db = &store->db;
    batch_part part = batch_part_of(store, batch->items, batch->count);
    row_batch rows = {part.sets, part.count, ROWS_SKIP, .tangled = false};
    rows_prepare(store, &rows);

    ledger_index keys = {0};
    for (size_t i = 0; i < batch->count; i++) {
        assume(&batch->items[i]);
        plan_reservation(&batch->items[i], &store->facts, NULL, &keys);
    }
    ledger_index_free(&keys);
    batch_keep_new_entries(&part);

    const db_rows *locked = rows.tangled ? NULL : lock_and_check(batch, store);
    if (locked) {
        if (!PLANTED(keys_are_not_recorded))
            ledger_record(store, batch->known.format, part.entries, part.entry_count);
        rows_write(store, part.sets, part.count);
        if (db_commit(db))
            take_locked(batch, store, &rows, locked);
    }
    rows_release(&rows);

    /* Any failure but a lost connection came before the commit, and is for the other way to name.
     */
    if (db->status == DB_FAILED || db->dropped || (locked && !db->in_transaction)) {
        batch_remember(store, &part);
        return true;
    }
    for (size_t i = 0; i < batch->count; i++)
        batch->items[i].outcome = RESERVE_FAILED;
    db_rollback(db);
    return false;
}
