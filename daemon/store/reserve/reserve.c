/* A batch in two round trips. The first locks its rows and reads all that bears on them; the second
 * writes what was planned, and commits. Only then is anything remembered, or used. */
#include "daemon/store/gate/writes/writes.h"
#include "daemon/store/planted.h"
#include "daemon/store/records/closings.h"
#include "daemon/store/recovery/freeze.h"
#include "daemon/store/recovery/rewinds.h"
#include "daemon/store/reserve/ancestors.h"
#include "daemon/store/reserve/batch_names.h"
#include "daemon/store/reserve/latest.h"
#include "daemon/store/reserve/plan.h"

#include <stdlib.h>
#include <string.h>

/* What the first trip found. */
typedef struct {
    row_batch rows;
    ledger_index keys;
    batch_names names;
    json_t *changed; /* "kind/key" of definitions newer than the batch */
    bool all_stale, may_create;
    ancestor_reading parents;
    int64_t created;
} reading;

batch_part batch_part_of(store *store, reservation *items, size_t count) {
    size_t exact_requests = 0;
    for (size_t i = 0; i < count; i++)
        exact_requests += items[i].exact_request_count;
    batch_part part = {items, count, store_allocate(store, count * sizeof(row_set *)),
                       store_allocate(store, 2 * exact_requests * sizeof(ledger_entry *)), 0};

    for (size_t i = 0; i < count; i++) {
        const char *counter = NULL;
        part.sets[i] = &items[i].rows;
        items[i].rows.target = 0;

        for (size_t j = 0; j < items[i].exact_request_count; j++) {
            ledger_entry *entry = &items[i].exact_requests[j]->entry;
            if (!entry->key)
                continue;
            entry->counter = counter =
                counter ? counter : store_kept_key(store, items[i].rows.spec.row);
            part.entry_count +=
                exact_request_wanted(items[i].exact_requests[j], part.entries + part.entry_count);
        }
    }
    return part;
}

void batch_keep_new_entries(batch_part *part) {
    part->entry_count = 0;
    for (const reservation *item = part->items; item < part->items + part->count; item++)
        for (size_t i = 0; item->outcome == RESERVED && i < item->exact_request_count; i++) {
            exact_request *exact_request = item->exact_requests[i];
            if (exact_request->entry.key && !exact_request->replayed && !exact_request->refusal)
                part->entries[part->entry_count++] = &exact_request->entry;
        }
}

static void fail_all(batch_part *part) {
    for (size_t i = 0; i < part->count; i++)
        if (!PLANTED(failed_commit_is_used) || part->items[i].outcome != RESERVED)
            part->items[i].outcome = RESERVE_FAILED;
}

/* A key that is replayed hands out numbers too, which this daemon may not have reserved itself.
 * They are usually of the row that was just read. */
static void remember_replays(store *store, batch_part *part) {
    SCOPED_BUFFER elsewhere = {0};
    for (reservation *item = part->items; item < part->items + part->count; item++) {
        if (item->outcome != RESERVED)
            continue;

        item->rows.moving |= item->one_row && item->last > item->rows.remembered;
        item->exists |= item->rows.moving;
        for (size_t i = 0; i < item->exact_request_count; i++) {
            const exact_request *exact_request = item->exact_requests[i];
            if (exact_request->replayed && !exact_request->refusal &&
                !(item->one_row &&
                  text_equal(exact_request->replayed_from.row, exact_request->entry.counter)))
                buffer_add(&elsewhere, (const char *)&exact_request->replayed_from,
                           sizeof(row_sighting));
        }
    }

    if (elsewhere.length && store_ok(store))
        rows_remember_seen(store, KIND_SERIAL, (row_sighting *)(void *)elsewhere.data,
                           elsewhere.length / sizeof(row_sighting));
}

void batch_remember(store *store, batch_part *part) {
    remember_replays(store, part);
    if (store_ok(store))
        rows_remember(store, part->sets, PLANTED(batch_remembers_one_counter) ? 1 : part->count);
    if (!store_ok(store))
        fail_all(part);
}

static creation_locks ask_to_create(store *store, const batch_part *part) {
    bool any = false;
    for (const reservation *item = part->items; item < part->items + part->count; item++)
        any |= !item->exists || item->unrecorded;
    if (!any)
        return (creation_locks){0};

    return meta_ask_to_create(store, part->items->rows.spec.kind != KIND_LAYOUT);
}

