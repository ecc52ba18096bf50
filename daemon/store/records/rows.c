/* Reading counters. */
#include "daemon/store/records/rows.h"

#include <string.h>
#include <sys/param.h>

const char *rows_table(definition_kind kind) {
    if (kind == KIND_LAYOUT)
        return "pk_mark";

    return "pk_seed";
}

const char *rows_hint(const store *store, definition_kind kind) {
    if (kind == KIND_LAYOUT)
        return store->db.driver->by_primary_key;

    return store->facts.by_name;
}

const char *rows_column(const store *store, definition_kind kind) {
    if (kind == KIND_LAYOUT)
        return "type";

    return store_row_column(store);
}

void rows_add_name(const store *store, buffer *names, definition_kind kind, const char *row) {
    db_add_item(&store->db, names, ROWS_TEXT(store, kind, row));
}

counter_spec rows_spec_named(const char *row) {
    return (counter_spec){.row = row, .floor = 1, .ceiling = INT64_MAX, .unresolved = true};
}

counter_spec rows_spec_of_id(const char *id) {
    const char *slash = strchr(id, '/');
    counter_spec spec = rows_spec_named(slash ? slash + 1 : id);
    if (text_starts(id, rows_table(KIND_LAYOUT)))
        spec.kind = KIND_LAYOUT;
    return spec;
}

row_set **rows_new_sets(store *store, size_t count) {
    row_set *all = store_allocate(store, count * sizeof *all);
    row_set **sets = store_allocate(store, count * sizeof(row_set *));
    for (size_t i = 0; i < count; i++)
        sets[i] = &all[i];

    return sets;
}

const char *rows_key(const row_set *set) {
    return strchr(set->id, '/') + 1;
}

int64_t rows_base(const row_set *set) {
    return MAX(set->value, set->spec.floor - 1);
}

int64_t rows_add_within(int64_t value, int64_t margin, int64_t ceiling) {
    return value + MAX(MIN(margin, ceiling - value), 0);
}

static void write_id(const store *store, definition_kind kind, const char *row,
                     char id[COUNTER_ID_SIZE]) {
    char *key = stpcpy(id, rows_table(kind));
    *key = '/';
    store_key(store->facts.ignores_case, row, key + 1);
}

static equivalent *find_id(const row_batch *batch, const char *id) {
    equivalent *found;
    HASH_FIND_STR(batch->by_id, id, found);
    return found;
}

equivalent *rows_find(const store *store, const row_batch *batch, const char *row) {
    char id[COUNTER_ID_SIZE];
    write_id(store, batch->sets[0]->spec.kind, row, id);
    return find_id(batch, id);
}

typedef struct {
    store *store;
    const char *rows[EQUIVALENTS_MAX + 1];
    int count;
} equivalent_names;

static void note_equivalent(void *context, const char *row) {
    equivalent_names *names = context;
    names->rows[names->count++] = store_keep(names->store, row);
}

static void index_equivalent(row_batch *batch, equivalent *added) {
    equivalent *first = find_id(batch, added->id);
    if (!first) {
        HASH_ADD_KEYPTR(hh, batch->by_id, added->id, strlen(added->id), added);
        return;
    }

    added->same = first->same;
    first->same = added;
    if (batch->locking != ROWS_PEEK)
        batch->is_ambiguous = true;
}

static void list_equivalents(store *store, row_batch *batch, row_set *set) {
    equivalent_names names; /* not zeroed, since it is large and this is done for every row */
    names.store = store;
    names.rows[0] = set->spec.row;
    names.count = 1;
    if (set->spec.kind == KIND_RULE)
        counter_equivalents(set->spec.row, set->spec.defined, note_equivalent, &names);

    /* Whatever an earlier read found is forgotten. */
    *set =
        (row_set){.spec = set->spec,
                  .doubtful = set->doubtful,
                  .needed = set->needed,
                  .target = set->target,
                  .equivalent_count = names.count,
                  .equivalents = store_allocate(store, (size_t)names.count * sizeof(equivalent))};
    for (int i = 0; i < names.count; i++) {
        char id[COUNTER_ID_SIZE];
        write_id(store, set->spec.kind, names.rows[i], id);
        set->equivalents[i] =
            (equivalent){.set = set, .row = names.rows[i], .id = store_keep(store, id)};
        index_equivalent(batch, &set->equivalents[i]);
    }

    set->id = set->equivalents[0].id;
    set->ceiling = set->spec.ceiling;
    if (set->spec.kind != KIND_LAYOUT)
        set->ceiling = MIN(set->ceiling, store->facts.value_max);
}

/* The marks are read first: read second, they could hold another worker's later reservation. */
void rows_prepare(store *store, row_batch *batch) {
    for (size_t i = 0; i < batch->count; i++)
        list_equivalents(store, batch, batch->sets[i]);

    size_t count = 0;
    high_water_entry *entries = store_allocate(store, HASH_COUNT(batch->by_id) * sizeof *entries);
    for (const equivalent *each = batch->by_id; each; each = each->hh.next)
        entries[count++].counter = each->id;

    high_water_read(store->high_water, &store->db, entries, count);

    const high_water_entry *entry = entries;
    for (equivalent *first = batch->by_id; first; first = first->hh.next) {
        for (equivalent *each = first; each; each = each->same)
            each->mark = entry->mark;
        entry++;
    }
}

