/* Checks of the store's settings, schema, privileges and clock, each with its fix. */
#include "daemon/admin/admin.h"

#include "daemon/store/schema/checkup.h"

#include "common/base/clock.h"

#include <stdlib.h>

enum { SKEW_MAX_MS = 2000, ALIKE_SHOWN = 100 };

typedef struct {
    buffer detail;
    const char *fix; /* NULL when all is well */
} finding;

static void check_connection(task *task, finding *found) {
    const char *problem = checkup_connection(task->store, &task->gate.state);
    if (!problem) {
        buffer_add_text(&found->detail, "a new connection can use the store");
        return;
    }

    buffer_add_text(&found->detail, problem);
    found->fix = "put that right on the server or in the daemon's settings; service then resumes";
}

static void check_durability(task *task, finding *found) {
    const table_facts *facts = &task->store->facts;
    if (!facts->weakness[0]) {
        buffer_printf(&found->detail, "%s: commits are flushed to disk", facts->server);
        return;
    }

    buffer_printf(&found->detail, "%s: commits can be lost", facts->server);
    found->fix = facts->weakness;
}

static void check_schema(task *task, finding *found) {
    const table_facts *facts = &task->store->facts;
    buffer_printf(&found->detail,
                  "format %d; %s pk_seed, names to %d characters (%s), values to %jd", STORE_FORMAT,
                  facts->adopted ? "adopted" : "own", facts->name_length, facts->collation,
                  facts->value_max);
    if (!facts->narrow)
        return;

    buffer_printf(&found->detail, ", the highest now %jd", checkup_highest_value(task->store));
    found->fix = "run 'pkseed widen'";
}

static void check_privileges(task *task, finding *found) {
    const char *lacking = checkup_privileges(task->store);
    if (!lacking) {
        buffer_add_text(&found->detail, "every table can be read and written");
        return;
    }

    buffer_add_text(&found->detail, lacking);
    found->fix = "run the schema (pkseedd --print-schema), and grant SELECT, INSERT, UPDATE and "
                 "DELETE on every pk_ table";
}

static void check_clock(task *task, finding *found) {
    int64_t before = wall_ms();
    meta_read_state(task->store, &task->gate.state);
    int64_t skew = (before + wall_ms()) / 2 - task->gate.state.now_ms;

    buffer_printf(&found->detail, "this host is %jd ms %s the store", (int64_t)llabs(skew),
                  skew < 0 ? "behind" : "ahead of");
    if (llabs(skew) > SKEW_MAX_MS)
        found->fix = "run NTP on both hosts: dates and snowflake times come from this one's clock";
}

static void check_replication(task *task, finding *found) {
    static const char *const findings[][2] = {
        [REPLICATION_FILE] = {"one file on one host", NULL},
        [REPLICATION_UNKNOWN] =
            {"none, asynchronous, or the provider's own. A replica that is behind "
             "repeats nothing, but can lose ledger rows",
             NULL},
        [REPLICATION_SEMI_SYNCHRONOUS] = {"semi-synchronous, and a replica acknowledges", NULL},
        [REPLICATION_FALLEN_BACK] = {"semi-synchronous, but it has fallen back to asynchronous",
                                     "bring a replica back, and let it catch up"},
        [REPLICATION_SYNCHRONOUS] = {"synchronous: each commit waits for a standby", NULL},
        [REPLICATION_GALERA] = {"Galera. Nothing is reserved while daemons write to several nodes",
                                NULL},
        [REPLICATION_GROUP] = {"Group Replication, which is synchronous", NULL}};

    replication_kind kind = checkup_replication(task->store);
    buffer_add_text(&found->detail, findings[kind][0]);
    found->fix = findings[kind][1];
}

/* They are right as they are, so this is no failure. */
static void check_spellings(task *task, finding *found) {
    json_auto_t *groups = names_list_alike(task->store, ALIKE_SHOWN + 1);
    if (json_array_size(groups) == 0) {
        buffer_add_text(&found->detail, "no two names fold alike");
        return;
    }

    buffer_add_text(&found->detail, "these fold alike and stay apart, so spell each exactly:");
    for (size_t i = 0; i < MIN(json_array_size(groups), ALIKE_SHOWN); i++) {
        const json_t *group = json_array_get(groups, i);
        if (i > 0)
            buffer_add_text(&found->detail, ";");

        for (size_t j = 0; j < json_array_size(group); j++) {
            if (j > 0)
                buffer_add_text(&found->detail, " and");
            buffer_printf(&found->detail, " '%s'", json_string_value(json_array_get(group, j)));
        }
    }

    if (json_array_size(groups) > ALIKE_SHOWN)
        buffer_add_text(&found->detail, "; and more, which pk_name has under one 'folded'");
}

static void check_rewinds(task *task, finding *found) {
    buffer_printf(&found->detail, "counters known to be rewound: %jd", task->gate.state.rewound);
    if (task->gate.state.rewound)
        found->fix = "run 'pkseed recover'";

    if (task->gate.state.freeze != FREEZE_NONE) {
        buffer_printf(&found->detail, "; nothing is reserved, and %jd daemons have yet to check in",
                      task->gate.state.owing);
        found->fix = "see 'pkseed status'";
    }
}

json_t *run_doctor(task *task) {
    static const struct {
        const char *name;
        void (*run)(struct task *, finding *);
    } checks[] = {{"connection", check_connection}, {"durability", check_durability},
                  {"schema", check_schema},         {"privileges", check_privileges},
                  {"clock", check_clock},           {"replication", check_replication},
                  {"names", check_spellings},       {"rewinds", check_rewinds}};

    json_t *rows = json_array();
    bool healthy = true;

    for (size_t i = 0; i < COUNT_OF(checks); i++) {
        finding found = {0};
        checks[i].run(task, &found);
        healthy = healthy && !found.fix;

        json_array_append_new(
            rows, json_pack("{ss sb so ss?}", "check", checks[i].name, "passed", !found.fix,
                            "detail", text_json(buffer_text(&found.detail)), "fix", found.fix));
        buffer_free(&found.detail);

        /* Without a connection, the others can tell nothing. */
        if (checks[i].run == check_connection && found.fix)
            break;
    }

    return json_pack("{sb so}", "healthy", healthy, "rows", rows);
}
