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
    for (int waited = 0; waited < WAIT_MS; waited += POLL_MS) {
        int64_t pending =
            daemons_count_unchecked(store, task->owner, task->gate.state.revision, true);
        if (pending == 0)
            break;

        store->pause(POLL_MS);
    }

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
            *spec = (counter_spec){.kind = KIND_RULE,
                                   .row = spec->row,
                                   .defined = true,
                                   .floor = spec->floor,
                                   .ceiling = spec->ceiling,
                                   .unresolved = true};
    }

    if (!gate_lock(&task->gate, sets, count))
        return false;

    for (size_t i = 0; i < count; i++) {
        row_set *set = sets[i];
        int64_t base = MAX(flagged[i].reached, set->value);
        int64_t value = rows_add_within(base, self->margin, set->ceiling);

        /* A margin for all is added later, to every row at once. */
        set->target = self->covers_all ? base : value;

        if (json_array_size(self->rows) < SHOWN)
            json_array_append_new(
                self->rows, json_pack("{so sI sI}", "counter", text_json(flagged[i].id), "was",
                                      (json_int_t)set->value, "value", (json_int_t)value));
    }

    if (!gate_raise(&task->gate, sets, count))
        return false;

    bool are_marks = count > 0 && sets[0]->spec.kind == KIND_LAYOUT;
    if (are_marks && !task->args->dry_run)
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
    int64_t covered = 0;
    if (self->covers_all)
        covered = margin_cover_all(task, self->margin);
    if (covered < 0)
        return false;

    if (self->covers_all && self->margin > 0)
        task_warn(task,
                  "all %jd counters skip %jd. So does each new one, since the restore may have "
                  "lost its row, until 'pkseed recover --lift'",
                  covered, self->margin);

    /* No freeze has kept the daemons from caching numbers that were issued before. */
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

    if (!skip_ahead(task, self, self->flagged + marks, self->count - marks))
        return false;
    if (!skip_ahead(task, self, self->flagged, marks))
        return false;

    if (self->margin > 0 && !self->covers_all)
        task_warn(task, "the margin is only for counters that were found rewound. To have every "
                        "counter skip it, as after a restore that no daemon remembers, add --all");

    bool has_work = self->count > 0 || self->covers_all;
    if (!has_work || task->args->dry_run)
        return true;

    return commit_recovery(task, self);
}

static json_t *refuse_without_margin(task *task, int64_t unheard) {
    const char *who = "other services on this adopted table";
    if (unheard > 0 || task->args->seed.all)
        who = "daemons that are not running (see 'pkseed daemons')";

    return task_refuse(task, PKSEED_CONFLICT,
                       "%s may have reserved further than is known. Give 'margin': more than "
                       "they could have reserved from one counter since the store's data",
                       who);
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

    bool is_frozen = task->gate.state.owing > 0;
    bool any_may_be_rewound = args->all || is_frozen;
    bool has_unknown_writers = unheard > 0 || task->store->facts.adopted;
    bool needs_margin = any_may_be_rewound || (self.count > 0 && has_unknown_writers);
    if (needs_margin && !task->args->dry_run && args->margin == ABSENT)
        return refuse_without_margin(task, unheard);

    int64_t lost = margin_lost(task, self.flagged, self.count);
    self.margin = rows_add_within(MAX(args->margin, 0), lost, INT64_MAX);
    self.covers_all = any_may_be_rewound || lost > 0;
    if (!carry_out(task, &self))
        return NULL;

    json_t *suggested = NULL;
    if (is_frozen && task->args->dry_run)
        suggested = json_integer(margin_suggest(task));

    return json_pack("{sO sI sI sb so* sb}", "rows", self.rows, "counters", (json_int_t)self.count,
                     "daemons_unheard", (json_int_t)unheard, "needs_margin", needs_margin,
                     "suggested_margin", suggested, "dry_run", task->args->dry_run);
}