/* An equivalent row that is skipped would go unnoticed, and it may be the highest. */
static bool is_probed(const row_set *set) {
    return set->doubtful || set->equivalent_count > 1;
}

void rows_ask_unlocked(store *store, row_batch *batch) {
    db *db = &store->db;
    definition_kind kind = batch->sets[0]->spec.kind;
    if (batch->locking != ROWS_SKIP || !db->driver->remote)
        return;

    SCOPED_BUFFER names = {0};
    for (const equivalent *each = batch->by_id; each; each = each->hh.next)
        if (is_probed(each->set))
            rows_add_name(store, &names, kind, each->row);

    if (!names.length)
        return;

    /* A row that someone has inserted and not yet committed would block our own insert. */
    if (db->driver->see_uncommitted)
        db_later(db, "%-s", db->driver->see_uncommitted);
    batch->seen = db_later(db, "SELECT type FROM %-s%-s WHERE %-s IN (%-s)", rows_table(kind),
                           rows_hint(store, kind), rows_column(store, kind), names.data);
}

void rows_ask(store *store, row_batch *batch) {
    db *db = &store->db;
    const counter_spec *first = &batch->sets[0]->spec;
    SCOPED_BUFFER names = {0};
    SCOPED_BUFFER ids = {0};
    for (const equivalent *each = batch->by_id; each; each = each->hh.next) {
        rows_add_name(store, &names, first->kind, each->row);
        db_add_item(db, &ids, each->id);
    }

    const char *locks[] = {[ROWS_PEEK] = "",
                           [ROWS_WAIT] = db->driver->lock_to_write,
                           [ROWS_SKIP] = db->driver->try_to_write};
    batch->found =
        db_later(db, "SELECT type, value, version, type = %s FROM %-s%-s WHERE %-s IN (%-s)%-s",
                 first->row, rows_table(first->kind), rows_hint(store, first->kind),
                 rows_column(store, first->kind), buffer_text(&names), locks[batch->locking]);

    batch->broadcasts =
        db_later(db,
                 "SELECT name, body FROM pk_definition WHERE kind = %s AND name IN (%-s)"
                 " UNION ALL SELECT id, NULL FROM pk_rewound WHERE id IN (%-s)",
                 kind_names[KIND_RESET], buffer_text(&ids), buffer_text(&ids));
}

static void fill(equivalent *row, const db_rows *found, size_t i) {
    row_set *set = row->set;
    row->stored = db_text(found, i, 0);
    if (!db_whole(found, i, 1, &row->value))
        set->garbled = db_text(found, i, 1);
    if (!db_whole(found, i, 2, &row->version))
        set->garbled = db_text(found, i, 2);
}

/* A lone counter owns whatever was found, however it is spelled. */
static void place_respelled(row_set *set, const db_rows *found, size_t i) {
    bool is_own_row = db_number(found, i, 3) != 0;
    int place = is_own_row ? 0 : 1;
    while (place < set->equivalent_count && set->equivalents[place].stored)
        place++;

    if (place < set->equivalent_count)
        fill(&set->equivalents[place], found, i);
}

static void take_found(store *store, row_batch *batch) {
    const db_rows *found = batch->found;
    bool any_respelled = false;

    for (size_t i = 0; i < found->count; i++) {
        equivalent *first = rows_find(store, batch, db_text(found, i, 0));
        if (!first)
            any_respelled = true;

        for (equivalent *each = first; each; each = each->same)
            fill(each, found, i);
    }

    if (!any_respelled)
        return;

    if (batch->count > 1) {
        batch->is_ambiguous = true;
        return;
    }

    for (size_t i = 0; i < found->count; i++) {
        if (!rows_find(store, batch, db_text(found, i, 0)))
            place_respelled(batch->sets[0], found, i);
    }
}

static void take_seen(store *store, row_batch *batch) {
    for (size_t i = 0; batch->seen && i < batch->seen->count; i++) {
        equivalent *named = rows_find(store, batch, db_text(batch->seen, i, 0));
        if (named)
            named->seen = true;
        else if (batch->count > 1)
            batch->is_ambiguous = true;
    }
}

static void take_broadcasts(row_batch *batch) {
    const db_rows *broadcasts = batch->broadcasts;
    for (size_t i = 0; i < broadcasts->count; i++) {
        equivalent *first = find_id(batch, db_text(broadcasts, i, 0));
        for (equivalent *each = first; each; each = each->same) {
            if (!db_text(broadcasts, i, 1)) /* it comes from pk_rewound */
                each->set->flagged = true;
            each->set->reset = MAX(each->set->reset, db_number(broadcasts, i, 1));
        }
    }
}

