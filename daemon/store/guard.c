#include "daemon/store/guard.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char schema[] =
#include "sql/sqlite/guard-001.inc"
    ;

static const char additions[] =
#include "sql/sqlite/guard-003.inc"
    ;

struct guard {
    pthread_mutex_t lock;
    db db;
    store_url url;
    char unwritable[DB_ERROR_SIZE]; /* why the last write failed */
};

static void use_file(guard *guard, const char *path) {
    db_close(&guard->db);
    text_copy(guard->url.storage, sizeof guard->url.storage, path);
    guard->url.path = guard->url.storage;
}

/* Made under another name, so that a file with the real name is never a half-made one. */
static void create_file(guard *guard, const char *path) {
    SCOPED_BUFFER draft = {0};
    buffer_printf(&draft, "%s.new", path);
    unlink(draft.data);

    /* SQLite would replay a log that an earlier file left behind into the new one. */
    SCOPED_BUFFER log = {0};
    buffer_printf(&log, "%s-wal", path);
    unlink(log.data);

    use_file(guard, draft.data);
    db_script(&guard->db, schema);
    db_query(&guard->db, "PRAGMA wal_checkpoint");
    db_close(&guard->db);

    if (db_ok(&guard->db) && rename(draft.data, path) != 0)
        db_fail(&guard->db, DB_FAILED, "%s: %s", path, strerror(errno));
}

static bool check_file(db *db, const char *path, fault *why) {
    int64_t format = db_value(db, "PRAGMA user_version");
    if (format > GUARD_FORMAT)
        return fail(why, PKSEED_CONFLICT,
                    "%s has format %jd, and this pkseedd reads %d: upgrade it", path, format,
                    GUARD_FORMAT);

    db_value(db, "SELECT value FROM reached LIMIT 1");
    db_script(db, additions);
    if (db_value(db, "SELECT count(*) FROM identity") == 1)
        return true;

    return fail(why, PKSEED_UNAVAILABLE,
                "the state file is damaged or unusable (%s). It is how this daemon notices a "
                "rewound store: if the store is up to date, move %s away and start again",
                db_ok(db) ? "no identity" : db->error, path);
}

guard *guard_open(const char *path, fault *why) {
    struct guard *guard = allocate(sizeof *guard);
    pthread_mutex_init(&guard->lock, NULL);
    guard->db = (db){.driver = &db_sqlite, .options = {.url = &guard->url, .relaxed = true}};
    if (path && access(path, F_OK) != 0)
        create_file(guard, path);

    use_file(guard, path ? path : ":memory:");
    if (!path)
        db_script(&guard->db, schema);
    if (!db_ok(&guard->db))
        fault_set(why, PKSEED_UNAVAILABLE, "cannot create the state file: %s", guard->db.error);
    else if (check_file(&guard->db, guard->url.path, why))
        return guard;

    guard_close(guard);
    return NULL;
}

void guard_close(guard *guard) {
    if (!guard)
        return;
    db_close(&guard->db);
    pthread_mutex_destroy(&guard->lock);
    free(guard);
}

static db *enter(guard *guard) {
    pthread_mutex_lock(&guard->lock);
    return &guard->db;
}

static void leave(guard *guard, db *caller) {
    if (!db_ok(&guard->db))
        db_fail(caller, DB_FAILED, "state file %s", guard->db.error);
    db_reset(&guard->db);
    pthread_mutex_unlock(&guard->lock);
}

static void leave_written(guard *guard, db *caller) {
    text_copy(guard->unwritable, sizeof guard->unwritable,
              db_ok(&guard->db) ? "" : guard->db.error);
    leave(guard, caller);
}

void guard_read(guard *guard, db *caller, guard_entry *entries, size_t count) {
    SCOPED_BUFFER wanted = {0};
    for (size_t i = 0; i < count; i++)
        db_add(&guard->db, &wanted, "%-s(%jd,%s)", i ? "," : "", (int64_t)i, entries[i].counter);

    /* A range that cannot be remembered is thrown away, so do not let retries burn through them. */
    db *own = enter(guard);
    if (guard->unwritable[0])
        db_fail(own, DB_FAILED, "%s", guard->unwritable);
    const db_rows *rows = db_query(own,
                                   "SELECT column1, value, reset FROM (VALUES %-s)"
                                   " CROSS JOIN reached ON counter = column2",
                                   buffer_text(&wanted));

    for (size_t i = 0; i < rows->count; i++)
        entries[db_number(rows, i, 0)].mark =
            (guard_mark){db_number(rows, i, 1), db_number(rows, i, 2)};
    leave(guard, caller);
}

static void write_marks(guard *guard, db *caller, const guard_entry *entries, size_t count,
                        const char *on_conflict) {
    SCOPED_BUFFER values = {0};
    for (size_t i = 0; i < count; i++)
        db_add(&guard->db, &values, "%-s(%s,%jd,%jd)", i ? "," : "", entries[i].counter,
               entries[i].mark.value, entries[i].mark.reset);
    if (count == 0)
        return;

    db_change(enter(guard),
              "INSERT INTO reached VALUES %-s ON CONFLICT (counter) DO UPDATE SET %-s", values.data,
              on_conflict);
    leave_written(guard, caller);
}

void guard_raise(guard *guard, db *caller, const guard_entry *entries, size_t count) {
    write_marks(guard, caller, entries, count,
                "value = max(excluded.value, iif(excluded.reset > reset, 0, value)),"
                " reset = max(excluded.reset, reset)");
}

