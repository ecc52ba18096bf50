/* A batch in one round trip, for exact requests on rows that this daemon has had before. It is
 * planned from what the rows are believed to hold, and sent whole, with a check between the lock
 * and the writes that fails unless the plan is right.
 *
 * Without keys, a plan is right for any value that leaves room, since only the distance is written.
 * The numbers are then shifted to the value that was locked. So daemons can share a row, and none
 * holds its lock across the network. */
#include <sys/param.h>

#include "common/base/planted.h"
#include "daemon/store/gate/writes/writes.h"
#include "daemon/store/reserve/ancestors.h"
#include "daemon/store/reserve/plan.h"

/* Fills the rows in as if they had been read. */
static void assume_expected(reservation *item) {
    row_set *set = &item->rows;
    equivalent *own = &set->equivalents[0];
    own->stored = set->spec.row;
    own->value = item->expected;

    set->found = 1;
    set->stored = own->stored;
    set->value = own->value;
    set->reset = own->mark.reset; /* a reset since then would have changed the revision */

    for (int i = 0; i < set->equivalent_count; i++)
        set->remembered = MAX(set->remembered, set->equivalents[i].mark.value);
}

/* The batch's rows, and the values for which their plans are right, as SQL. */
typedef struct {
    buffer names;
    buffer equivalents;
    buffer bounds;
} expectations;

static int64_t distance_of(const reservation *item) {
    return item->last - item->expected;
}

static int64_t lowest_allowed(const row_set *set) {
    return MAX(set->remembered, set->spec.floor - 1);
}

static bool is_usual(const reservation *item) {
    if (!item->rows.moving || item->expected < lowest_allowed(&item->rows))
        return false;

    for (size_t i = 0; i < item->exact_request_count; i++) {
        if (item->exact_requests[i]->refusal)
            return false;
    }
    return true;
}

static bool all_are_usual(const batch *batch) {
    for (size_t i = 0; i < batch->count; i++) {
        if (!is_usual(&batch->items[i]))
            return false;
    }
    return true;
}

/* Numbers that are written down with the commit cannot be shifted after it. */
static bool records_numbers(const reservation *item) {
    for (size_t i = 0; i < item->exact_request_count; i++) {
        const exact_request *request = item->exact_requests[i];
        if (request->entry.key && !PLANTED(keyed_guess_is_not_checked))
            return true;
        if (request->registers || request->ceiling)
            return true;
    }
    return false;
}

static void add_expectation(const store *store, expectations *out, const reservation *item,
                            bool unread) {
    const row_set *set = &item->rows;
    int64_t low = lowest_allowed(set);
    int64_t high = set->ceiling - distance_of(item);
    if (PLANTED(guess_ignores_the_guard))
        low = 0;

    if (unread || records_numbers(item)) {
        low = item->expected;
        high = item->expected;
    }

    rows_add_name(store, &out->names, set->spec.kind, set->spec.row);
    for (int i = 1; i < set->equivalent_count; i++)
        rows_add_name(store, &out->equivalents, set->spec.kind, set->equivalents[i].row);

    db_add(&store->db, &out->bounds, " WHEN %s THEN value BETWEEN %jd AND %jd", set->spec.row, low,
           high);
}

/* Finding a row by its name is most of the server's work. If no other daemon has been at these
 * rows, and they all move alike, the write can be the check too, so that each is found only once.
 */
static bool can_write_unread(const batch *batch, const store *store) {
    for (size_t i = 0; i < batch->count; i++) {
        const reservation *item = &batch->items[i];
        if (item->shared || distance_of(item) != distance_of(batch->items))
            return false;
    }

    return store->facts.at_once && batch->count > 1;
}

/* What must hold once the rows are locked. */
static void add_rest_of_check(const batch *batch, store *store, buffer *check,
                              const expectations *expected) {
    meta_add_unchanged(store, check, &batch->known);
    if (expected->equivalents.length)
        db_add(&store->db, check, " AND NOT EXISTS (SELECT 1 FROM pk_seed%-s WHERE %-s IN (%-s))",
               store->facts.by_name, store_row_column(store), expected->equivalents.data);
}

/* Queues all that comes before the commit. Returns the rows as they were locked, if they are read.
 */
