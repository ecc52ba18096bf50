#include "daemon/store/recovery/rewinds.h"

#include <string.h>
#include <sys/param.h>

#include "daemon/store/names/cells.h"
#include "daemon/store/planted.h"
#include "daemon/store/records/closings.h"

bool rewinds_flag(store *store, row_set *set) {
    db *db = &store->db;
    if (set->value >= set->remembered || set->pruned || PLANTED(rewind_goes_unnoticed))
        return false;

    /* Another of our workers may have handed a tail back since the guard was read. */
    if (set->spec.kind != KIND_RULE) {
        high_water_entry again = {.counter = set->id};
        high_water_read(store->high_water, db, &again, 1);
        set->remembered = MIN(set->remembered, again.mark.value);
    }
    if (set->value >= set->remembered)
        return false;

    db_later(db, "%-s INTO pk_rewound (id, reached) VALUES (%s, 0)", db->driver->insert_new,
             set->id);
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
    return set->flagged || (set->value < set->remembered && !set->pruned);
}

json_t *rewinds_known_rows(store *store, const char *prefix) {
    SCOPED_BUFFER start = {0};
    SCOPED_BUFFER flagged = {0};
    buffer_printf(&start, "%s/%s", rows_table(KIND_SERIAL), prefix);
    size_t skipped = start.length - strlen(prefix);

    json_t *rows = json_array();
    db_add_like(&store->db, &flagged, "id", "", start.data, "%");
    const db_rows *found =
        db_query(&store->db, "SELECT id FROM pk_rewound WHERE %-s", flagged.data);
    for (size_t i = 0; i < found->count; i++)
        json_array_append_new(rows, text_json(db_text(found, i, 0) + skipped));

    /* From just before the prefix, which may itself be a name. */
    char after[COUNTER_ID_SIZE];
    text_copy(after, MIN(start.length, sizeof after), start.data);
    for (bool more = true; more;) {
        json_auto_t *ids = high_water_list(store->high_water, &store->db, after, ROWS_AT_ONCE);
        more = json_array_size(ids) == ROWS_AT_ONCE;
        for (size_t i = 0; i < json_array_size(ids); i++) {
            text_copy(after, sizeof after, json_string_value(json_array_get(ids, i)));
            more &= strncmp(after, start.data, start.length) <= 0;
            if (text_starts(after, start.data))
                json_array_append_new(rows, text_json(after + skipped));
        }
    }
    return rows;
}

/* Moves the guard's mark of each counter whose names have other keys now. */
static void follow_names(store *store, row_set **sets, size_t count, cell_mode mode) {
    if (sets[0]->spec.kind == KIND_LAYOUT)
        return;

    name_cell *cells = store_allocate(store, count * sizeof *cells);
    for (size_t i = 0; i < count; i++)
        cells[i] = (name_cell){PLACE_ROW, .text = sets[i]->spec.row};

    fault why;
    if (!cells_resolve(store, cells, count, mode, &why))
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

/* The restore may have lost the definition that makes a row a type's period or scope. Once that is
 * made again, other spellings of its parts must lead to the row that is flagged. */
static void record_parts(store *store, row_set **sets, size_t count) {
    name_question *questions = store_allocate(store, NAME_KINDS * count * sizeof *questions);
    size_t asked = 0;

    for (size_t i = 0; i < count && sets[i]->spec.kind != KIND_LAYOUT; i++) {
        name_spans spans = name_spans_find(PLACE_ROW, sets[i]->spec.row);
        for (name_kind kind = 0; spans.whole.length > 0 && kind < NAME_KINDS; kind++) {
            char part[NAME_SIZE];
            name_span_copy(sets[i]->spec.row, spans.of[kind], part);
            if (*part)
                questions[asked++] = (name_question){kind, .spelling = store_keep(store, part)};
        }
    }

    meta_lock_creation(store);
    names_resolve(store, questions, asked);
    names_insert(store, questions, asked);
}

/* Only those that look behind are locked, to be sure. */
static void rewind_check_page(store *store, row_set **sets, size_t count) {
    follow_names(store, sets, count, CELLS_LOOK_UP);
    rows_read(store, sets, count, ROWS_PEEK);

    size_t suspects = 0;
    for (size_t i = 0; i < count; i++) {
        if (sets[i]->value < sets[i]->remembered)
            sets[suspects++] = sets[i];
    }
    if (suspects == 0)
        return;

    db_begin(&store->db);
    record_parts(store, sets, suspects);
    follow_names(store, sets, suspects, CELLS_KEEP);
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
    if (db_commit(&store->db))
        high_water_forget(store->high_water, &store->db, gone, pruned, now_ms);
}

void rewinds_check_all(store *store, const atomic_bool *abandoned) {
    char after[COUNTER_ID_SIZE] = "";
    while (store_ok(store)) {
        if (abandoned && *abandoned)
            db_fail(&store->db, DB_BUSY, "the daemon is stopping");
        json_auto_t *ids = high_water_list(store->high_water, &store->db, after, ROWS_AT_ONCE / 2);
        if (json_array_size(ids) == 0)
            return;

        size_t count = 0;
        row_set **sets = store_allocate(store, json_array_size(ids) * sizeof(row_set *));
        for (; count < json_array_size(ids); count++) {
            const char *id = json_string_value(json_array_get(ids, count));
            sets[count] = store_allocate(store, sizeof(row_set));
            sets[count]->spec = rows_spec_of_id(id);
            if (sets[count]->spec.kind != sets[0]->spec.kind)
                break; /* a batch is of one table */
            text_copy(after, sizeof after, id);
        }

        rewind_check_page(store, sets, count);
        db_forget(&store->db);
    }
}

size_t rewinds_lock(store *store, rewound_counter **counters) {
    const db_rows *rows = db_query(&store->db, "SELECT id, reached FROM pk_rewound ORDER BY 1%-s",
                                   store->db.driver->lock_to_write);
    *counters = store_allocate(store, rows->count * sizeof **counters);
    for (size_t i = 0; i < rows->count; i++)
        (*counters)[i] = (rewound_counter){db_text(rows, i, 0), db_number(rows, i, 1)};
    return rows->count;
}

void rewinds_clear(store *store, const rewound_counter *counters, size_t count) {
    for (size_t done = 0; done < count;) {
        SCOPED_BUFFER ids = {0};
        for (size_t end = MIN(done + ROWS_AT_ONCE, count); done < end; done++)
            db_add_item(&store->db, &ids, counters[done].id);
        db_change(&store->db, "DELETE FROM pk_rewound WHERE id IN (%-s)", ids.data);
    }
}
