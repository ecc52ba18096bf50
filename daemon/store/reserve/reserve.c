/* A batch in two round trips. The first locks its rows and reads all that bears on them; the second
 * writes what was planned, and commits. Only then is anything remembered, or used. */
#include "daemon/store/planted.h"
#include "daemon/store/records/closings.h"
#include "daemon/store/records/scopes.h"
#include "daemon/store/records/spellings.h"
#include "daemon/store/recovery/hold.h"
#include "daemon/store/recovery/rewinds.h"
#include "daemon/store/reserve/latest.h"
#include "daemon/store/reserve/lineage.h"
#include "daemon/store/reserve/plan.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* What the first trip found. */
typedef struct {
    row_batch rows;
    ledger_index keys;
    scope_book scopes;
    json_t *changed; /* "kind/key" of definitions newer than the batch */
    bool all_stale, may_create;
    spelling_question respelled; /* about the types of new counters */
    lineage_reading parents;
    int64_t created;
} reading;

batch_part batch_part_of(store *store, reservation *items, size_t count) {
    size_t orders = 0;
    for (size_t i = 0; i < count; i++)
        orders += items[i].order_count;
    batch_part part = {items, count, store_allocate(store, count * sizeof(row_set *)),
                       store_allocate(store, 2 * orders * sizeof(ledger_entry *)), 0};

    for (size_t i = 0; i < count; i++) {
        const char *counter = NULL;
        part.sets[i] = &items[i].rows;
        items[i].rows.target = 0;

        for (size_t j = 0; j < items[i].order_count; j++) {
            ledger_entry *entry = &items[i].orders[j]->entry;
            if (!entry->key)
                continue;
            entry->counter = counter =
                counter ? counter : store_kept_key(store, items[i].rows.spec.row);
            part.entry_count += order_wanted(items[i].orders[j], part.entries + part.entry_count);
        }
    }
    return part;
}