static void note_changes(const batch *batch, reading *found) {
    size_t index;
    const json_t *change;
    json_array_foreach (batch->change_list.changes, index, change) {
        SCOPED_BUFFER name = {0};
        buffer_printf(&name, "%s/%s", get_text(change, "kind", ""), get_text(change, "key", ""));
        json_object_set_new(found->changed, name.data, json_true());
    }
    found->all_stale = batch->change_list.whole || json_object_get(found->changed, "taken/leaf") ||
                       json_object_get(found->changed, "taken/tinyid");
}

/* The definitions are read after the rows are locked. A change that bears on a row locks it too, so
 * it has either committed, and is seen, or has yet to read the row. */
static void read_part(batch *batch, store *store, batch_part *part, reading *found) {
    found->rows =
        (row_batch){part->sets, part->count, batch->job.pool == POOL_WAIT ? ROWS_WAIT : ROWS_SKIP,
                    .is_ambiguous = false};
    rows_prepare(store, &found->rows);
    rows_ask_unlocked(store, &found->rows);

    db_begin(&store->db);
    creation_locks locks = ask_to_create(store, part);
    rows_ask(store, &found->rows);
    change_list_question changes = change_list_ask(store, batch->known.revision);
    const db_rows *keys = ledger_ask(store, part->entries, part->entry_count);
    const db_rows *latest = latest_ask(store, part);
    found->parents = ancestors_begin(store, part);
    ancestors_ask(store, part, &found->parents);
    db_send(&store->db);

    rows_take(store, &found->rows);
    change_list_take(store, changes, &batch->change_list);
    ledger_take(store, keys, &found->keys);
    latest_take(store, part, latest);
    closings_find_pruned(store, part->sets, part->count);
    note_changes(batch, found);
    found->may_create = meta_may_create(locks);
}

static bool has_changed(const reading *found, definition_kind kind, const char *key) {
    SCOPED_BUFFER change = {0};
    buffer_printf(&change, "%s/%s", kind_names[kind], key);
    return json_object_get(found->changed, change.data);
}

/* A definition of TYPE may also take over the names TYPE#... */
static bool is_stale(const reading *found, const reservation *item) {
    if (found->all_stale || json_object_size(found->changed) == 0)
        return found->all_stale;

    const char *type = item->type.key;
    char scope[NAME_SIZE];
    counter_scope_name(type, counter_scope_in(rows_key(&item->rows)), scope);
    if (has_changed(found, KIND_CLOSED, type) || has_changed(found, KIND_CLOSED, scope))
        return true;
    if (has_changed(found, KIND_RETIRED, type))
        return true;

    counter_parts parts;
    counter_split(KIND_SERIAL, type, &parts);
    definition_kind kind = item->rows.spec.kind;
    return has_changed(found, kind, type) || has_changed(found, kind, parts.name.type);
}

/* Whether it must be tried again, for a lock or for a moment. */
static bool must_wait(const batch *batch, const reading *found, reservation *item,
                      bool parent_held) {
    const store_state *state = &batch->change_list.state;
    if (state->importing || parent_held || freeze_is_young(state))
        return true; /* the feed tells the engine of an import */

    const row_set *set = &item->rows;
    bool needs_creation = set->found == 0 || batch_names_are_in_doubt(item);
    bool unlocked = set->skipped || (needs_creation && !found->may_create);
    if (!unlocked || PLANTED(skipped_row_counts_as_read))
        return false;

    item->exists = set->found > 0 || (set->skipped && (item->exists || set->doubtful));
    return true;
}

/* The gate's checks. A row that is garbled is refused for that, when it is planned. */
static bool pass_checks(const batch *batch, store *store, reservation *item, fault *why) {
    const gate_policy *policy = &gate_policies[REASON_RESERVE];
    row_set *set = &item->rows;
    if (set->garbled)
        return true;

    rewinds_flag(store, set);
    if (!policy_check_counter(policy, &batch->change_list.state, set, why))
        return false;

    return policy_check_store(policy, &batch->change_list.state, why);
}

