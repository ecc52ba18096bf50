/* Moving counters. */
#include "daemon/store/records/rows.h"

#include <stdlib.h>
#include <sys/param.h>

bool rows_fit(const table_facts *facts, const row_set *set, int64_t value, fault *why) {
    const char *row = set->spec.row, *advice = facts->narrow ? ": run 'pkseed widen'" : "";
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
    return set->last_version < facts->version_max ||
           fail(why, PKSEED_EXHAUSTED, "the version of '%.200s' has run out%s", row, advice);
}

/* Rows that move by the same amount share a statement, and in a batch most do. */
typedef struct {
    bool absolute; /* for a negative value, from which the distance might not fit */
    int64_t amount;
    const char *row;
} move;

static int by_amount(const void *left, const void *right) {
    const move *a = left, *b = right;
    if (a->absolute != b->absolute)
        return a->absolute - b->absolute;
    return (a->amount > b->amount) - (a->amount < b->amount);
}

static void write_moves(store *store, definition_kind kind, move *moves, size_t count) {
    qsort(moves, count, sizeof *moves, by_amount);

    for (size_t first = 0, end = 0; first < count; first = end) {
        SCOPED_BUFFER names = {0};
        while (end < count && by_amount(&moves[first], &moves[end]) == 0)
            db_add_item(&store->db, &names, moves[end++].row);

        db_expect(db_later(&store->db,
                           "UPDATE %-s%-s SET value = %-s%jd, version = COALESCE(version, 0) + 1"
                           " WHERE type IN (%-s)",
                           rows_table(kind), rows_hint(store, kind),
                           moves[first].absolute ? "" : "COALESCE(value, 0) + ",
                           moves[first].amount, names.data),
                  (int64_t)(end - first));
    }
}

void rows_write(store *store, row_set **sets, size_t count) {
    SCOPED_BUFFER added = {0};
    SCOPED_BUFFER moves = {0};
    for (size_t i = 0; i < count; i++) {
        const row_set *set = sets[i];
        if (set->moving && !set->stored)
            db_add(&store->db, &added, "%-s(%s,%jd,1)", added.length ? "," : "", set->spec.row,
                   set->target);

        for (const twin *each = set->twins; set->moving && each < set->twins + set->twin_count;
             each++) {
            move made = {each->value < 0, set->target - MAX(each->value, 0), each->stored};
            if (each->stored)
                buffer_add(&moves, (const char *)&made, sizeof made);
        }
    }

    if (added.length)
        db_later(&store->db, "INSERT INTO %-s (type, value, version) VALUES %-s",
                 rows_table(sets[0]->spec.kind), added.data);
    if (moves.length)
        write_moves(store, sets[0]->spec.kind, (move *)(void *)moves.data,
                    moves.length / sizeof(move));
}

void rows_step_unread(store *store, const char *condition, int64_t distance) {
    db_later(&store->db,
             "%-sUPDATE pk_seed%-s SET value = value + %jd, version = version + 1 WHERE %-s",
             store->facts.at_once, store->facts.by_name, distance, condition);
}

void rows_remember(store *store, row_set **sets, size_t count) {
    guard_entry *entries = store_allocate(store, count * sizeof *entries);
    size_t used = 0;
    for (size_t i = 0; i < count; i++)
        if (sets[i]->moving)
            entries[used++] = (guard_entry){sets[i]->id, {sets[i]->target, sets[i]->reset}};

    guard_raise(store->guard, &store->db, entries, used);
}

void rows_remember_seen(store *store, definition_kind kind, const row_sighting *seen,
                        size_t count) {
    row_set **sets = store_allocate(store, count * sizeof(row_set *));
    for (size_t i = 0; i < count; i++) {
        sets[i] = store_allocate(store, sizeof(row_set));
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

static bool choose_moves(store *store, row_set **sets, size_t count, raising how, fault *why) {
    for (size_t i = 0; i < count; i++) {
        row_set *set = sets[i];
        const row_premise *was = &set->premise;
        if (was->binding && (was->found != set->found || was->value != set->value))
            db_fail(&store->db, DB_RACE, "'%.200s' changed while it was being used", set->spec.row);

        set->moving = set->target > set->value || (how.covering && set->target > 0) ||
                      (set->needed && set->found == 0);
        if ((set->moving || set->garbled) && !rows_fit(&store->facts, set, set->target, why))
            return false;
        set->target = MAX(set->target, set->value);
    }
    return true;
}

/* A lone counter that is stored under another spelling is read again under that one, which is how
 * the guard knows it. */
static bool is_respelled(store *store, row_set *set) {
    bool differs =
        set->stored && !store_same_key(store->facts.ignores_case, set->stored, set->spec.row);
    if (set->stored)
        set->spec.row = set->stored;
    return differs;
}

// NOLINTNEXTLINE(misc-no-recursion): each call has half as many, or the table's own spelling
bool rows_raise(store *store, row_set **sets, size_t count, raising how, fault *why) {
    db *db = &store->db;
    if (count == 0 || !db_ok(db))
        return true;

    row_batch batch = {sets, count, ROWS_WAIT, .tangled = count > ROWS_AT_ONCE};
    if (!batch.tangled) {
        rows_prepare(store, &batch);
        rows_ask(store, &batch);
        db_send(db);
        rows_take(store, &batch);
    }
    if (count == 1 && is_respelled(store, sets[0]))
        return rows_raise(store, sets, 1, how, why);

    if (!batch.tangled) {
        if (!choose_moves(store, sets, count, how, why))
            return false;
        if (!how.dry_run)
            rows_write(store, sets, count);
        if (db_send(db) || !db->duplicate || count == 1)
            return true;
        db_recover(db); /* two of the new names are one to the table */
    }

    return rows_raise(store, sets, count / 2, how, why) &&
           rows_raise(store, sets + count / 2, count - count / 2, how, why);
}

int64_t rows_step_all(store *store, definition_kind kind, int64_t distance) {
    int64_t most = kind == KIND_LAYOUT ? INT64_MAX : store->facts.value_max;
    distance = MIN(distance, most);
    return db_change(&store->db,
                     "UPDATE %-s SET value = CASE WHEN value > %jd THEN %jd WHEN value > 0 THEN "
                     "value + %jd ELSE %jd END,"
                     " version = COALESCE(version, 0) + (COALESCE(version, 0) < %jd)",
                     rows_table(kind), most - distance, most, distance, distance,
                     kind == KIND_LAYOUT ? INT64_MAX : store->facts.version_max);
}
