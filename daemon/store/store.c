#include "daemon/store/store.h"

#include <stdlib.h>
#include <string.h>

enum { RACES_MAX = 8, NO_TRANSACTION = 0 };

void store_key(bool ignores_case, const char *name, char key[NAME_SIZE]) {
    if (ignores_case)
        text_fold(key, NAME_SIZE, name);
    else
        text_copy(key, NAME_SIZE, name);
}

const char *store_kept_key(store *store, const char *name) {
    char *key = db_keep(&store->db, name);
    if (store->facts.ignores_case)
        text_fold(key, strlen(key) + 1, name);
    return key;
}

const char *store_row_column(const store *store) {
    return store->facts.ignores_case ? CASELESS(&store->db, "type") : "type";
}

void store_put_number(store *store, db_writing how, const char *table, const char *name,
                      int64_t value) {
    SCOPED_BUFFER row = {0};
    db_add(&store->db, &row, "(%s,%jd)", name, value);
    db_insert(&store->db, how, table, "name, value", &row);
}

const char *store_keep(store *store, const char *text) {
    return db_keep(&store->db, text);
}

void *store_allocate(store *store, size_t size) {
    return db_allocate(&store->db, size);
}

bool store_ok(const store *store) {
    return db_ok(&store->db);
}

bool store_send(store *store) {
    return db_send(&store->db);
}

/* Notes of no transaction are still good, but those of one that has ended were rolled back. */
static void settle_notes(store *store, int64_t transaction) {
    if (store->notes_of == NO_TRANSACTION && transaction != NO_TRANSACTION)
        store_save_notes(store);
    else if (store->notes_of != transaction)
        buffer_free(&store->notes);

    store->notes_of = transaction;
}

void store_note(store *store, note_kind kind, const char *text, const char *detail) {
    const db *db = &store->db;
    settle_notes(store, db->in_transaction ? db->transactions : NO_TRANSACTION);
    high_water_add_note(store->high_water, &store->notes, kind, text, detail);
}

void store_save_notes(store *store) {
    high_water_save_notes(store->high_water, &store->db, store->fence, &store->notes);
    buffer_free(&store->notes);
}

bool store_commit(store *store) {
    settle_notes(store, store->db.transactions);
    if (db_commit(&store->db))
        store_save_notes(store);

    return store_ok(store);
}

void store_keep_alive(store *store) {
    if (!store->db.handle || !store->db.driver->remote)
        return;

    db_value(&store->db, "SELECT 1");
    db_reset(&store->db);
}

/* `marks` ends in '#', so the range ends at '$', which is the next character. */
static void add_range(store *store, buffer *out, const char *column, name type, const char *marks) {
    SCOPED_BUFFER low = {0};
    buffer_printf(&low, "%s%s", type.key, marks);

    char *high = db_keep(&store->db, low.data);
    high[low.length - 1] = '$';

    db_add(&store->db, out, "(%-s = %s OR (%-s > %s AND %-s < %s))", column, type.key, column,
           low.data, column, high);
}

void store_add_type_range(store *store, buffer *out, const char *column, name type) {
    add_range(store, out, column, type, "#");
}

void store_add_scope_range(store *store, buffer *out, const char *column, name type) {
    add_range(store, out, column, type, "##");
}

void store_end_page(store *store) {
    db *db = &store->db;
    if (db_ok(db) && db->in_transaction) {
        db_rollback(db);
        db_send(db);
        db->in_transaction = !db_ok(db);
    }
    db_forget(db);
}

void store_explain_unfit(const char *error, fault *why) {
    fault_set(why, PKSEED_BAD_REQUEST,
              "pk_seed.type cannot hold this name: run 'pkseed widen' (%s)", error);
}

bool store_can_read(store *store, const char *query) {
    db *db = &store->db;
    db_send(db);
    if (!db_ok(db))
        return false;

    db_try(db);
    db_query(db, "%-s WHERE 0 = 1", query);
    if (db->status != DB_MISSING && db->status != DB_REFUSED)
        return db_ok(db);

    db_recover(db);
    db->dropped = false;
    return false;
}

void store_check_usable(store *store, const table_facts *facts) {
    if (!facts->unique || !facts->name_length || !facts->value_max || !facts->version_max)
        db_fail(&store->db, DB_REFUSED,
                "pk_seed cannot be adopted: it needs a text column 'type' that is a unique key, "
                "and whole-number columns 'value' and 'version'");
}

void store_describe(store *store) {
    table_facts facts;
    store->db.driver->describe(&store->db, &facts);
    if (!facts.exists)
        db_fail(&store->db, DB_MISSING, "the table pk_seed is missing");

    store_check_usable(store, &facts);
    if (*facts.keyless)
        db_fail(&store->db, DB_FAILED,
                "%s has no primary key. Unless a dump is still loading, load it again, whole",
                facts.keyless);
    if (facts.repair) /* which the next heartbeat runs */
        db_fail(&store->db, DB_FAILED, "pk_seed is waiting for %s", facts.repair);
    if (store_ok(store))
        store->facts = facts;
}

static void run_once(store *store, job *job) {
    db *db = &store->db;
    if (job->abandoned)
        db_fail(db, DB_BUSY, "not begun by its deadline");
    if (!store->facts.exists && !job->diagnoses)
        store_describe(store);

    store->fence = high_water_last_visit(store->high_water).fence;
    store->is_astray = false;
    job->run(job, store);

    settle_notes(store, NO_TRANSACTION);
    if (store_ok(store))
        store_save_notes(store);
    buffer_free(&store->notes);

    job->status = db->status;
    job->error[0] = '\0';
    if (!db_ok(db))
        text_copy(job->error, sizeof job->error, db->error);
}

void store_run(store *store, job *job) {
    db *db = &store->db;

    for (;;) {
        bool was_connected = db->handle != NULL;
        bool facts_are_old = store->facts.exists;
        run_once(store, job);

        /* The connection had died while it was idle. A job's first trip only reads, or reserves,
         * and a reservation that is made twice merely skips numbers. */
        bool again = was_connected && db->dropped && db->trips == 1;

        if (!again && db->status == DB_RACE) {
            job->races++;
            again = job->races < RACES_MAX;
        }

        if (db->status == DB_UNFIT && facts_are_old && !job->diagnoses) {
            store->facts.exists = false; /* the table may have been widened */
            again = true;
        }

        /* Its connection may lead to a server that the heartbeat has left. */
        if (store->is_astray && job->pool != POOL_HEARTBEAT && db->driver->remote)
            db->dropped = true;

        db_reset(db);
        if (!again)
            return;

        if (job->races > 1)
            store->pause(1 + random() % (1 << job->races));
    }
}
