/* A batch in two round trips. The first locks its rows and reads all that bears on them; the second
 * writes what was planned, and commits. Only then is anything remembered, or used. */
#include "common/base/planted.h"
#include "daemon/store/gate/writes/writes.h"
#include "daemon/store/records/closings.h"
#include "daemon/store/recovery/freeze.h"
#include "daemon/store/recovery/rewinds.h"
#include "daemon/store/reserve/ancestors.h"
#include "daemon/store/reserve/batch_names.h"
#include "daemon/store/reserve/latest.h"
#include "daemon/store/reserve/plan.h"

#include <glib.h>

/* What the first trip found. */
typedef struct {
    row_batch rows;
    ledger_index keys;
    batch_names names;
    GHashTable *changed; /* "kind/key" of definitions newer than the batch */
    bool all_stale;
    bool may_create;
    ancestor_reading parents;
    int64_t created; /* counters that the plan makes */
} reading;

static creation_locks ask_to_create(store *store, const batch_part *part) {
    bool any = false;
    for (size_t i = 0; i < part->count; i++)
        any |= !part->items[i].exists || batch_names_need_check(&part->items[i]);

    if (!any)
        return (creation_locks){0};

    bool counted = part->items->rows.spec.kind != KIND_LAYOUT;
    return meta_ask_to_create(store, counted);
}

static void note_changes(const batch *batch, reading *found) {
    size_t index;
    const json_t *change;
    json_array_foreach (batch->change_list.changes, index, change) {
        const char *kind = get_text(change, "kind", "");
        const char *key = get_text(change, "key", "");
        g_hash_table_add(found->changed, g_strconcat(kind, "/", key, NULL));
        found->all_stale |= text_equal(kind, kind_names[KIND_SCOPE]);
    }

    bool taken_over = g_hash_table_contains(found->changed, "taken/leaf") ||
                      g_hash_table_contains(found->changed, "taken/tinyid");
    found->all_stale |= batch->change_list.whole || taken_over;
}

/* The definitions are read after the rows are locked. A change that bears on a row locks it too, so
 * it has either committed, and is seen, or has yet to read the row. */
static void read_part(batch *batch, store *store, batch_part *part, reading *found) {
    found->rows = (row_batch){.sets = part->sets, .count = part->count, .locking = ROWS_SKIP};
    if (batch->job.pool == POOL_WAIT)
        found->rows.locking = ROWS_WAIT;
    rows_prepare(store, &found->rows);
    rows_ask_unlocked(store, &found->rows);

    db_begin(&store->db);
    creation_locks locks = ask_to_create(store, part);
    rows_ask(store, &found->rows);
    change_list_question changes = change_list_ask(store, &batch->known);
    const db_rows *keys = ledger_ask(store, part->entries, part->entry_count);
    const db_rows *latest = latest_ask(store, part);
    found->parents = ancestors_begin(store, part);
    ancestors_ask(store, part, &found->parents);
    db_send(&store->db);

    rows_take(store, &found->rows);
    change_list_take(store, &changes, &batch->change_list);
    ledger_take(store, keys, &found->keys);
    latest_take(store, part, latest);
    closings_find_pruned(store, part->sets, part->count);
    note_changes(batch, found);
    found->may_create = meta_may_create(locks);
}

static bool has_changed(const reading *found, definition_kind kind, const char *key) {
    SCOPED_BUFFER change = {0};
    buffer_printf(&change, "%s/%s", kind_names[kind], key);
    return g_hash_table_contains(found->changed, change.data);
}

/* A definition of TYPE may also take over the names TYPE#... */
static bool is_stale(const reading *found, const reservation *item) {
    if (found->all_stale)
        return true;
    if (g_hash_table_size(found->changed) == 0)
        return false;

    const char *type = item->type.key;
    char scope[NAME_SIZE];
    counter_scope_name(type, counter_scope_in(rows_key(&item->rows)), scope);
    if (has_changed(found, KIND_CLOSED, type) || has_changed(found, KIND_CLOSED, scope))
        return true;
    if (has_changed(found, KIND_MISSING, type) || has_changed(found, KIND_MISSING, scope))
        return true;
    if (has_changed(found, KIND_RETIRED, type) || has_changed(found, KIND_SERIES, scope))
        return true;

    counter_parts parts;
    counter_split(KIND_SERIAL, type, &parts);
    definition_kind kind = item->rows.spec.kind;
    return has_changed(found, kind, type) || has_changed(found, kind, parts.name.type);
}