static const db_rows *queue_writes(const batch *batch, store *store, const batch_part *part,
                                   const expectations *expected, bool unread) {
    db *db = &store->db;
    SCOPED_BUFFER as_expected = {0};
    const char *name = store_row_column(store);
    db_add(db, &as_expected, "%-s IN (%-s) AND version < %jd AND CASE %-s%-s END", name,
           expected->names.data, store->facts.version_max, store->facts.exact_name,
           expected->bounds.data);

    SCOPED_BUFFER check = {0};
    add_rest_of_check(batch, store, &check, expected);

    const db_rows *locked = NULL;
    db_begin(db);
    if (unread) {
        write_step_unread(store, as_expected.data, distance_of(batch->items), batch->count,
                          check.data);
    } else {
        const char *lock = db->driver->try_to_write;
        if (batch->job.pool == POOL_WAIT)
            lock = db->driver->lock_to_write;

        SCOPED_BUFFER select = {0};
        db_add(db, &select, "SELECT type, value, version FROM pk_seed%-s WHERE %-s%-s",
               store->facts.by_name, as_expected.data, lock);
        locked = db_select_exactly(db, select.data, (int64_t)batch->count, check.data);
        write_counters(store, part->sets, part->count);
    }

    ancestor_reading parents = ancestors_begin(store, part);
    ancestors_require(store, part, &parents);
    ancestors_record(store, part, &parents);
    if (!PLANTED(keys_are_not_recorded))
        write_entries(store, part->entries, part->entry_count);

    return locked;
}

/* Returns the rows as they were locked, if they are read. */
static const db_rows *write_and_commit(const batch *batch, store *store, const batch_part *part) {
    bool unread = can_write_unread(batch, store);
    expectations expected = {0};
    for (size_t i = 0; i < batch->count; i++)
        add_expectation(store, &expected, &batch->items[i], unread);

    const db_rows *locked = queue_writes(batch, store, part, &expected, unread);
    store_commit(store);

    buffer_free(&expected.names);
    buffer_free(&expected.equivalents);
    buffer_free(&expected.bounds);
    return locked;
}

static void shift(reservation *item, int64_t value, int64_t version) {
    int64_t distance = value - item->expected;
    if (PLANTED(guess_is_not_shifted))
        distance = 0;
    for (size_t i = 0; i < item->exact_request_count; i++)
        item->exact_requests[i]->first += distance;

    item->below += distance;
    item->last += distance;
    item->rows.target = item->last;
    item->version = version + 1;
}

/* The commit has been made. Rows that cannot be told apart now leave a gap, and nothing worse. */
static void take_locked(batch *batch, store *store, const row_batch *rows, const db_rows *locked) {
    size_t matched = 0;
    for (size_t i = 0; i < locked->count; i++) {
        const equivalent *own = rows_find(store, rows, db_text(locked, i, 0));
        if (!own || own != own->set->equivalents)
            continue;

        reservation *item = (reservation *)own->set; /* its rows are its first member */
        shift(item, db_number(locked, i, 1), db_number(locked, i, 2));
        matched++;
    }

    if (matched != batch->count)
        db_fail(&store->db, DB_FAILED, "the rows that were locked are not those that were named");
}

static void plan_as_expected(const store *store, batch_part *part) {
    ledger_index keys = {0};
    for (size_t i = 0; i < part->count; i++) {
        assume_expected(&part->items[i]);
        plan_reservation(&part->items[i], &store->facts, NULL, &keys);
    }

    ledger_index_free(&keys);

    batch_keep_new_entries(part);
}

bool batch_run_optimistic(batch *batch, store *store) {
    db *db = &store->db;
    batch_part part = batch_part_of(store, batch->items, batch->count);
    row_batch rows = {.sets = part.sets, .count = part.count, .locking = ROWS_SKIP};
    rows_prepare(store, &rows);
    plan_as_expected(store, &part);

    bool committed = false;
    if (!rows.is_ambiguous && all_are_usual(batch)) {
        const db_rows *locked = write_and_commit(batch, store, &part);
        committed = db_ok(db);
        if (committed && locked)
            take_locked(batch, store, &rows, locked);
    }
    rows_release(&rows);

    bool may_have_committed = db->status == DB_FAILED || db->dropped;
    if (committed || may_have_committed) {
        batch_remember(store, &part);
        return true;
    }

    /* Any other failure came before the commit. Reading the rows will show what it was. */
    for (size_t i = 0; i < batch->count; i++)
        batch->items[i].outcome = RESERVE_FAILED;

    db_rollback(db);
    return false;
}
