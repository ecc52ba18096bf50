/* The stores, and what is done to them behind the daemons' backs. Daemons make their own tables. */
#include "tests/sim/sim.h"

#include <stdio.h>
#include <unistd.h>

#define WIDE_TABLE \
    "CREATE TABLE pk_seed (type varchar(191) PRIMARY KEY, value bigint, version bigint)"
#define JAVA_TABLE "CREATE TABLE pk_seed (type varchar(30) PRIMARY KEY, value int, version int)"

/* Whoever holds a lock is further up this thread's stack, so a wait could only run out. */
sim_server sim_mariadb = {
    .driver = "mysql",
    .url = "mysql://root@localhost/%s?socket=%s",
    .home = "mysql",
    .create = "CREATE DATABASE %-s CHARACTER SET utf8mb4",
    .drop = "DROP DATABASE %-s",
    .list_tables = "SHOW TABLES",
    .set_up = "SET SESSION innodb_lock_wait_timeout = 0, lock_wait_timeout = 0,"
              " wait_timeout = 86400;\n",
    .be_patient = "SET SESSION innodb_lock_wait_timeout = 60, lock_wait_timeout = 60;\n",
    .clean_up = "ROLLBACK;\nDO RELEASE_ALL_LOCKS();\n",
    /* With no time to wait, it would abort the statement instead of skipping. */
    .before_skipping = "SET STATEMENT innodb_lock_wait_timeout = 1 FOR ",
};

/* A schema is made far sooner than a database. */
sim_server sim_postgresql = {
    .driver = "postgresql",
    .url = "postgresql://root@/postgres?options=-csearch_path%%3D%s&%s",
    .home = "public",
    .create = "CREATE SCHEMA %-s",
    .drop = "DROP SCHEMA %-s CASCADE",
    .list_tables = "SELECT tablename FROM pg_tables WHERE schemaname = current_schema ORDER BY 1",
    .set_up = "",
    .be_patient = "",
    .clean_up = "ROLLBACK;\n",
    .before_skipping = "",
    .drop_keys = "ALTER TABLE pk_ledger DROP CONSTRAINT pk_ledger_pkey;\n"
                 "ALTER TABLE pk_claim DROP CONSTRAINT pk_claim_pkey;\n"
                 "DROP INDEX pk_claim_folded;\n",
    /* A row that came twice is taken out, and left to the oracle to find. */
    .make_keys = "DELETE FROM pk_ledger a USING pk_ledger b WHERE a.ctid > b.ctid"
                 " AND a.space = b.space AND a.request_key = b.request_key;\n"
                 "DELETE FROM pk_claim a USING pk_claim b WHERE a.ctid > b.ctid"
                 " AND a.tree = b.tree AND lower(a.code) = lower(b.code);\n"
                 "ALTER TABLE pk_ledger ADD PRIMARY KEY (space, request_key);\n"
                 "ALTER TABLE pk_claim ADD PRIMARY KEY (tree, code);\n"
                 "CREATE UNIQUE INDEX pk_claim_folded ON pk_claim (tree, lower(code));\n",
};

const store_kind store_kinds[] = {
    {"sqlite", .server = NULL},
    {"mariadb", &sim_mariadb, .collation = "utf8mb4_uca1400_as_ci"},
    {"general_ci", &sim_mariadb, "utf8mb4_general_ci",
     .adopted_table = JAVA_TABLE " COLLATE utf8mb4_general_ci"},
    {"bin", &sim_mariadb, "utf8mb4_bin", WIDE_TABLE " COLLATE utf8mb4_bin", .minds_case = true},
    {"myisam", &sim_mariadb, "utf8mb4_general_ci",
     .adopted_table = WIDE_TABLE " ENGINE=MyISAM COLLATE utf8mb4_general_ci"},
    {"postgresql", .server = &sim_postgresql},
    {"postgresql_adopted", &sim_postgresql, .adopted_table = JAVA_TABLE, .minds_case = true},
    {0},
};