/* Whether a row, or the right to create one, is someone else's for now. */
static bool lacks_lock(const reading *found, const reservation *item, size_t place) {
    if (PLANTED(skipped_row_counts_as_read))
        return false;
    if (item->rows.skipped)
        return true;

    bool needs_creation = item->rows.found == 0 || !batch_names_are_settled(&found->names, place);
    return needs_creation && !found->may_create;
}

/* For a counter that lacks a lock. A row that was skipped was not read, and may be there. */
static bool seems_to_exist(const reservation *item) {
    if (item->rows.found > 0)
        return true;
    if (!item->rows.skipped)
        return false;

    return item->exists || item->rows.doubtful;
}

/* The gate's checks. */
static bool check_policy(const store_state *state, const row_set *set, fault *why) {
    const gate_policy *policy = &gate_policies[REASON_RESERVE];
    if (!policy_check_counter(policy, state, set, why))
        return false;

    return policy_check_store(policy, state, why);
}

static bool check_not_frozen(const store_state *state, reservation *item) {
    fault why;
    if (freeze_allows(state, &why))
        return true;

    item->is_frozen = true;
    item->outcome = RESERVE_BLOCKED;
    if (!freeze_is_passing(state))
        reservation_refuse(item, &why);
    return false;
}

/* False if the outcome is settled before any numbers are looked at. */
static bool admit(const batch *batch, store *store, const reading *found, batch_part *part,
                  size_t place) {
    const store_state *state = &batch->change_list.state;
    reservation *item = &part->items[place];
    row_set *set = &item->rows;

    if (!check_not_frozen(state, item))
        return false;

    if (is_stale(found, item)) {
        item->outcome = RESERVE_STALE;
        return false;
    }

    /* The engine learns of an import from the change list. */
    if (state->importing || found->parents.of[place].held) {
        item->outcome = RESERVE_BLOCKED;
        return false;
    }

    if (lacks_lock(found, item, place)) {
        item->exists = seems_to_exist(item);
        item->outcome = RESERVE_BLOCKED;
        return false;
    }

    bool confirmed = batch_names_confirm(&found->names, part, place);
    if (!confirmed)
        return false;

    /* A row that is garbled is refused for that, when it is planned. */
    if (!set->garbled) {
        rewinds_flag(store, set);

        fault why;
        if (!check_policy(state, set, &why)) {
            reservation_refuse(item, &why);
            return false;
        }
    }

    item->exists = set->found > 0;

    /* An optimistic batch tells its rows apart by their bytes, which is far quicker. */
    if (set->stored && !text_equal(set->stored, set->spec.row))
        item->must_be_read = true;

    return true;
}

static bool may_create(const batch *batch, const reading *found, const reservation *item,
                       fault *why) {
    const counter_spec *spec = &item->rows.spec;
    if (item->existing_only && !spec->defined)
        return fail(why, PKSEED_NOT_FOUND,
                    "'%.200s' is not among the counters that were taken over: define it first",
                    spec->row);

    int64_t created = batch->change_list.state.created + found->created;
    return policy_check_creation(batch->creation, spec, created, why);
}

static void plan_part(const batch *batch, store *store, batch_part *part, reading *found) {
    for (size_t i = 0; i < part->count; i++) {
        reservation *item = &part->items[i];
        bool admitted = admit(batch, store, found, part, i);
        if (!admitted)
            continue;

        fault why;
        bool counted = item->rows.found == 0 && item->rows.spec.kind != KIND_LAYOUT;
        const fault *barred = found->parents.of[i].barred;
        if (!barred && counted && !may_create(batch, found, item, &why))
            barred = &why;
        plan_margin(item, &batch->change_list.state);
        plan_reservation(item, &store->facts, barred, &found->keys);
        if (counted && item->rows.moving)
            found->created++;
    }

    batch_keep_new_entries(part);
}

