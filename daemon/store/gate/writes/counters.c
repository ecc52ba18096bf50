/* Writing pk_seed and pk_mark. */
#include "daemon/store/gate/writes/writes.h"

#include "daemon/store/records/tenants.h"

#include <stdlib.h>
#include <sys/param.h>

/* Rows that move by the same amount share a statement, and in a batch most do. */
typedef struct {
    bool absolute; /* for a negative value, from which the distance might not fit */
    int64_t amount;
    const char *row;
} move;

static int by_amount(const void *left, const void *right) {
    const move *a = left;
    const move *b = right;
    if (a->absolute != b->absolute)
        return a->absolute - b->absolute;

    return (a->amount > b->amount) - (a->amount < b->amount);
}

static void write_equal_moves(store *store, definition_kind kind, const move *moves, size_t count) {
    SCOPED_BUFFER names = {0};
    for (size_t i = 0; i < count; i++)
        rows_add_name(store, &names, kind, moves[i].row);

    const char *base = moves[0].absolute ? "" : "COALESCE(value, 0) + ";
    db_rows *result =
        db_later(&store->db,
                 "UPDATE %-s%-s SET value = %-s%jd, version = COALESCE(version, 0) + 1"
                 " WHERE %-s IN (%-s)",
                 rows_table(kind), rows_hint(store, kind), base, moves[0].amount,
                 rows_column(store, kind), names.data);
    db_expect(result, (int64_t)count);
}

static void write_moves(store *store, definition_kind kind, move *moves, size_t count) {
    qsort(moves, count, sizeof *moves, by_amount);

    size_t first = 0;
    for (size_t end = 1; end <= count; end++) {
        if (end < count && by_amount(&moves[first], &moves[end]) == 0)
            continue;

        write_equal_moves(store, kind, moves + first, end - first);
        first = end;
    }
}

static void add_moves(buffer *moves, const row_set *set) {
    for (int i = 0; i < set->equivalent_count; i++) {
        const equivalent *row = &set->equivalents[i];
        if (!row->stored)
            continue;

        move made = {row->value < 0, set->target - MAX(row->value, 0), row->stored};
        buffer_add(moves, (const char *)&made, sizeof made);
    }
}

void write_counters(store *store, row_set **sets, size_t count) {
    SCOPED_BUFFER added = {0};
    SCOPED_BUFFER moves = {0};
    SCOPED_BUFFER new_rows = {0};
    for (size_t i = 0; i < count; i++) {
        const row_set *set = sets[i];
        if (!set->moving)
            continue;

        if (!set->stored) {
            db_add_comma(&added);
            db_add(&store->db, &added, "(%s,%jd,1)", set->spec.row, set->target);
            buffer_add(&new_rows, (const char *)&set->spec.row, sizeof set->spec.row);
        }
        add_moves(&moves, set);
    }

    if (added.length)
        db_insert(&store->db, WRITE_NEW, rows_table(sets[0]->spec.kind), "type, value, version",
                  &added);
    tenants_add_rows(store, (void *)new_rows.data, new_rows.length / sizeof(char *));
    if (moves.length)
        write_moves(store, sets[0]->spec.kind, (move *)(void *)moves.data,
                    moves.length / sizeof(move));
}

void write_step_unread(store *store, const char *which, int64_t distance, size_t count,
                       const char *condition) {
    db_later(&store->db,
             "%-sUPDATE pk_seed%-s SET value = value + %jd, version = version + 1 WHERE %-s",
             store->facts.at_once, store->facts.by_name, distance, which);

    SCOPED_BUFFER check = {0};
    db_add(&store->db, &check, "%-s = %jd AND %-s", store->facts.changed_rows, (int64_t)count,
           condition);
    db_require(&store->db, check.data);
}

int64_t write_step_all(store *store, definition_kind kind, int64_t distance) {
    int64_t most = INT64_MAX;
    int64_t last_version = INT64_MAX;
    if (kind != KIND_LAYOUT) {
        most = store->facts.value_max;
        last_version = store->facts.version_max;
    }

    distance = MIN(distance, most);
    return db_change(
        &store->db,
        "UPDATE %-s SET value = CASE WHEN value > %jd THEN %jd WHEN value > 0 THEN "
        "value + %jd ELSE %jd END,"
        " version = COALESCE(version, 0) + CASE WHEN COALESCE(version, 0) < %jd THEN 1 ELSE 0 END",
        rows_table(kind), most - distance, most, distance, distance, last_version);
}

void write_deletions(store *store, const seed_row *rows, size_t count) {
    SCOPED_BUFFER names = {0};
    SCOPED_BUFFER keys = {0};
    for (size_t i = 0; i < count; i++) {
        tenants_drop_rows(store, &rows[i].name, 1);
        rows_add_name(store, &names, KIND_SERIAL, rows[i].name);
        db_add_item(&store->db, &keys, store_kept_key(store, rows[i].name));
    }

    db_later(&store->db, "DELETE FROM pk_seed WHERE %-s IN (%-s)", store_row_column(store),
             names.data);
    db_later(&store->db, "DELETE FROM pk_latest WHERE counter IN (%-s)", keys.data);
    meta_count_created(store, -(int64_t)count);
}

void write_versions(store *store, definition_kind kind, name type, unsigned which) {
    SCOPED_BUFFER condition = {0};
    seeds_add_condition(store, &condition, kind, type, which);
    db_later(&store->db,
             "UPDATE pk_seed SET version = COALESCE(version, 0) + 1"
             " WHERE %-s AND COALESCE(version, 0) < %jd",
             condition.data, store->facts.version_max);
}
