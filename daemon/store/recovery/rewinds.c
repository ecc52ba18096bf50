#include "daemon/store/recovery/rewinds.h"

#include <string.h>
#include <sys/param.h>

#include "common/base/planted.h"
#include "daemon/store/names/cells.h"
#include "daemon/store/records/closings.h"

bool rewinds_flag(store *store, row_set *set) {
    db *db = &store->db;
    if (set->value >= set->remembered || set->pruned || PLANTED(rewind_goes_unnoticed))
        return false;

    /* Another of our workers may have returned an unused range since the mark was read. */
    if (set->spec.kind != KIND_RULE) {
        high_water_entry again = {.counter = set->id};
        high_water_read(store->high_water, db, &again, 1);
        set->remembered = MIN(set->remembered, again.mark.value);
    }
    if (set->value >= set->remembered)
        return false;

    SCOPED_BUFFER row = {0};
    db_add(db, &row, "(%s,0)", set->id);
    db_insert(db, WRITE_IF_NEW, "pk_rewound", "id, reached", &row);
    db_later(db, "UPDATE pk_rewound SET reached = %jd WHERE id = %s AND reached < %jd",
             set->remembered, set->id, set->remembered);
    return true;
}

void rewinds_explain(const row_set *set, fault *why) {
    if (set->value >= set->remembered) {
        fault_set(why, PKSEED_STORE_REWOUND,
                  "'%.200s' was found below what a daemon had reserved. Run 'pkseed recover'",
                  set->spec.row);
        return;
    }

    fault_set(why, PKSEED_STORE_REWOUND,
              "'%.200s' is at %jd in the store, but this daemon reserved up to %jd: the store "
              "was restored, failed over or edited. Run 'pkseed recover'",
              set->spec.row, set->value, set->remembered);
}

bool rewinds_is_rewound(const row_set *set) {
    if (set->flagged)
        return true;

    return set->value < set->remembered && !set->pruned;
}

/* Both add the ids that begin with `start`, without their first `skipped` bytes. */
static void add_flagged(store *store, const char *start, size_t skipped, json_t *rows) {
    SCOPED_BUFFER condition = {0};
    db_add_starts(&store->db, &condition, "id", start);

    const db_rows *found =
        db_query(&store->db, "SELECT id FROM pk_rewound WHERE %-s", condition.data);
    for (size_t i = 0; i < found->count; i++)
        json_array_append_new(rows, text_json(db_text(found, i, 0) + skipped));
}

static void add_remembered(store *store, const char *start, size_t skipped, json_t *rows) {
    /* From just before the start, which may itself be an id: the copy lacks its last byte. */
    size_t length = strlen(start);
    char after[COUNTER_ID_SIZE];
    text_copy(after, MIN(length, sizeof after), start);

    bool more = true;
    while (more) {
        json_auto_t *ids = high_water_list(store->high_water, &store->db, after, ROWS_AT_ONCE);
        more = json_array_size(ids) == ROWS_AT_ONCE;

        for (size_t i = 0; i < json_array_size(ids); i++) {
            text_copy(after, sizeof after, json_string_value(json_array_get(ids, i)));
            if (text_starts(after, start))
                json_array_append_new(rows, text_json(after + skipped));
            else if (strncmp(after, start, length) > 0)
                more = false;
        }
    }
}

json_t *rewinds_known_rows(store *store, const char *prefix) {
    SCOPED_BUFFER start = {0};
    buffer_printf(&start, "%s/%s", rows_table(KIND_SERIAL), prefix);
    size_t skipped = start.length - strlen(prefix);

    json_t *rows = json_array();
    add_flagged(store, start.data, skipped, rows);
    add_remembered(store, start.data, skipped, rows);
    return rows;
}