static void sum_up(const store *store, const row_batch *batch, row_set *set) {
    for (int i = 0; i < set->equivalent_count; i++) {
        const equivalent *each = &set->equivalents[i];
        if (each->stored)
            set->found++;
        else if (each->seen)
            set->skipped = true;

        set->value = MAX(set->value, each->value);
        set->last_version = MAX(set->last_version, each->version);
        if (each->mark.reset >= set->reset)
            set->remembered = MAX(set->remembered, each->mark.value);
    }

    set->stored = set->equivalents[0].stored;
    set->version = set->equivalents[0].version;

    /* Unless it was probed, a row that was not read is taken to be held, and not missing. */
    bool can_skip = batch->locking == ROWS_SKIP && store->db.driver->remote;
    if (can_skip && !is_probed(set) && !set->stored)
        set->skipped = true;

    /* A lone counter owns whatever was seen, however it is spelled. */
    if (batch->count == 1 && batch->seen && batch->seen->count > (size_t)set->found)
        set->skipped = true;
}

static bool is_cramped(const table_facts *facts, const row_set *set) {
    if (set->spec.kind == KIND_LAYOUT)
        return false;
    if (set->value > facts->value_max / 2)
        return true;

    fault ignored;
    return !rows_fit(facts, set, set->target, &ignored);
}

/* Close to a limit of a narrow table, it is worth asking whether it has been widened. */
static void follow_widening(store *store, const row_batch *batch) {
    if (!store->facts.narrow)
        return;

    bool cramped = false;
    for (size_t i = 0; i < batch->count; i++)
        cramped |= is_cramped(&store->facts, batch->sets[i]);

    if (!cramped)
        return;

    store_describe(store);
    for (size_t i = 0; i < batch->count; i++)
        batch->sets[i]->ceiling = MIN(batch->sets[i]->spec.ceiling, store->facts.value_max);
}

void rows_release(row_batch *batch) {
    HASH_CLEAR(hh, batch->by_id);
}

void rows_take(store *store, row_batch *batch) {
    take_found(store, batch);
    take_seen(store, batch);
    take_broadcasts(batch);
    rows_release(batch);

    for (size_t i = 0; i < batch->count; i++)
        sum_up(store, batch, batch->sets[i]);

    follow_widening(store, batch);
}

// NOLINTNEXTLINE(misc-no-recursion): each call has half as many
void rows_read(store *store, row_set **sets, size_t count, row_locking locking) {
    row_batch batch = {sets, count, locking, .is_ambiguous = count > ROWS_AT_ONCE};
    if (count > 0 && !batch.is_ambiguous) {
        rows_prepare(store, &batch);
        rows_ask(store, &batch);
        db_send(&store->db);
        rows_take(store, &batch);
    }

    if (batch.is_ambiguous && count > 1) {
        rows_read(store, sets, count / 2, locking);
        rows_read(store, sets + count / 2, count - count / 2, locking);
    }
}

bool rows_fit(const table_facts *facts, const row_set *set, int64_t value, fault *why) {
    const char *row = set->spec.row;
    const char *advice = "";
    if (facts->narrow)
        advice = ": run 'pkseed widen'";
    if (set->garbled)
        return fail(why, PKSEED_CONFLICT,
                    "the row '%.200s' holds '%.40s', which is not a whole number: correct it", row,
                    set->garbled);
    if (set->spec.kind == KIND_LAYOUT)
        return true;

    if (!set->stored && text_characters(row) > (size_t)facts->name_length)
        return fail(why, PKSEED_BAD_REQUEST,
                    "'%.200s' is longer than the %d characters that pk_seed.type holds%s", row,
                    facts->name_length, advice);
    if (value > facts->value_max)
        return fail(why, PKSEED_EXHAUSTED, "pk_seed.value holds at most %jd%s", facts->value_max,
                    advice);
    if (set->last_version >= facts->version_max)
        return fail(why, PKSEED_EXHAUSTED, "the version of '%.200s' has run out%s", row, advice);

    return true;
}

void rows_remember(store *store, row_set **sets, size_t count) {
    high_water_entry *entries = store_allocate(store, count * sizeof *entries);
    size_t used = 0;
    for (size_t i = 0; i < count; i++)
        if (sets[i]->moving)
            entries[used++] = (high_water_entry){sets[i]->id, {sets[i]->target, sets[i]->reset}};

    high_water_raise(store->high_water, &store->db, store->fence, entries, used);
}

void rows_remember_seen(store *store, definition_kind kind, const row_sighting *seen,
                        size_t count) {
    row_set **sets = rows_new_sets(store, count);
    for (size_t i = 0; i < count; i++) {
        sets[i]->spec = rows_spec_named(seen[i].row);
        sets[i]->spec.kind = kind;
    }

    rows_read(store, sets, count, ROWS_PEEK);

    for (size_t i = 0; i < count; i++) {
        sets[i]->target = MIN(sets[i]->value, seen[i].last);
        sets[i]->moving = sets[i]->target > sets[i]->remembered;
    }

    if (store_ok(store))
        rows_remember(store, sets, count);
}
