/* seed.recover. Every running daemon first checks the counters that it remembers and records how
 * far it had gone; the rewound ones are then raised past the furthest. */
#include <sys/param.h>

#include "daemon/admin/admin.h"

#include "daemon/admin/codes/tree.h"
#include "daemon/admin/counters/margin.h"
#include "daemon/store/heartbeat/daemons.h"
#include "daemon/store/recovery/freeze.h"
#include "daemon/store/recovery/rewinds.h"

enum { SETTLE_MS = 1200, POLL_MS = 200, WAIT_MS = 120000, SHOWN = 1000, LOGGED = 20 };

/* Returns how many have not answered. */
static int64_t ask_every_daemon(task *task) {
    store *store = task->store;
    /* A restore may have taken daemons off the list. They are back on it after one heartbeat. */
    store->pause(SETTLE_MS);
    task_begin(task);
    definitions_write(store, task->gate.state.revision, KIND_REWIND_CHECK, EVERY_COUNTER, NULL);
    store_commit(store);

    rewinds_check_all(store, NULL);
    for (int waited = 0;
         waited < WAIT_MS &&
         daemons_count_unchecked(store, task->owner, task->gate.state.revision, true);
         waited += POLL_MS)
        store->pause(POLL_MS);

    freeze_answer(store, task->owner);
    return daemons_count_unchecked(store, task->owner, task->gate.state.revision, false);
}

typedef struct {
    rewound_counter *flagged;
    size_t count;
    int64_t margin;
    bool covers_all; /* the margin is for every counter, and not just the flagged ones */
    json_t *rows;
} recovery;

/* For counters of one table. */
static bool skip_ahead(task *task, const recovery *self, const rewound_counter *flagged,
                       size_t count) {
    row_set **sets = rows_new_sets(task->store, count);
    for (size_t i = 0; i < count; i++) {
        counter_spec *spec = &sets[i]->spec;
        *spec = rows_spec_of_id(flagged[i].id);

        /* The restore may have lost the levels that its rule gained. */
        if (spec->kind != KIND_LAYOUT)
            *spec = (counter_spec){KIND_RULE,   spec->row,     true,
                                   spec->floor, spec->ceiling, .unresolved = true};
    }
    if (!gate_lock(&task->gate, sets, count))
        return false;

    for (size_t i = 0; i < count; i++) {
        row_set *set = sets[i];
        int64_t base = MAX(flagged[i].reached, set->value);
        int64_t value = rows_add_within(base, self->margin, set->ceiling);
        set->target = self->covers_all ? base : value;
        if (json_array_size(self->rows) < SHOWN)
            json_array_append_new(
                self->rows, json_pack("{so sI sI}", "counter", text_json(flagged[i].id), "was",
                                      (json_int_t)set->value, "value", (json_int_t)value));
    }
    if (!gate_raise(&task->gate, sets, count))
        return false;

    if (count > 0 && !task->args->dry_run && sets[0]->spec.kind == KIND_LAYOUT)
        tree_close_lost_gaps(task, sets, count);
    return true;
}

static json_t *lift_margin(task *task) {
    task_begin(task);
    freeze_lift_margin(task->store);
    if (task->gate.state.margin > 0)
        task_commit(task, "margin",
                    json_pack("{sI}", "margin", (json_int_t)task->gate.state.margin),
                    json_pack("{si}", "margin", 0));
    return json_pack("{sI sb}", "lifted", (json_int_t)task->gate.state.margin, "dry_run",
                     task->args->dry_run);
}

static bool commit_recovery(task *task, const recovery *self) {
    int64_t covered = self->covers_all ? margin_cover_all(task, self->margin) : 0;
    if (covered < 0)
        return false;
    if (self->covers_all && self->margin > 0)
        task_warn(task,
                  "all %jd counters skip %jd. So does each new one, since the restore may have "
                  "lost its row, until 'pkseed recover --lift'",
                  covered, self->margin);

    /* No hold has kept the daemons from caching numbers that were issued before. */
    if (task->args->seed.all)
        gate_drop_caches(&task->gate);

    json_t *sample = json_array();
    for (size_t i = 0; i < MIN(json_array_size(self->rows), LOGGED); i++)
        json_array_append(sample, json_array_get(self->rows, i));
    rewinds_clear(task->store, self->flagged, self->count);
    task_commit(task, "rewound counters", NULL,
                json_pack("{sI sI sI so}", "counters", (json_int_t)self->count, "covered",
                          (json_int_t)covered, "margin", (json_int_t)self->margin, "first",
                          sample));
    freeze_note_margins(task->store);
    return true;
}

static bool carry_out(task *task, const recovery *self) {
    size_t marks = 0; /* which sort first */
    while (marks < self->count && rows_spec_of_id(self->flagged[marks].id).kind == KIND_LAYOUT)
        marks++;
    if (!skip_ahead(task, self, self->flagged + marks, self->count - marks) ||
        !skip_ahead(task, self, self->flagged, marks))
        return false;

    if (self->margin > 0 && !self->covers_all)
        task_warn(task, "the margin is only for counters that were found rewound. To have every "
                        "counter skip it, as after a restore that no daemon remembers, add --all");
    return task->args->dry_run || (self->count == 0 && !self->covers_all) ||
           commit_recovery(task, self);
}

json_t *recover_counters(task *task) {
    const seed_arguments *args = &task->args->seed;
    if (args->lift)
        return lift_margin(task);

    int64_t unheard = ask_every_daemon(task);
    task_begin(task);
    unheard = MAX(unheard, task->gate.state.owing);

    recovery self = {.rows = task_keep(task, json_array())};
    self.count = rewinds_lock(task->store, &self.flagged);
    bool unseen = args->all || task->gate.state.owing > 0,
         blind = unseen || (self.count > 0 && (unheard > 0 || task->store->facts.adopted));
    if (blind && !task->args->dry_run && args->margin == ABSENT)
        return task_refuse(task, PKSEED_CONFLICT,
                           "%s may have reserved further than is known. Give 'margin': more than "
                           "they could have reserved from one counter since the store's data",
                           unheard || args->all
                               ? "daemons that are not running (see 'pkseed daemons')"
                               : "other services on this adopted table");

    int64_t lost = margin_lost(task, self.flagged, self.count);
    self.margin = rows_add_within(MAX(args->margin, 0), lost, INT64_MAX);
    self.covers_all = unseen || lost > 0;
    if (!carry_out(task, &self))
        return NULL;

    return json_pack(
        "{sO sI sI sb so* sb}", "rows", self.rows, "counters", (json_int_t)self.count,
        "daemons_unheard", (json_int_t)unheard, "needs_margin", blind, "suggested_margin",
        task->gate.state.owing > 0 && task->args->dry_run ? json_integer(margin_suggest(task))
                                                          : NULL,
        "dry_run", task->args->dry_run);
}