/* Moves the high-water mark of each counter whose names have other keys now. */
static void follow_names(store *store, row_set **sets, size_t count) {
    if (sets[0]->spec.kind == KIND_LAYOUT)
        return;

    name_cell *cells = store_allocate(store, count * sizeof *cells);
    for (size_t i = 0; i < count; i++)
        cells[i] = (name_cell){PLACE_ROW, .text = sets[i]->spec.row};

    fault why;
    bool resolved = cells_resolve(store, cells, count, CELLS_LOOK_UP, &why);
    if (!resolved)
        return;

    for (size_t i = 0; i < count && store_ok(store); i++) {
        const char *key = store_kept_key(store, cells[i].resolved);
        if (text_equal(key, sets[i]->spec.row))
            continue;

        high_water_rename(store->high_water, &store->db, rows_table(KIND_SERIAL), sets[i]->spec.row,
                          key);
        sets[i]->spec.row = key;
    }
}

/* Only those that look behind are locked, to be sure. */
static void flag_rewound_in_page(store *store, row_set **sets, size_t count) {
    follow_names(store, sets, count);
    rows_read(store, sets, count, ROWS_PEEK);

    size_t suspects = 0;
    for (size_t i = 0; i < count; i++) {
        if (sets[i]->value < sets[i]->remembered)
            sets[suspects++] = sets[i];
    }

    if (suspects == 0)
        return;

    /* A missing row has no lock of its own, and a recovery may be about to make it. */
    db_begin(&store->db);
    meta_lock_creation(store);
    rows_read(store, sets, suspects, ROWS_WAIT);
    closings_find_pruned(store, sets, suspects);

    size_t pruned = 0;
    high_water_entry *gone = store_allocate(store, suspects * sizeof *gone);
    for (size_t i = 0; i < suspects; i++) {
        rewinds_flag(store, sets[i]);
        if (sets[i]->pruned)
            gone[pruned++].counter = sets[i]->id;
    }

    int64_t now_ms = db_value(&store->db, "SELECT %-s", store->db.driver->now_ms);
    bool committed = store_commit(store);
    if (committed)
        high_water_forget(store->high_water, &store->db, gone, pruned, now_ms);
}

/* The first of the ids, as far as they are of one table. Returns how many. */
static size_t take_page(const json_t *ids, row_set **sets) {
    size_t count = 0;
    while (count < json_array_size(ids)) {
        counter_spec spec = rows_spec_of_id(json_string_value(json_array_get(ids, count)));
        if (count > 0 && spec.kind != sets[0]->spec.kind)
            break;

        sets[count++]->spec = spec;
    }

    return count;
}

void rewinds_check_all(store *store, const atomic_bool *abandoned) {
    char after[COUNTER_ID_SIZE] = "";

    while (store_ok(store)) {
        if (abandoned && *abandoned)
            db_fail(&store->db, DB_BUSY, "the daemon is stopping");

        json_auto_t *ids = high_water_list(store->high_water, &store->db, after, ROWS_AT_ONCE / 2);
        if (json_array_size(ids) == 0)
            return;

        row_set **sets = rows_new_sets(store, json_array_size(ids));
        size_t count = take_page(ids, sets);
        text_copy(after, sizeof after, json_string_value(json_array_get(ids, count - 1)));

        flag_rewound_in_page(store, sets, count);
        db_forget(&store->db);
    }
}

size_t rewinds_lock(store *store, rewound_counter **counters) {
    meta_lock_creation(store); /* see flag_rewound_in_page */
    const db_rows *rows = db_query(&store->db, "SELECT id, reached FROM pk_rewound ORDER BY 1%-s",
                                   store->db.driver->lock_to_write);
    *counters = store_allocate(store, rows->count * sizeof **counters);
    for (size_t i = 0; i < rows->count; i++)
        (*counters)[i] = (rewound_counter){db_text(rows, i, 0), db_number(rows, i, 1)};

    return rows->count;
}

void rewinds_clear(store *store, const rewound_counter *counters, size_t count) {
    for (size_t first = 0; first < count; first += ROWS_AT_ONCE) {
        size_t end = MIN(first + ROWS_AT_ONCE, count);
        SCOPED_BUFFER ids = {0};
        for (size_t i = first; i < end; i++)
            db_add_item(&store->db, &ids, counters[i].id);

        db_change(&store->db, "DELETE FROM pk_rewound WHERE id IN (%-s)", ids.data);
    }
}
