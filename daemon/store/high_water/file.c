#include "daemon/store/high_water/file.h"

#include <errno.h>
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

void file_read_visit(high_water *high_water) {
    const db_rows *row = db_query(
        &high_water->db, "SELECT owner, beat, store, server, started, weak, awaits_recovery,"
                         " recoveries, revision FROM identity, visit");
    if (row->count != 1) {
        db_fail(&high_water->db, DB_REFUSED, "no identity");
        return;
    }

    high_water_visit *visit = &high_water->visit;
    text_copy(visit->owner, sizeof visit->owner, db_text(row, 0, 0));
    visit->beat = db_number(row, 0, 1);
    visit->store_id = db_number(row, 0, 2);
    visit->server =
        (server_facts){db_number(row, 0, 3), db_number(row, 0, 4), db_number(row, 0, 5)};
    visit->awaits_recovery = db_number(row, 0, 6);
    visit->recoveries = db_number(row, 0, 7);
    visit->revision = db_number(row, 0, 8);
}

/* Adds the tables that it lacks. */
static bool prepare_file(high_water *high_water, fault *why) {
    db *db = &high_water->db;
    const char *path = high_water->url.path;
    int64_t format = db_value(db, "PRAGMA user_version");
    if (format > HIGH_WATER_FORMAT)
        return fail(why, PKSEED_CONFLICT,
                    "%s has format %jd, and this pkseedd reads %d: upgrade it", path, format,
                    HIGH_WATER_FORMAT);

    db_value(db, "SELECT value FROM reached LIMIT 1"); /* to find out now if it cannot be read */
    db_script(db, additions);

    file_read_visit(high_water);
    if (db_ok(db))
        return true;

    return fail(why, PKSEED_UNAVAILABLE,
                "the state file is damaged or unusable (%s). It is how this daemon notices a "
                "rewound store: if the store is up to date, move %s away and start again",
                db->error, path);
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

    return prepare_file(high_water, why);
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

db *file_enter(high_water *high_water) {
    pthread_mutex_lock(&high_water->lock);
    return &high_water->db;
}

void file_leave(high_water *high_water, db *caller) {
    if (!db_ok(&high_water->db))
        db_fail(caller, DB_FAILED, "state file %s", high_water->db.error);
    db_reset(&high_water->db);
    pthread_mutex_unlock(&high_water->lock);
}

void file_leave_written(high_water *high_water, db *caller) {
    const char *error = "";
    if (!db_ok(&high_water->db))
        error = high_water->db.error;

    text_copy(high_water->unwritable, sizeof high_water->unwritable, error);
    file_leave(high_water, caller);
}

bool file_admits(const high_water *high_water, db *caller, int64_t fence) {
    if (fence == high_water->visit.fence)
        return true;

    db_fail(caller, DB_FAILED, "the store has changed server, or gone back, meanwhile");
    return false;
}

bool high_water_is_outdated(high_water *high_water, db *caller) {
    db *own = file_enter(high_water);
    int64_t format = db_value(own, "PRAGMA user_version");
    file_leave(high_water, caller);
    return format < HIGH_WATER_FORMAT;
}

void high_water_set_current(high_water *high_water, db *caller) {
    db *own = file_enter(high_water);
    db_change(own, "PRAGMA user_version = %jd", (int64_t)HIGH_WATER_FORMAT);
    file_leave_written(high_water, caller);
}