void batch_keep_new_entries(batch_part *part) {
    part->entry_count = 0;
    for (const reservation *item = part->items; item < part->items + part->count; item++)
        for (size_t i = 0; item->outcome == RESERVED && i < item->order_count; i++) {
            order *order = item->orders[i];
            if (order->entry.key && !order->replayed && !order->refusal)
                part->entries[part->entry_count++] = &order->entry;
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
        for (size_t i = 0; i < item->order_count; i++) {
            const order *order = item->orders[i];
            if (order->replayed && !order->refusal &&
                !(item->one_row && text_equal(order->replayed_from.row, order->entry.counter)))
                buffer_add(&elsewhere, (const char *)&order->replayed_from, sizeof(row_sighting));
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

static creation_locks ask_to_create(store *store, const batch_part *part, reading *found) {
    bool any = false;
    for (const reservation *item = part->items; item < part->items + part->count; item++) {
        any |= !item->exists;
        if (!item->exists && item->scoped)
            scopes_want(store, &found->scopes, item->rows.spec.row);
        if (!item->exists && !item->rows.spec.defined && item->rows.spec.kind != KIND_LAYOUT)
            spellings_want(store, &found->respelled, item->rows.spec.kind, item->type);
    }
    if (!any)
        return (creation_locks){0};

    creation_locks locks = meta_ask_to_create(store, part->items->rows.spec.kind != KIND_LAYOUT);
    spellings_ask(store, &found->respelled);
    scopes_ask(store, &found->scopes);
    return locks;
}

static void note_changes(const batch *batch, reading *found) {
    size_t index;
    const json_t *change;
    json_array_foreach (batch->feed.changes, index, change) {
        SCOPED_BUFFER name = {0};
        buffer_printf(&name, "%s/%s", get_text(change, "kind", ""), get_text(change, "key", ""));
        json_object_set_new(found->changed, name.data, json_true());
    }
    found->all_stale = batch->feed.whole ||
                       json_object_get(found->changed, "taken/leaf") ||
                       json_object_get(found->changed, "taken/tinyid");
}

/* The definitions are read after the rows are locked. A change that bears on a row locks it too, so
 * it has either committed, and is seen, or has yet to read the row. */
static void read_part(batch *batch, store *store, batch_part *part, reading *found) {
    found->rows =
        (row_batch){part->sets, part->count, batch->job.lane == LANE_WAIT ? ROWS_WAIT : ROWS_SKIP,
                    .tangled = false};
    rows_prepare(store, &found->rows);
    rows_ask_unlocked(store, &found->rows);

    db_begin(&store->db);
    creation_locks locks = ask_to_create(store, part, found);
    rows_ask(store, &found->rows);
    feed_question changes = feed_ask(store, batch->known.revision);
    const db_rows *keys = ledger_ask(store, part->entries, part->entry_count);
    const db_rows *latest = latest_ask(store, part);
    found->parents = lineage_begin(store, part);
    lineage_ask(store, part, &found->parents);
    db_send(&store->db);

    rows_take(store, &found->rows);
    feed_take(store, changes, &batch->feed);
    ledger_take(store, keys, &found->keys);
    latest_take(store, part, latest);
    closings_find_pruned(store, part->sets, part->count);
    note_changes(batch, found);
    found->may_create = meta_may_create(locks);
    found->rows.tangled |= part->count > 1 && spellings_taken_for(&found->respelled);
}

static bool has_changed(store *store, const reading *found, definition_kind kind,
                        const char *type) {
    char key[NAME_SIZE], name[COUNTER_ID_SIZE];
    store_key(store->facts.ignores_case, type, key);
    ledger_space(kind, key, name);
    return json_object_get(found->changed, name);
}

/* A definition of TYPE may also take over the names TYPE#... */
static bool is_stale(store *store, const reading *found, const reservation *item) {
    if (found->all_stale || json_object_size(found->changed) == 0)
        return found->all_stale;

    counter_parts parts;
    counter_split(KIND_SERIAL, item->type, &parts);
    char scope[NAME_SIZE];
    counter_scope_name(item->type, counter_scope_in(item->rows.spec.row), scope);
    return has_changed(store, found, KIND_CLOSED, item->type) ||
           has_changed(store, found, KIND_RETIRED, item->type) ||
           has_changed(store, found, KIND_CLOSED, scope) ||
           has_changed(store, found, item->rows.spec.kind, item->type) ||
           has_changed(store, found, item->rows.spec.kind, parts.name.type);
}

/* How the counter's scope was first spelled, if that is not how it is now. */
static const char *other_spelling(store *store, reading *found, const reservation *item) {
    const row_set *set = &item->rows;
    const char *first = !item->scoped ? NULL
                        : set->stored ? counter_scope_in(set->stored)
                                      : scopes_spelling(store, &found->scopes, set->spec.row);
    const char *now = counter_scope_in(set->spec.row);
    return first && strcasecmp(first, now) == 0 && strcmp(first, now) != 0 ? first : NULL;
}

/* The counter goes by the table's spelling, unless that would leave its definition behind. */
static void follow_spelling(const store *store, reservation *item) {
    const row_set *set = &item->rows;
    counter_parts asked, stored;
    counter_split(set->spec.kind, set->spec.row, &asked);
    bool readable =
        counter_split(set->spec.kind, set->stored, &stored) || set->spec.kind == KIND_SERIAL;

    if (set->spec.defined && readable &&
        !store_same_key(store->facts.ignores_case, asked.name.type, stored.name.type)) {
        fault why;
        fault_set(&why, PKSEED_CONFLICT,
                  "the row '%.200s' spells the defined type '%.200s' otherwise: correct its name "
                  "in pk_seed",
                  set->stored, asked.name.type);
        reservation_refuse(item, &why);
        return;
    }

    item->outcome = RESERVE_ALIAS;
    free(item->alias);
    item->alias = duplicate(set->stored);
}

/* False if the outcome is settled before any numbers are looked at. */
static bool is_open(const batch *batch, store *store, reading *found, reservation *item,
                    bool parent_held) {
    const char *spelling = other_spelling(store, found, item);
    const row_set *set = &item->rows;
    bool unlocked = set->skipped || (set->found == 0 && !found->may_create);
    fault why;

    if (is_stale(store, found, item)) {
        item->outcome = RESERVE_STALE;
    } else if (batch->feed.state.importing || parent_held || hold_is_young(&batch->feed.state)) {
        item->outcome = RESERVE_BLOCKED; /* the feed tells the engine of an import */
    } else if (unlocked && !PLANTED(skipped_row_counts_as_read)) {
        item->outcome = RESERVE_BLOCKED;
        item->exists = set->skipped && (item->exists || set->doubtful);
    } else if (set->stored &&
               !store_same_key(store->facts.ignores_case, set->spec.row, set->stored) &&
               !set->flagged) {
        follow_spelling(store, item);
    } else if (spelling) {
        item->outcome = RESERVE_RESPELLED;
        free(item->alias);
        item->alias = duplicate(spelling);
    } else if (!set->garbled &&
               (!rewinds_check(store, set, &why) || !hold_allows(&batch->feed.state, &why))) {
        reservation_refuse(item, &why);
    } else {
        item->exists = set->found > 0;
        return true;
    }
    return false;
}

static bool may_create(const batch *batch, const reading *found, const reservation *item,
                       fault *why) {
    const counter_spec *spec = &item->rows.spec;
    if (item->existing_only && !spec->defined)
        return fail(why, PKSEED_NOT_FOUND,
                    "'%.200s' is not among the counters that were taken over: define it first",
                    spec->row);

    const char *defined = spellings_taken_for(&found->respelled);
    return (spec->defined || !batch->creation.undefined_too || !defined ||
            spellings_refuse(item->type, defined, why)) &&
           creation_allowed(batch->creation, spec, batch->feed.state.created + found->created, why);
}

static void plan_part(const batch *batch, store *store, batch_part *part, reading *found) {
    for (size_t i = 0; i < part->count; i++) {
        reservation *item = &part->items[i];
        if (!is_open(batch, store, found, item, found->parents.of[i].held))
            continue;

        fault why;
        bool counted = item->rows.found == 0 && item->rows.spec.kind != KIND_LAYOUT;
        const fault *barred = found->parents.of[i].barred;
        if (!barred && counted && !may_create(batch, found, item, &why))
            barred = &why;
        plan_margin(item, &batch->feed.state);
        plan_reservation(item, &store->facts, barred, &found->keys);
        found->created += counted && item->rows.moving;
        if (counted && item->rows.moving && item->scoped)
            scopes_add(store, &found->scopes, item->rows.spec.row);
    }
    batch_keep_new_entries(part);
}

static void write_part(const batch *batch, store *store, const batch_part *part, reading *found) {
    rows_write(store, part->sets, part->count);
    meta_count_created(store, found->created);
    scopes_write(store, &found->scopes);
    latest_write(store, part);
    lineage_record(store, part, &found->parents);

    if (PLANTED(ledger_is_written_after_the_commit))
        db_commit(&store->db);
    if (!PLANTED(keys_are_not_recorded))
        ledger_record(store, part->entries, part->entry_count);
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
    reading found = {.scopes = scopes_open(store), .changed = json_object()};
    read_part(batch, store, &part, &found);

    bool planned = store_ok(store) && !found.rows.tangled;
    if (planned) {
        lineage_take(store, &part, &found.parents);
        plan_part(batch, store, &part, &found);
        write_part(batch, store, &part, &found);
    }
    ledger_index_free(&found.keys);
    scopes_close(&found.scopes);
    json_decref(found.changed);

    if (store->db.status == DB_BUSY && (planned || batch->job.lane == LANE_WAIT)) {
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
    if (batch->guessing && batch_guess(batch, store))
        return;

    batch->guessed_wrong = batch->guessing;
    reserve_part(batch, store, batch->items, batch->count, true);
    for (size_t i = 0; i < batch->count; i++)
        job->races += batch->items[i].outcome == RESERVE_BLOCKED;
}
