/* Checks of the store's settings, schema, privileges and clock, each with its fix. */
#include "common/clock.h"
#include "daemon/tasks/tasks.h"

#include <stdlib.h>

enum { SKEW_MAX_MS = 2000 };

typedef struct {
    buffer detail;
    const char *fix; /* NULL when all is well */
} finding;

static void check_durability(task *t, finding *found) {
    const table_facts *facts = &t->on->facts;
    buffer_printf(&found->detail, "%s: %s", facts->server,
                  facts->weakness[0] ? "commits can be lost" : "commits are flushed to disk");
    found->fix = facts->weakness[0] ? facts->weakness : NULL;
}

static void check_schema(task *t, finding *found) {
    const table_facts *facts = &t->on->facts;
    buffer_printf(&found->detail, "%s pk_seed, names to %d characters (%s), values to %jd",
                  facts->adopted ? "adopted" : "own", facts->name_length, facts->collation,
                  facts->value_max);
    if (!facts->narrow)
        return;
    buffer_printf(&found->detail, ", the highest now %jd",
                  db_value(t->sql, "SELECT MAX(value) FROM pk_seed"));
    found->fix = "run 'pkseed widen'";
}

/* Each statement matches no row, but the server still checks the privilege. */
static void check_privileges(task *t, finding *found) {
    static const char *const tables[][2] = {{"pk_seed", "value"},      {"pk_mark", "value"},
                                            {"pk_meta", "value"},      {"pk_daemon", "beat"},
                                            {"pk_definition", "body"}, {"pk_ledger", "width"},
                                            {"pk_void", "who"},        {"pk_claim", "code"},
                                            {"pk_rewound", "reached"}, {"pk_log", "revision"}};
    for (size_t i = 0; i < COUNT_OF(tables) && db_ok(t->sql); i++) {
        const char *table = tables[i][0], *column = tables[i][1];
        db_change(t->sql, "INSERT INTO %-s SELECT * FROM %-s WHERE 0 = 1", table, table);
        db_change(t->sql, "UPDATE %-s SET %-s = %-s WHERE 0 = 1", table, column, column);
        if (i > 0) /* no counter is ever deleted */
            db_change(t->sql, "DELETE FROM %-s WHERE 0 = 1", table);
    }
    bool lacking = t->sql->status == DB_REFUSED || t->sql->status == DB_MISSING;
    buffer_add_text(&found->detail,
                    lacking ? t->sql->error : "every table can be read and written");
    if (!lacking)
        return;
    found->fix = "run the schema (pkseedd --print-schema), and grant SELECT, INSERT, UPDATE and "
                 "DELETE on every pk_ table";
    db_reset(t->sql);
}

static void check_clock(task *t, finding *found) {
    int64_t before = wall_ms(), theirs = db_value(t->sql, "SELECT %-s", t->sql->driver->now_ms);
    int64_t skew = (before + wall_ms()) / 2 - theirs;
    buffer_printf(&found->detail, "this host is %jd ms %s the store", (int64_t)llabs(skew),
                  skew < 0 ? "behind" : "ahead of");
    if (llabs(skew) > SKEW_MAX_MS)
        found->fix = "run NTP on both hosts: dates and snowflake times come from this one's clock";
}

static void check_replication(task *t, finding *found) {
    if (t->sql->driver != &db_mysql) {
        buffer_add_text(&found->detail, "one file on one host");
        return;
    }
    const db_rows *settings = db_query(t->sql, "SHOW GLOBAL VARIABLES WHERE Variable_name IN"
                                               " ('wsrep_on', 'group_replication_group_name')");
    const char *kind = "a single server; a failover to a replica can rewind counters";
    if (t->sql->options.url->host_count > 1)
        found->fix = "list several hosts only for Group Replication: other replicas can lag";
    for (size_t i = 0; i < settings->count; i++) {
        const char *value = db_text(settings, i, 1);
        bool galera = text_equal(db_text(settings, i, 0), "wsrep_on");
        if (galera ? !text_equal(value, "ON") : !value || !*value)
            continue;
        kind = galera ? "Galera, which allows lost updates between nodes" : "Group Replication";
        found->fix = galera ? "write to one node only, or move to Group Replication" : NULL;
    }
    buffer_add_text(&found->detail, kind);
}

static void check_rewinds(task *t, finding *found) {
    int64_t count = rows_count_rewound(t->sql);
    buffer_printf(&found->detail, "counters known to be rewound: %jd", count);
    found->fix = count ? "run 'pkseed recover'" : NULL;
}

json_t *task_doctor(task *t) {
    static const struct {
        const char *name;
        void (*run)(task *, finding *);
    } checks[] = {{"durability", check_durability},   {"schema", check_schema},
                  {"privileges", check_privileges},   {"clock", check_clock},
                  {"replication", check_replication}, {"rewinds", check_rewinds}};
    json_t *rows = json_array();
    bool healthy = true;
    store_describe(t->on);
    for (size_t i = 0; i < COUNT_OF(checks); i++) {
        finding found = {0};
        checks[i].run(t, &found);
        healthy = healthy && !found.fix;
        json_array_append_new(
            rows, json_pack("{ss sb so ss?}", "check", checks[i].name, "passed", !found.fix,
                            "detail", text_json(buffer_text(&found.detail)), "fix", found.fix));
        buffer_free(&found.detail);
    }
    return json_pack("{sb so}", "healthy", healthy, "rows", rows);
}
