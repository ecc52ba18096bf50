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

struct guard {
    pthread_mutex_t lock;
    db sql;
    store_url url;
    char unwritable[sizeof((db *)0)->error]; /* why the last write failed */
};

static void use_file(guard *memory, const char *path) {
    db_close(&memory->sql);
    text_copy(memory->url.storage, sizeof memory->url.storage, path);
    memory->url.path = memory->url.storage;
}

/* Made under another name, so that a file with the real name is never a half-made one. */
static void create_file(guard *memory, const char *path) {
    SCOPED_BUFFER draft = {0};
    buffer_printf(&draft, "%s.new", path);
    unlink(draft.data);
    use_file(memory, draft.data);
    db_script(&memory->sql, schema);
    db_query(&memory->sql, "PRAGMA wal_checkpoint");
    db_close(&memory->sql);
    if (db_ok(&memory->sql) && rename(draft.data, path) != 0)
        db_fail(&memory->sql, DB_FAILED, "%s: %s", path, strerror(errno));
}

static bool check_file(db *sql, const char *path, fault *why) {
    int64_t format = db_value(sql, "PRAGMA user_version");
    if (format > GUARD_FORMAT)
        return fail(why, PKSEED_CONFLICT,
                    "%s has format %jd, and this pkseedd reads %d: upgrade it", path, format,
                    GUARD_FORMAT);
    db_value(sql, "SELECT value FROM reached LIMIT 1");
    if (db_value(sql, "SELECT count(*) FROM identity") == 1)
        return true;
    return fail(why, PKSEED_UNAVAILABLE,
                "the state file is damaged or unusable (%s). It is how this daemon notices a "
                "rewound store: if the store is up to date, move %s away and start again",
                db_ok(sql) ? "no identity" : sql->error, path);
}

guard *guard_open(const char *path, fault *why) {
    guard *memory = allocate(sizeof *memory);
    pthread_mutex_init(&memory->lock, NULL);
    memory->sql = (db){.driver = &db_sqlite, .options = {.url = &memory->url, .relaxed = true}};
    if (path && access(path, F_OK) != 0)
        create_file(memory, path);
    use_file(memory, path ? path : ":memory:");
    if (!path)
        db_script(&memory->sql, schema);
    if (!db_ok(&memory->sql))
        fault_set(why, PKSEED_UNAVAILABLE, "cannot create the state file: %s", memory->sql.error);
    else if (check_file(&memory->sql, memory->url.path, why))
        return memory;
    guard_close(memory);
    return NULL;
}

void guard_close(guard *memory) {
    if (!memory)
        return;
    db_close(&memory->sql);
    pthread_mutex_destroy(&memory->lock);
    free(memory);
}

static db *enter(guard *memory) {
    pthread_mutex_lock(&memory->lock);
    return &memory->sql;
}

static void leave(guard *memory, db *caller) {
    if (!db_ok(&memory->sql))
        db_fail(caller, DB_FAILED, "state file %s", memory->sql.error);
    db_reset(&memory->sql);
    pthread_mutex_unlock(&memory->lock);
}

static void leave_written(guard *memory, db *caller) {
    text_copy(memory->unwritable, sizeof memory->unwritable,
              db_ok(&memory->sql) ? "" : memory->sql.error);
    leave(memory, caller);
}

guard_mark guard_read(guard *memory, db *caller, const char *counter) {
    db *sql = enter(memory);
    /* A range that cannot be remembered is thrown away, so do not let retries burn through them. */
    if (memory->unwritable[0])
        db_fail(sql, DB_FAILED, "%s", memory->unwritable);
    const db_rows *row =
        db_query(sql, "SELECT value, reset FROM reached WHERE counter = %s", counter);
    guard_mark mark = {db_number(row, 0, 0), db_number(row, 0, 1)};
    leave(memory, caller);
    return mark;
}

void guard_raise(guard *memory, db *caller, const char *counter, guard_mark mark) {
    db_change(enter(memory),
              "INSERT INTO reached VALUES (%s, %jd, %jd) ON CONFLICT (counter) DO UPDATE"
              " SET value = max(excluded.value, iif(excluded.reset > reset, 0, value)),"
              " reset = max(excluded.reset, reset)",
              counter, mark.value, mark.reset);
    leave_written(memory, caller);
}

void guard_lower(guard *memory, db *caller, const char *counter, int64_t value) {
    db_change(enter(memory), "UPDATE reached SET value = %jd WHERE counter = %s", value, counter);
    leave_written(memory, caller);
}

json_t *guard_list(guard *memory, db *caller, const char *after) {
    const db_rows *rows = db_query(
        enter(memory), "SELECT counter FROM reached WHERE counter > %s ORDER BY counter LIMIT 500",
        after);
    json_t *names = json_array();
    for (size_t i = 0; i < rows->count; i++)
        json_array_append_new(names, json_string_nocheck(db_text(rows, i, 0)));
    leave(memory, caller);
    return names;
}

int64_t guard_identity(guard *memory, db *caller, char owner[OWNER_SIZE]) {
    const db_rows *row = db_query(enter(memory), "SELECT owner, beat FROM identity");
    int64_t beat = db_number(row, 0, 1);
    text_copy(owner, OWNER_SIZE, row->count ? db_text(row, 0, 0) : "");
    leave(memory, caller);
    return beat;
}

void guard_new_identity(guard *memory, db *caller) {
    db_change(enter(memory), "UPDATE identity SET owner = lower(hex(randomblob(16))), beat = 0");
    leave_written(memory, caller);
}

void guard_set_beat(guard *memory, db *caller, int64_t beat) {
    db *sql = enter(memory);
    db_change(sql, "UPDATE identity SET beat = %jd", beat);
    db_query(sql, "PRAGMA wal_checkpoint");
    leave_written(memory, caller);
}