/* False if the outcome is settled before any numbers are looked at. */
static bool admit(const batch *batch, store *store, const reading *found, batch_part *part,
                  size_t place) {
    reservation *item = &part->items[place];
    if (is_stale(found, item)) {
        item->outcome = RESERVE_STALE;
        return false;
    }
    if (must_wait(batch, found, item, found->parents.of[place].held)) {
        item->outcome = RESERVE_BLOCKED;
        return false;
    }
    if (!batch_names_confirm(&found->names, part, place))
        return false;

    fault why;
    if (!pass_checks(batch, store, item, &why)) {
        reservation_refuse(item, &why);
        return false;
    }

    /* A guess knows its rows by their keys, which another writer's spelling does not have. */
    const row_set *set = &item->rows;
    item->exists = set->found > 0;
    if (set->stored && !text_equal(store_kept_key(store, set->stored), rows_key(set)))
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
        if (!admit(batch, store, found, part, i))
            continue;

        fault why;
        bool counted = item->rows.found == 0 && item->rows.spec.kind != KIND_LAYOUT;
        const fault *barred = found->parents.of[i].barred;
        if (!barred && counted && !may_create(batch, found, item, &why))
            barred = &why;
        plan_margin(item, &batch->change_list.state);
        plan_reservation(item, &store->facts, barred, &found->keys);
        found->created += counted && item->rows.moving;
    }
    batch_keep_new_entries(part);
}

static void write_part(store *store, const batch_part *part, reading *found) {
    write_counters(store, part->sets, part->count);
    meta_count_created(store, found->created);
    batch_names_record(store, &found->names, part);
    latest_write(store, part);
    ancestors_record(store, part, &found->parents);

    if (PLANTED(ledger_is_written_after_the_commit))
        db_commit(&store->db);
    if (!PLANTED(keys_are_not_recorded))
        write_entries(store, part->entries, part->entry_count);
    db_commit(&store->db);
}

/* A failure that may be one counter's own: a name that does not fit, or a lost race. The
 * transaction has certainly not been committed. */
static bool is_local_failure(const db *db) {
    return db->status == DB_UNFIT || db->status == DB_RACE;
}

/* On the next try each is looked at before it is touched, so only the one that is held stays
 * behind. */
static void block_all(store *store, const batch_part *part) {
    for (size_t i = 0; i < part->count; i++)
        part->items[i].outcome = RESERVE_BLOCKED;
    db_rollback(&store->db);
}

/* Settles a lone counter's failure. False if it is worth trying again. */
static bool settle_failure(store *store, reservation *item, bool facts_are_old) {
    fault why;
    bool unfit = store->db.status == DB_UNFIT;
    store_explain_unfit(store->db.error, &why);
    db_rollback(&store->db);

    if (unfit && facts_are_old) {
        store_describe(store); /* the table may have been widened */
        return false;
    }
    if (unfit)
        reservation_refuse(item, &why);
    else
        item->outcome = RESERVE_BLOCKED;
    return true;
}

/* Trouble with one counter must not fail its neighbours, so a batch that meets it is halved. */
// NOLINTNEXTLINE(misc-no-recursion): each call has half as many, or new facts
static void reserve_part(batch *batch, store *store, reservation *items, size_t count,
                         bool facts_are_old) {
    batch_part part = batch_part_of(store, items, count);
    reading found = {.changed = json_object()};
    read_part(batch, store, &part, &found);

    bool planned = store_ok(store) && !found.rows.is_ambiguous;
    if (planned) {
        found.names = batch_names_resolve(store, &part, found.may_create);
        ancestors_take(store, &part, &found.parents);
        plan_part(batch, store, &part, &found);
        write_part(store, &part, &found);
    }
    ledger_index_free(&found.keys);
    json_decref(found.changed);

    if (store->db.status == DB_BUSY && (planned || batch->job.pool == POOL_WAIT)) {
        block_all(store, &part);
        return;
    }

    bool local = is_local_failure(&store->db);
    if (!local && (planned || !store_ok(store))) {
        batch_remember(store, &part);
        return;
    }

    fail_all(&part);
    if (count > 1) {
        db_rollback(&store->db);
        reserve_part(batch, store, items, count / 2, facts_are_old);
        reserve_part(batch, store, items + count / 2, count - count / 2, facts_are_old);
    } else if (!settle_failure(store, items, facts_are_old)) {
        reserve_part(batch, store, items, 1, false);
    }
}

void batch_run(job *job, store *store) {
    batch *batch = (void *)job;
    if (batch->optimistic && batch_run_optimistic(batch, store))
        return;

    batch->was_outdated = batch->optimistic;
    reserve_part(batch, store, batch->items, batch->count, true);
    for (size_t i = 0; i < batch->count; i++)
        job->races += batch->items[i].outcome == RESERVE_BLOCKED;
}