static void write_part(store *store, const batch_part *part, reading *found) {
    write_counters(store, part->sets, part->count);
    meta_count_created(store, found->created);
    if (found->may_create)
        batch_names_record(store, &found->names, part);
    latest_write(store, part);
    ancestors_record(store, part, &found->parents);

    if (PLANTED(ledger_is_written_after_the_commit))
        db_commit(&store->db);
    if (!PLANTED(keys_are_not_recorded))
        write_entries(store, part->entries, part->entry_count);
    store_commit(store);
}

/* How one try at some of a batch's counters has ended. */
typedef enum {
    TRY_FINISHED,    /* committed, or failed in a way that is no one counter's: it may be either */
    TRY_BLOCKED,     /* a lock was held too long */
    TRY_TROUBLED,    /* perhaps by one counter alone; certainly not committed */
    TRY_TURNED_BACK, /* see batch_names_turn_back */
} try_result;

static try_result judge_try(const batch *batch, db_status status, bool planned) {
    switch (status) {
    case DB_OK:
        if (!planned) /* its rows could not be told apart */
            return TRY_TROUBLED;
        return TRY_FINISHED;
    case DB_BUSY:
        if (planned || batch->job.pool == POOL_WAIT)
            return TRY_BLOCKED;
        return TRY_FINISHED;
    case DB_UNFIT:
    case DB_RACE:
        return TRY_TROUBLED;
    default:
        return TRY_FINISHED;
    }
}

static try_result try_part(batch *batch, store *store, batch_part *part) {
    reading found = {.changed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    read_part(batch, store, part, &found);

    bool planned = store_ok(store) && !found.rows.is_ambiguous;
    if (planned) {
        found.names = batch_names_resolve(store, part, found.may_create);
        ancestors_take(store, part, &found.parents);
        plan_part(batch, store, part, &found);
        write_part(store, part, &found);
    }

    ledger_index_free(&found.keys);
    g_hash_table_unref(found.changed);

    if (!planned && store_ok(store) && batch_names_turn_back(store, part))
        return TRY_TURNED_BACK;

    return judge_try(batch, store->db.status, planned);
}

/* On the next try each is looked at before it is touched, so only the one that is held stays
 * behind. */
static void block_all(store *store, const batch_part *part) {
    for (size_t i = 0; i < part->count; i++)
        part->items[i].outcome = RESERVE_BLOCKED;

    db_rollback(&store->db);
}

/* For a lone counter that is the cause of its own trouble. */
static void give_up(store *store, reservation *item) {
    if (store->db.status == DB_UNFIT) {
        fault why;
        store_explain_unfit(store->db.error, &why);
        reservation_refuse(item, &why);
    } else {
        item->outcome = RESERVE_BLOCKED;
    }

    db_rollback(&store->db);
}

/* Trouble with one counter must not fail its neighbours, so a batch that meets it is halved. */
// NOLINTNEXTLINE(misc-no-recursion): each call has half as many, or new facts
static void reserve_part(batch *batch, store *store, reservation *items, size_t count,
                         bool facts_are_old) {
    batch_part part = batch_part_of(store, items, count);
    try_result result = try_part(batch, store, &part);
    if (result == TRY_FINISHED) {
        batch_remember(store, &part); /* which fails them all, unless the commit is certain */
        return;
    }
    if (result == TRY_TURNED_BACK) {
        db_rollback(&store->db);
        return;
    }
    if (result == TRY_BLOCKED) {
        block_all(store, &part);
        return;
    }

    batch_fail_all(&part);

    if (count > 1) {
        size_t half = count / 2;
        db_rollback(&store->db);
        reserve_part(batch, store, items, half, facts_are_old);
        reserve_part(batch, store, items + half, count - half, facts_are_old);
    } else if (store->db.status == DB_UNFIT && facts_are_old) {
        db_rollback(&store->db);
        store_describe(store); /* the table may have been widened */
        reserve_part(batch, store, items, 1, false);
    } else {
        give_up(store, items);
    }
}

void batch_run(job *job, store *store) {
    batch *batch = (void *)job;
    if (batch->optimistic) {
        bool settled = batch_run_optimistic(batch, store);
        if (settled)
            return;
    }

    batch->was_outdated = batch->optimistic;
    reserve_part(batch, store, batch->items, batch->count, true);

    for (size_t i = 0; i < batch->count; i++) {
        if (batch->items[i].outcome == RESERVE_BLOCKED)
            job->races++;
    }
}
