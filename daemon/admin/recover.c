/* seed.recover. Every running daemon first checks the counters that it remembers and records how
 * far it had gone; the rewound ones are then raised past the furthest. */
#include <sys/param.h>

#include "daemon/admin/admin.h"

#include "daemon/admin/margin.h"
#include "daemon/admin/tree.h"
#include "daemon/store/daemons.h"
#include "daemon/store/hold.h"
#include "daemon/store/rewinds.h"

enum { SETTLE_MS = 1200, POLL_MS = 200, WAIT_MS = 120000, SHOWN = 1000, LOGGED = 20 };

/* Returns how many have not answered. */
static int64_t ask_every_daemon(task *task) {
    store *store = task->store;
    /* A restore may have taken daemons off the list. They are back on it after one heartbeat. */
    store->pause(SETTLE_MS);
    task_begin(task);
    definitions_write(store, task->state.revision, KIND_SWEEP, EVERY_COUNTER, NULL);
    store_commit(store);

    rewinds_sweep(store, NULL);
    for (int waited = 0;
         waited < WAIT_MS && daemons_count_unswept(store, task->owner, task->state.revision, true);
         waited += POLL_MS)
        store->pause(POLL_MS);

    hold_answer(store, task->owner);
    hold_answer_for_swept(store, task->state.revision);
    return daemons_count_unswept(store, task->owner, task->state.revision, false);
}

/* For counters of one table. */
static bool skip_ahead(task *task, const rewound_counter *flagged, size_t count, json_t *rows) {
    row_set **sets = task_new_sets(task, count);
    for (size_t i = 0; i < count; i++) {
        counter_spec *spec = &sets[i]->spec;
        *spec = rows_spec_of_id(flagged[i].id);
        if (spec->kind !=
            KIND_LAYOUT) /* the restore may have lost the levels that its rule gained */
            *spec = (counter_spec){KIND_RULE, spec->row, true, spec->floor, spec->ceiling};
    }
    rows_read(task->store, sets, count, ROWS_WAIT);

    for (size_t i = 0; i < count; i++) {
        row_set *set = sets[i];
        int64_t base = MAX(flagged[i].reached, set->value);
        int64_t value = base + MAX(MIN(task->args->seed.margin, set->ceiling - base), 0);
        set->target =
            task->state.owing > 0 ? base : value; /* then every row gets the margin, later */
        if (json_array_size(rows) < SHOWN)
            json_array_append_new(rows, json_pack("{so sI sI}", "counter", text_json(flagged[i].id),
                                                  "was", (json_int_t)set->value, "value",
                                                  (json_int_t)value));
    }
    if (!task_raise(task, sets, count, false))
        return false;

    if (count > 0 && !task->args->dry_run)
        (sets[0]->spec.kind == KIND_LAYOUT ? tree_seal_lost_gaps : tree_seal_counters)(task, sets,
                                                                                       count);
    return true;
}

static json_t *lift_margin(task *task) {
    task_begin(task);
    hold_lift_margin(task->store);
    if (task->state.margin > 0)
        task_commit(task, "margin", json_pack("{sI}", "margin", (json_int_t)task->state.margin),
                    json_pack("{si}", "margin", 0));
    return json_pack("{sI sb}", "lifted", (json_int_t)task->state.margin, "dry_run",
                     task->args->dry_run);
}

static bool commit_recovery(task *task, const rewound_counter *flagged, size_t count,
                            const json_t *rows) {
    int64_t margin = task->args->seed.margin,
            covered = task->state.owing > 0 ? margin_cover_all(task, margin) : 0;
    if (covered < 0)
        return false;
    if (task->state.owing > 0 && margin > 0)
        task_warn(task,
                  "all %jd counters skip %jd. So does each new one, since the restore may have "
                  "lost its row, until 'pkseed recover --lift'",
                  covered, margin);

    json_t *sample = json_array();
    for (size_t i = 0; i < MIN(json_array_size(rows), LOGGED); i++)
        json_array_append(sample, json_array_get(rows, i));
    rewinds_clear(task->store, flagged, count);
    task_commit(task, "rewound counters", NULL,
                json_pack("{sI sI sI so}", "counters", (json_int_t)count, "covered",
                          (json_int_t)covered, "margin", (json_int_t)MAX(margin, 0), "first",
                          sample));
    return true;
}

json_t *recover_counters(task *task) {
    if (task->args->seed.lift)
        return lift_margin(task);

    int64_t unheard = ask_every_daemon(task);
    task_begin(task);
    unheard = MAX(unheard, task->state.owing);

    rewound_counter *flagged;
    size_t count = rewinds_lock(task->store, &flagged);
    bool held = task->state.owing > 0,
         blind = held || (count > 0 && (unheard > 0 || task->store->facts.adopted));
    if (blind && !task->args->dry_run && task->args->seed.margin == ABSENT)
        return task_refuse(task, PKSEED_CONFLICT,
                           "%s may have reserved further than is known. Give 'margin': more than "
                           "they could have reserved from one counter since the store's data",
                           unheard ? "daemons that are not running (see 'pkseed daemons')"
                                   : "other services on this adopted table");

    size_t marks = 0; /* which sort first */
    while (marks < count && rows_spec_of_id(flagged[marks].id).kind == KIND_LAYOUT)
        marks++;
    json_auto_t *rows = json_array();
    if (!skip_ahead(task, flagged + marks, count - marks, rows) ||
        !skip_ahead(task, flagged, marks, rows))
        return NULL;

    if ((count > 0 || held) && !task->args->dry_run && !commit_recovery(task, flagged, count, rows))
        return NULL;
    return json_pack("{sO sI sI sb so* sb}", "rows", rows, "counters", (json_int_t)count,
                     "daemons_unheard", (json_int_t)unheard, "needs_margin", blind,
                     "suggested_margin",
                     held && task->args->dry_run ? json_integer(margin_suggest(task)) : NULL,
                     "dry_run", task->args->dry_run);
}
