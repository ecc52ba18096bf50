/* seed.recover. Every running daemon first checks the counters that it remembers and records how
 * far it had gone; the rewound ones are then raised past the furthest. */
#include "daemon/tasks/tasks.h"

enum { RUNNING_MS = 10000, SETTLE_MS = 1200, POLL_MS = 200, WAIT_MS = 120000, SHOWN = 1000 };

static int64_t count_unheard(task *t, int64_t revision, bool running_only) {
    const char *now = t->sql->driver->now_ms;
    SCOPED_BUFFER running = {0};
    if (running_only)
        db_add(t->sql, &running, " AND seen_ms > %-s - %jd AND expires_ms > %-s", now,
               (int64_t)RUNNING_MS, now);
    return db_value(t->sql,
                    "SELECT COUNT(*) FROM pk_daemon WHERE owner <> %s AND swept <> %jd"
                    " AND (swept < %jd OR swept > (SELECT value FROM pk_meta"
                    " WHERE name = 'revision'))%-s",
                    t->owner, revision, revision, buffer_text(&running));
}

static int64_t ask_every_daemon(task *t) {
    /* A restore may have taken daemons off the list. They are back on it after one heartbeat. */
    t->on->pause(SETTLE_MS);
    task_begin(t);
    change_write_definition(t->sql, t->revision, KIND_SWEEP, EVERY_COUNTER, NULL);
    db_commit(t->sql);
    sweep_counters(t->on, t->revision);
    for (int waited = 0; waited < WAIT_MS && count_unheard(t, t->revision, true); waited += POLL_MS)
        t->on->pause(POLL_MS);
    return count_unheard(t, t->revision, false);
}

static bool skip_ahead(task *t, const char *id, int64_t reached, json_t *rows) {
    counter_spec spec;
    row_set set;
    rows_spec_of_id(id, t->revision, &spec);
    if (spec.kind != KIND_LAYOUT) { /* the restore may have lost the levels that its rule gained */
        spec.kind = KIND_RULE;
        spec.defined = true;
    }
    task_read_counter(t, &spec, &set);
    int64_t base = MAX(reached, set.value);
    int64_t value = base + MAX(MIN(get_number(t->args, "margin", 0), set.ceiling - base), 0);
    if (json_array_size(rows) < SHOWN)
        json_array_append_new(rows, json_pack("{so sI sI}", "counter", text_json(id), "was",
                                              (json_int_t)set.value, "value", (json_int_t)value));
    db_change(t->sql, "DELETE FROM pk_rewound WHERE counter = %s", id);
    return task_raise(t, &set, value);
}

json_t *task_recover(task *t) {
    int64_t unheard = ask_every_daemon(t);
    task_begin(t);
    const db_rows *flagged =
        db_query(t->sql, "SELECT counter, reached FROM pk_rewound ORDER BY 1%-s",
                 t->sql->driver->lock_to_write);
    bool blind = flagged->count > 0 && (unheard > 0 || t->on->facts.adopted);
    if (blind && !t->dry_run && !json_object_get(t->args, "margin"))
        return task_refuse(t, PKSEED_CONFLICT,
                           "%s may have reserved further than is known. Give 'margin': more than "
                           "they could have reserved from one counter since the store's data",
                           unheard ? "daemons that are not running (see 'pkseed daemons')"
                                   : "other services on this adopted table");
    json_auto_t *rows = json_array();
    for (size_t i = 0; i < flagged->count; i++)
        if (!skip_ahead(t, db_text(flagged, i, 0), db_number(flagged, i, 1), rows))
            return NULL;
    if (flagged->count > 0) {
        json_t *sample = json_array();
        for (size_t i = 0; i < MIN(json_array_size(rows), 20); i++)
            json_array_append(sample, json_array_get(rows, i));
        task_commit(t, "rewound counters", NULL,
                    json_pack("{sI so}", "counters", (json_int_t)flagged->count, "first", sample));
    }
    return json_pack("{sO sI sI sb sb}", "rows", rows, "counters", (json_int_t)flagged->count,
                     "daemons_unheard", (json_int_t)unheard, "needs_margin", blind, "dry_run",
                     t->dry_run);
}

void finish_recovery(engine *core, json_t *reply) {
    core->member.rewound = get_flag(reply, "dry_run") ? get_number(reply, "counters", 0) : 0;
}
