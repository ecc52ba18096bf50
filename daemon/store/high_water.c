#include "daemon/store/high_water.h"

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

struct high_water {
    pthread_mutex_t lock;
    db db;
    store_url url;
    char unwritable[DB_ERROR_SIZE]; /* why the last write failed */
};

static void use_file(high_water *high_water, const char *path) {
    db_close(&high_water->db);
    text_copy(high_water->url.storage, sizeof high_water->url.storage, path);
    high_water->url.path = high_water->url.storage;
}

/* Made under another name, so that a file with the real name is never a half-made one. */
static void create_file(high_water *high_water, const char *path) {
    SCOPED_BUFFER draft = {0};
    buffer_printf(&draft, "%s.new", path);
    unlink(draft.data);

    /* SQLite would replay a log that an earlier file left behind into the new one. */
    SCOPED_BUFFER log = {0};
    buffer_printf(&log, "%s-wal", path);
    unlink(log.data);

    use_file(high_water, draft.data);
    db_script(&high_water->db, schema);
    db_query(&high_water->db, "PRAGMA wal_checkpoint");
    db_close(&high_water->db);

    if (!db_ok(&high_water->db))
        return;

    int renamed = rename(draft.data, path);
    if (renamed != 0)
        db_fail(&high_water->db, DB_FAILED, "%s: %s", path, strerror(errno));
}

/* Adds the tables that it lacks. */
static bool prepare_file(db *db, const char *path, fault *why) {
    int64_t format = db_value(db, "PRAGMA user_version");
    if (format > HIGH_WATER_FORMAT)
        return fail(why, PKSEED_CONFLICT,
                    "%s has format %jd, and this pkseedd reads %d: upgrade it", path, format,
                    HIGH_WATER_FORMAT);

    db_value(db, "SELECT value FROM reached LIMIT 1"); /* to find out now if it cannot be read */
    db_script(db, additions);

    int64_t identities = db_value(db, "SELECT count(*) FROM identity");
    if (identities == 1)
        return true;

    return fail(why, PKSEED_UNAVAILABLE,
                "the state file is damaged or unusable (%s). It is how this daemon notices a "
                "rewound store: if the store is up to date, move %s away and start again",
                db_ok(db) ? "no identity" : db->error, path);
}

static bool open_file(high_water *high_water, const char *path, fault *why) {
    if (path) {
        if (access(path, F_OK) != 0)
            create_file(high_water, path);
        use_file(high_water, path);
    } else {
        use_file(high_water, ":memory:");
        db_script(&high_water->db, schema);
    }

    if (!db_ok(&high_water->db))
        return fail(why, PKSEED_UNAVAILABLE, "cannot create the state file: %s",
                    high_water->db.error);

    return prepare_file(&high_water->db, high_water->url.path, why);
}

high_water *high_water_open(const char *path, fault *why) {
    struct high_water *high_water = allocate(sizeof *high_water);
    pthread_mutex_init(&high_water->lock, NULL);
    high_water->db =
        (db){.driver = &db_sqlite, .options = {.url = &high_water->url, .relaxed = true}};

    bool opened = open_file(high_water, path, why);
    if (!opened) {
        high_water_close(high_water);
        return NULL;
    }

    return high_water;
}

void high_water_close(high_water *high_water) {
    if (!high_water)
        return;

    db_close(&high_water->db);
    pthread_mutex_destroy(&high_water->lock);
    free(high_water);
}

/* Takes the lock, which `leave` gives up as it passes any failure on to the caller. */
static db *enter(high_water *high_water) {
    pthread_mutex_lock(&high_water->lock);
    return &high_water->db;
}

static void leave(high_water *high_water, db *caller) {
    if (!db_ok(&high_water->db))
        db_fail(caller, DB_FAILED, "state file %s", high_water->db.error);
    db_reset(&high_water->db);
    pthread_mutex_unlock(&high_water->lock);
}

static void leave_written(high_water *high_water, db *caller) {
    const char *error = "";
    if (!db_ok(&high_water->db))
        error = high_water->db.error;

    text_copy(high_water->unwritable, sizeof high_water->unwritable, error);
    leave(high_water, caller);
}

void high_water_read(high_water *high_water, db *caller, high_water_entry *entries, size_t count) {
    SCOPED_BUFFER wanted = {0};
    for (size_t i = 0; i < count; i++) {
        db_add_comma(&wanted);
        db_add(&high_water->db, &wanted, "(%jd,%s)", (int64_t)i, entries[i].counter);
    }

    /* A range that cannot be remembered is thrown away, so do not let retries burn through them. */
    db *own = enter(high_water);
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

    leave(high_water, caller);
}

static void write_marks(high_water *high_water, db *caller, const high_water_entry *entries,
                        size_t count, const char *on_conflict) {
    if (count == 0)
        return;

    SCOPED_BUFFER values = {0};
    for (size_t i = 0; i < count; i++) {
        db_add_comma(&values);
        db_add(&high_water->db, &values, "(%s,%jd,%jd)", entries[i].counter, entries[i].mark.value,
               entries[i].mark.reset);
    }

    db *own = enter(high_water);
    db_change(own, "INSERT INTO reached VALUES %-s ON CONFLICT (counter) DO UPDATE SET %-s",
              values.data, on_conflict);
    leave_written(high_water, caller);
}

void high_water_raise(high_water *high_water, db *caller, const high_water_entry *entries,
                      size_t count) {
    write_marks(high_water, caller, entries, count,
                "value = max(excluded.value, iif(excluded.reset > reset, 0, value)),"
                " reset = max(excluded.reset, reset)");
}

