/* How far each counter has been reserved. */
#include "daemon/store/high_water/file.h"

#include <string.h>

void high_water_read(high_water *high_water, db *caller, high_water_entry *entries, size_t count) {
    SCOPED_BUFFER wanted = {0};
    for (size_t i = 0; i < count; i++) {
        db_add_comma(&wanted);
        db_add(&high_water->db, &wanted, "(%jd,%s)", (int64_t)i, entries[i].counter);
    }

    /* A range that cannot be remembered is thrown away, so do not let retries burn through them. */
    db *own = file_enter(high_water);
    if (high_water->unwritable[0])
        db_fail(own, DB_FAILED, "%s", high_water->unwritable);

    const db_rows *rows = db_query(own,
                                   "SELECT column1, value, reset FROM (VALUES %-s)"
                                   " CROSS JOIN reached ON counter = column2",
                                   buffer_text(&wanted));

    for (size_t i = 0; i < rows->count; i++) {
        high_water_mark *mark = &entries[db_number(rows, i, 0)].mark;
        mark->value = db_number(rows, i, 1);
        mark->reset = db_number(rows, i, 2);
    }

    file_leave(high_water, caller);
}

static void write_marks(high_water *high_water, db *caller, int64_t fence,
                        const high_water_entry *entries, size_t count, const char *on_conflict) {
    if (count == 0)
        return;

    SCOPED_BUFFER values = {0};
    for (size_t i = 0; i < count; i++) {
        db_add_comma(&values);
        db_add(&high_water->db, &values, "(%s,%jd,%jd)", entries[i].counter, entries[i].mark.value,
               entries[i].mark.reset);
    }

    db *own = file_enter(high_water);
    if (file_admits(high_water, caller, fence))
        db_change(own, "INSERT INTO reached VALUES %-s ON CONFLICT (counter) DO UPDATE SET %-s",
                  values.data, on_conflict);
    file_leave_written(high_water, caller);
}

void high_water_raise(high_water *high_water, db *caller, int64_t fence,
                      const high_water_entry *entries, size_t count) {
    write_marks(high_water, caller, fence, entries, count,
                "value = max(excluded.value, iif(excluded.reset > reset, 0, value)),"
                " reset = max(excluded.reset, reset)");
}

void high_water_lower(high_water *high_water, db *caller, int64_t fence,
                      const high_water_entry *entries, size_t count) {
    write_marks(high_water, caller, fence, entries, count, "value = excluded.value");
    if (count == 0)
        return;

    /* A power cut that undid this would leave the mark above the row, which reads as a rewind. */
    db *own = file_enter(high_water);
    db_query(own, "PRAGMA wal_checkpoint");
    file_leave(high_water, caller);
}

void high_water_rename(high_water *high_water, db *caller, const char *table, const char *from,
                       const char *to) {
    SCOPED_BUFFER old_id = {0};
    SCOPED_BUFFER new_id = {0};
    buffer_printf(&old_id, "%s/%s", table, from);
    buffer_printf(&new_id, "%s/%s", table, to);

    high_water_entry entry = {.counter = old_id.data};
    high_water_read(high_water, caller, &entry, 1);
    if (!db_ok(caller))
        return;

    entry.counter = new_id.data;
    high_water_raise(high_water, caller, high_water_last_visit(high_water).fence, &entry, 1);
    if (!db_ok(caller))
        return;

    db *own = file_enter(high_water);
    db_change(own, "DELETE FROM reached WHERE counter = %s", old_id.data);
    file_leave_written(high_water, caller);
}

void high_water_forget(high_water *high_water, db *caller, const high_water_entry *entries,
                       size_t count, int64_t now_ms) {
    SCOPED_BUFFER counters = {0};
    for (size_t i = 0; i < count; i++)
        db_add_item(&high_water->db, &counters, entries[i].counter);

    if (count == 0)
        return;

    db *own = file_enter(high_water);
    db_change(
        own, "INSERT OR IGNORE INTO pruned SELECT counter, %jd FROM reached WHERE counter IN (%-s)",
        now_ms, counters.data);

    static const char *const tables[] = {"reached", "pruned"}; /* `pruned` says which, so is last */
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        db_change(own,
                  "DELETE FROM %-s WHERE counter IN (SELECT counter FROM pruned"
                  " WHERE counter IN (%-s) AND since_ms < %jd)",
                  tables[i], counters.data, now_ms - HIGH_WATER_MEMORY_MS);

    file_leave_written(high_water, caller);
}

json_t *high_water_list(high_water *high_water, db *caller, const char *after, int64_t most) {
    db *own = file_enter(high_water);
    const db_rows *rows =
        db_query(own, "SELECT counter FROM reached WHERE counter > %s ORDER BY counter LIMIT %jd",
                 after, most);
    json_t *names = json_array();
    for (size_t i = 0; i < rows->count; i++)
        json_array_append_new(names, json_string_nocheck(db_text(rows, i, 0)));

    file_leave(high_water, caller);
    return names;
}