void guard_lower(guard *guard, db *caller, const guard_entry *entries, size_t count) {
    write_marks(guard, caller, entries, count, "value = excluded.value");
    if (count == 0)
        return;

    /* A loss of power that undid this would leave the mark above the row, which reads as a rewind.
     */
    db_query(enter(guard), "PRAGMA wal_checkpoint");
    leave(guard, caller);
}

void guard_rename(guard *guard, db *caller, const char *table, const char *from, const char *to) {
    SCOPED_BUFFER old_id = {0};
    SCOPED_BUFFER new_id = {0};
    buffer_printf(&old_id, "%s/%s", table, from);
    buffer_printf(&new_id, "%s/%s", table, to);

    guard_entry entry = {.counter = old_id.data};
    guard_read(guard, caller, &entry, 1);
    if (!db_ok(caller))
        return;

    entry.counter = new_id.data;
    guard_raise(guard, caller, &entry, 1);
    if (!db_ok(caller))
        return;

    db_change(enter(guard), "DELETE FROM reached WHERE counter = %s", old_id.data);
    leave_written(guard, caller);
}

bool guard_is_outdated(guard *guard, db *caller) {
    int64_t format = db_value(enter(guard), "PRAGMA user_version");
    leave(guard, caller);
    return format < GUARD_FORMAT;
}

void guard_set_current(guard *guard, db *caller) {
    db_change(enter(guard), "PRAGMA user_version = %jd", (int64_t)GUARD_FORMAT);
    leave_written(guard, caller);
}

void guard_forget(guard *guard, db *caller, const guard_entry *entries, size_t count,
                  int64_t now_ms) {
    SCOPED_BUFFER counters = {0};
    for (size_t i = 0; i < count; i++)
        db_add_item(&guard->db, &counters, entries[i].counter);
    if (count == 0)
        return;

    db *own = enter(guard);
    db_change(
        own, "INSERT OR IGNORE INTO pruned SELECT counter, %jd FROM reached WHERE counter IN (%-s)",
        now_ms, counters.data);
    for (const char *const *table = (const char *const[]){"reached", "pruned", NULL}; *table;
         table++)
        db_change(own,
                  "DELETE FROM %-s WHERE counter IN (SELECT counter FROM pruned"
                  " WHERE counter IN (%-s) AND since_ms < %jd)",
                  *table, counters.data, now_ms - GUARD_MEMORY_MS);
    leave_written(guard, caller);
}

json_t *guard_list(guard *guard, db *caller, const char *after, int64_t most) {
    const db_rows *rows = db_query(
        enter(guard), "SELECT counter FROM reached WHERE counter > %s ORDER BY counter LIMIT %jd",
        after, most);
    json_t *names = json_array();
    for (size_t i = 0; i < rows->count; i++)
        json_array_append_new(names, json_string_nocheck(db_text(rows, i, 0)));
    leave(guard, caller);
    return names;
}

int64_t guard_identity(guard *guard, db *caller, char owner[OWNER_SIZE]) {
    const db_rows *row = db_query(enter(guard), "SELECT owner, beat FROM identity");
    int64_t beat = db_number(row, 0, 1);
    text_copy(owner, OWNER_SIZE, row->count ? db_text(row, 0, 0) : "");
    leave(guard, caller);
    return beat;
}

void guard_new_identity(guard *guard, db *caller) {
    db_change(enter(guard), "UPDATE identity SET owner = lower(hex(randomblob(16))), beat = 0");
    leave_written(guard, caller);
}

void guard_set_beat(guard *guard, db *caller, int64_t beat) {
    db_change(enter(guard), "UPDATE identity SET beat = %jd", beat);
    db_query(&guard->db, "PRAGMA wal_checkpoint");
    leave_written(guard, caller);
}

void guard_note_daemons(guard *guard, db *caller, const guard_daemon *seen, size_t count,
                        int64_t recoveries) {
    SCOPED_BUFFER values = {0};
    for (size_t i = 0; i < count; i++)
        db_add(&guard->db, &values, "%-s(%s,%jd,%jd,%jd,%jd)", i ? "," : "", seen[i].owner,
               seen[i].beat, seen[i].seen_ms, (int64_t)seen[i].node, recoveries);
    if (count == 0)
        return;

    db_change(
        enter(guard),
        "INSERT INTO daemon VALUES %-s ON CONFLICT (owner) DO UPDATE SET beat = excluded.beat,"
        " seen_ms = excluded.seen_ms, node = excluded.node, recoveries = excluded.recoveries"
        " WHERE excluded.beat > beat",
        values.data);
    leave(guard, caller);
}

void guard_forget_daemons(guard *guard, db *caller, int64_t now_ms) {
    db_change(enter(guard), "DELETE FROM daemon WHERE seen_ms < %jd", now_ms - GUARD_MEMORY_MS);
    leave(guard, caller);
}

json_t *guard_daemons(guard *guard, db *caller) {
    const db_rows *rows =
        db_query(enter(guard), "SELECT owner, beat, recoveries, node FROM daemon");

    json_t *all = json_object();
    for (size_t i = 0; i < rows->count; i++)
        json_object_set_new_nocheck(all, db_text(rows, i, 0),
                                    json_pack("{sI sI sI}", "beat",
                                              (json_int_t)db_number(rows, i, 1), "recoveries",
                                              (json_int_t)db_number(rows, i, 2), "node",
                                              (json_int_t)db_number(rows, i, 3)));
    leave(guard, caller);
    return all;
}