void high_water_lower(high_water *high_water, db *caller, const high_water_entry *entries,
                      size_t count) {
    write_marks(high_water, caller, entries, count, "value = excluded.value");
    if (count == 0)
        return;

    /* A power cut that undid this would leave the mark above the row, which reads as a rewind. */
    db *own = enter(high_water);
    db_query(own, "PRAGMA wal_checkpoint");
    leave(high_water, caller);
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
    high_water_raise(high_water, caller, &entry, 1);
    if (!db_ok(caller))
        return;

    db *own = enter(high_water);
    db_change(own, "DELETE FROM reached WHERE counter = %s", old_id.data);
    leave_written(high_water, caller);
}

bool high_water_is_outdated(high_water *high_water, db *caller) {
    db *own = enter(high_water);
    int64_t format = db_value(own, "PRAGMA user_version");
    leave(high_water, caller);
    return format < HIGH_WATER_FORMAT;
}

void high_water_set_current(high_water *high_water, db *caller) {
    db *own = enter(high_water);
    db_change(own, "PRAGMA user_version = %jd", (int64_t)HIGH_WATER_FORMAT);
    leave_written(high_water, caller);
}

void high_water_forget(high_water *high_water, db *caller, const high_water_entry *entries,
                       size_t count, int64_t now_ms) {
    SCOPED_BUFFER counters = {0};
    for (size_t i = 0; i < count; i++)
        db_add_item(&high_water->db, &counters, entries[i].counter);

    if (count == 0)
        return;

    db *own = enter(high_water);
    db_change(
        own, "INSERT OR IGNORE INTO pruned SELECT counter, %jd FROM reached WHERE counter IN (%-s)",
        now_ms, counters.data);

    static const char *const tables[] = {"reached", "pruned"}; /* `pruned` says which, so is last */
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        db_change(own,
                  "DELETE FROM %-s WHERE counter IN (SELECT counter FROM pruned"
                  " WHERE counter IN (%-s) AND since_ms < %jd)",
                  tables[i], counters.data, now_ms - HIGH_WATER_MEMORY_MS);

    leave_written(high_water, caller);
}

json_t *high_water_list(high_water *high_water, db *caller, const char *after, int64_t most) {
    db *own = enter(high_water);
    const db_rows *rows =
        db_query(own, "SELECT counter FROM reached WHERE counter > %s ORDER BY counter LIMIT %jd",
                 after, most);
    json_t *names = json_array();
    for (size_t i = 0; i < rows->count; i++)
        json_array_append_new(names, json_string_nocheck(db_text(rows, i, 0)));

    leave(high_water, caller);
    return names;
}

int64_t high_water_identity(high_water *high_water, db *caller, char owner[OWNER_SIZE]) {
    db *own = enter(high_water);
    const db_rows *row = db_query(own, "SELECT owner, beat FROM identity");
    int64_t beat = db_number(row, 0, 1);
    text_copy(owner, OWNER_SIZE, row->count ? db_text(row, 0, 0) : "");
    leave(high_water, caller);
    return beat;
}

void high_water_new_identity(high_water *high_water, db *caller) {
    db *own = enter(high_water);
    db_change(own, "UPDATE identity SET owner = lower(hex(randomblob(16))), beat = 0");
    leave_written(high_water, caller);
}

void high_water_set_beat(high_water *high_water, db *caller, int64_t beat) {
    db *own = enter(high_water);
    db_change(own, "UPDATE identity SET beat = %jd", beat);
    db_query(own, "PRAGMA wal_checkpoint");
    leave_written(high_water, caller);
}

void high_water_note_daemons(high_water *high_water, db *caller, const high_water_daemon *seen,
                             size_t count, int64_t recoveries) {
    if (count == 0)
        return;

    SCOPED_BUFFER values = {0};
    for (size_t i = 0; i < count; i++) {
        db_add_comma(&values);
        db_add(&high_water->db, &values, "(%s,%jd,%jd,%jd,%jd)", seen[i].owner, seen[i].beat,
               seen[i].seen_ms, (int64_t)seen[i].node, recoveries);
    }

    db *own = enter(high_water);
    db_change(
        own,
        "INSERT INTO daemon VALUES %-s ON CONFLICT (owner) DO UPDATE SET beat = excluded.beat,"
        " seen_ms = excluded.seen_ms, node = excluded.node, recoveries = excluded.recoveries"
        " WHERE excluded.beat > beat",
        values.data);
    leave(high_water, caller);
}

void high_water_forget_daemons(high_water *high_water, db *caller, int64_t now_ms) {
    db *own = enter(high_water);
    db_change(own, "DELETE FROM daemon WHERE seen_ms < %jd", now_ms - HIGH_WATER_MEMORY_MS);
    leave(high_water, caller);
}

json_t *high_water_daemons(high_water *high_water, db *caller) {
    db *own = enter(high_water);
    const db_rows *rows = db_query(own, "SELECT owner, beat, recoveries, node FROM daemon");

    json_t *all = json_object();
    for (size_t i = 0; i < rows->count; i++) {
        json_t *last = json_object();
        json_object_set_new(last, "beat", json_integer(db_number(rows, i, 1)));
        json_object_set_new(last, "recoveries", json_integer(db_number(rows, i, 2)));
        json_object_set_new(last, "node", json_integer(db_number(rows, i, 3)));
        json_object_set_new_nocheck(all, db_text(rows, i, 0), last);
    }

    leave(high_water, caller);
    return all;
}
