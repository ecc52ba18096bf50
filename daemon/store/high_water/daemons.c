/* Who this daemon is, its last heartbeat, and the other daemons that it has seen. */
#include "daemon/store/high_water/file.h"

high_water_visit high_water_last_visit(high_water *high_water) {
    pthread_mutex_lock(&high_water->lock);
    high_water_visit visit = high_water->visit;
    pthread_mutex_unlock(&high_water->lock);
    return visit;
}

void high_water_new_identity(high_water *high_water, db *caller) {
    db *own = file_enter(high_water);
    db_change(own, "UPDATE identity SET owner = lower(hex(randomblob(16))), beat = 0");
    file_read_visit(high_water);
    file_leave_written(high_water, caller);
}

void high_water_set_visit(high_water *high_water, db *caller, const high_water_visit *visit) {
    db *own = file_enter(high_water);
    high_water->visit.fence = visit->fence;

    db_begin(own);
    db_later(own, "UPDATE identity SET beat = %jd", visit->beat);
    db_later(own, "UPDATE visit SET server = %jd, started = %jd, weak = %jd, awaits_recovery = %jd",
             visit->server.id, visit->server.started, (int64_t)visit->server.is_weak,
             (int64_t)visit->awaits_recovery);
    db_commit(own);
    file_read_visit(high_water);

    db_query(own, "PRAGMA wal_checkpoint");
    file_leave_written(high_water, caller);
}

void high_water_adopt_store(high_water *high_water, db *caller, int64_t store_id) {
    db *own = file_enter(high_water);
    db_change(own, "UPDATE visit SET store = %jd", store_id);
    file_read_visit(high_water);
    file_leave_written(high_water, caller);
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

    db *own = file_enter(high_water);
    db_change(
        own,
        "INSERT INTO daemon VALUES %-s ON CONFLICT (owner) DO UPDATE SET beat = excluded.beat,"
        " seen_ms = excluded.seen_ms, node = excluded.node, recoveries = excluded.recoveries"
        " WHERE excluded.beat > beat",
        values.data);
    file_leave(high_water, caller);
}

void high_water_forget_daemons(high_water *high_water, db *caller, int64_t now_ms) {
    db *own = file_enter(high_water);
    db_change(own, "DELETE FROM daemon WHERE seen_ms < %jd", now_ms - HIGH_WATER_MEMORY_MS);
    file_leave(high_water, caller);
}

json_t *high_water_daemons(high_water *high_water, db *caller) {
    db *own = file_enter(high_water);
    const db_rows *rows = db_query(own, "SELECT owner, beat, recoveries, node FROM daemon");

    json_t *all = json_object();
    for (size_t i = 0; i < rows->count; i++) {
        json_t *last = json_object();
        json_object_set_new(last, "beat", json_integer(db_number(rows, i, 1)));
        json_object_set_new(last, "recoveries", json_integer(db_number(rows, i, 2)));
        json_object_set_new(last, "node", json_integer(db_number(rows, i, 3)));
        json_object_set_new_nocheck(all, db_text(rows, i, 0), last);
    }

    file_leave(high_water, caller);
    return all;
}