static sim_store mariadb, postgresql; /* for what needs no store of ours */
static json_t *comparisons;           /* the server's answers so far */

const store_kind *store_kind_named(const char *name) {
    for (const store_kind *kind = store_kinds; kind->name; kind++)
        if (text_equal(kind->name, name))
            return kind;
    return NULL;
}

static db *checked(db *direct) {
    if (!db_ok(direct))
        sim_give_up("the simulator's own SQL failed: %s", direct->error);
    db_forget(direct);
    return direct;
}

static void connect_to_server(sim_store *self, const char *name) {
    const sim_server *server = self->kind->server;
    if (!server->socket)
        sim_give_up("a store of the kind %s needs its server: see --help", self->kind->name);

    fault why;
    SCOPED_BUFFER url = {0};
    buffer_printf(&url, server->url, name, server->socket);
    if (!url_parse(url.data, &self->url, &why))
        sim_give_up("%s", why.message);

    self->direct = (db){.driver = self->url.driver,
                        .options = {.url = &self->url, .patience_seconds = 600, .lock_wait_ms = 1}};
    db_script(&self->direct, server->set_up);
}

static db *server_direct(const sim_server *server) {
    sim_store *home = server == &sim_mariadb ? &mariadb : &postgresql;
    if (!home->kind) {
        home->kind = store_kind_named(server == &sim_mariadb ? "mariadb" : "postgresql");
        connect_to_server(home, server->home);

        /* It drops stores, which sessions that are still ending may hold. */
        home->direct.options.lock_wait_ms = 60000;
        db_script(&home->direct, server->be_patient);
    }
    return checked(&home->direct);
}

void sim_leave_server(void) {
    db_close(&mariadb.direct);
    db_close(&postgresql.direct);
    json_decref(comparisons);
}

static void open_store(sim_store *self) {
    const sim_server *server = self->kind->server;
    if (!server) {
        self->url = (store_url){.driver = &db_sqlite, .path = ":memory:"};
        self->direct = (db){.driver = &db_sqlite, .options = {.url = &self->url, .relaxed = true}};
        db_value(&self->direct, "SELECT 1");
        return;
    }

    snprintf(self->name, sizeof self->name, "explorer_%d_%d", (int)getpid(),
             (int)(self - sim.stores));
    db_change(server_direct(server), server->create, self->name);
    connect_to_server(self, self->name);
    if (self->kind->adopted_table)
        db_change(&self->direct, "%-s", self->kind->adopted_table);
}

db *sim_store_direct(sim_store *self) {
    if (!self->direct.driver)
        open_store(self);
    return checked(&self->direct);
}

void sim_store_close(sim_store *self) {
    if (!self->direct.driver)
        return;

    while (self->idle.length > 0) {
        db idle = {.driver = self->direct.driver, .handle = g_queue_pop_head(&self->idle)};
        db_close(&idle);
    }
    if (self->kind->server)
        db_change(server_direct(self->kind->server), self->kind->server->drop, self->name);

    db_close(checked(&self->direct));
    g_queue_clear_full(&self->backup, free);
}

static void dump_table(db *direct, const char *table, buffer *out) {
    const db_rows *rows = db_query(direct, "SELECT * FROM %-s", table);
    db_add(direct, out, "DELETE FROM %-s;\n", table);

    for (size_t row = 0; row < rows->count; row++) {
        SCOPED_BUFFER cells = {0};
        for (size_t column = 0; column < rows->columns; column++)
            db_add_item(direct, &cells, db_text(rows, row, column));
        db_add(direct, out, "INSERT INTO %-s VALUES (%-s);\n", table, cells.data);
    }
}

static const db_rows *list_tables(sim_store *self) {
    if (self->kind->server)
        return db_query(sim_store_direct(self), "%-s", self->kind->server->list_tables);
    return db_query(sim_store_direct(self),
                    "SELECT name FROM sqlite_master WHERE type = 'table' ORDER BY name");
}

void sim_back_up(sim_store *self) {
    const db_rows *tables = list_tables(self);
    g_queue_clear_full(&self->backup, free);

    for (size_t i = 0; i < tables->count; i++) {
        buffer dump = {0};
        dump_table(&self->direct, db_text(tables, i, 0), &dump);
        g_queue_push_tail(&self->backup, dump.data);
    }
}

void sim_restore(sim_store *self, int most_tables) {
    for (int i = 0; i < most_tables && self->backup.length > 0; i++) {
        char *dump = g_queue_pop_head(&self->backup);
        db_script(sim_store_direct(self), dump);
        free(dump);
    }
}

void sim_set_keys(sim_store *self, bool are_there) {
    const sim_server *server = self->kind->server;
    db_script(sim_store_direct(self), are_there ? server->make_keys : server->drop_keys);
}

const char *sim_row_at(sim_store *self, int place) {
    if (!self->direct.driver)
        return NULL;

    db *direct = sim_store_direct(self);
    const db_rows *rows = db_query(direct, "SELECT type FROM pk_seed ORDER BY type");
    db_recover(direct); /* there may be no table yet */

    if (rows->count == 0)
        return NULL;
    return g_intern_string(db_text(rows, (size_t)place % rows->count, 0));
}

void sim_lower_row(sim_store *self, const char *row) {
    db *direct = sim_store_direct(self);
    int64_t value = db_value(direct, "SELECT value FROM pk_seed WHERE type = %s", row);
    db_change(direct, "UPDATE pk_seed SET value = %jd WHERE type = %s", value / 2, row);
    db_recover(direct);
}

/* Returns the first of the numbers that it has won, or 0. */
static int64_t reserve_as_java(sim_store *self, const char *type, int64_t count) {
    db *direct = sim_store_direct(self);
    const db_rows *row =
        db_query(direct, "SELECT value, version FROM pk_seed WHERE type = %s", type);
    bool exists = row->count > 0;
    int64_t value = db_number(row, 0, 0);
    int64_t version = db_number(row, 0, 1);
    db_recover(direct);

    sim_maybe_interleave();

    int64_t changed;
    if (exists)
        changed = db_change(direct,
                            "UPDATE pk_seed SET value = %jd, version = version + 1"
                            " WHERE type = %s AND version = %jd",
                            value + count, type, version);
    else
        changed = db_change(direct, "INSERT INTO pk_seed VALUES (%s, %jd, 1)", type, count);
    db_recover(direct);

    return changed == 1 ? value + 1 : 0;
}

/* The Java service shares pk_seed, under an optimistic lock on `version`. */
void sim_java_issues(sim_store *self, const char *type) {
    enum { COUNT = 3 };
    json_auto_t *request = json_pack("{ss ss sb}", "op", "serial", "type", type, "java", true);
    exchange *asked = sim_new_exchange(self, request);
    sim.on_sent(asked);

    int64_t first = reserve_as_java(self, type, COUNT);
    json_t *ids = json_array();
    for (int i = 0; first > 0 && i < COUNT; i++)
        json_array_append_new(ids, json_sprintf("%06jd", first + i));

    sim_trace("the Java service is given the numbers from %jd", first);
    sim_answer(asked, json_pack("{sb so}", "ok", first > 0, "ids", ids));
}

bool sim_collation_equates(const char *collation, const char *a, const char *b) {
    if (!comparisons)
        comparisons = json_object();

    /* In most rows a name does not come last, where the server would pass over blanks. */
    SCOPED_BUFFER question = {0};
    db_add(server_direct(&sim_mariadb), &question,
           "SELECT CONCAT(%s, '-') = CONCAT(%s, '-') COLLATE %-s", a, b, collation);
    if (!json_object_get(comparisons, question.data)) {
        int64_t equal = db_value(server_direct(&sim_mariadb), "%-s", question.data);
        json_object_set_new(comparisons, question.data, json_boolean(equal));
    }
    return get_flag(comparisons, question.data);
}
