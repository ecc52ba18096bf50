#include "daemon/admin/counters/recovery.h"

#include <sys/param.h>

#include "daemon/admin/admin.h"

#include "common/base/planted.h"
#include "daemon/admin/codes/tree.h"
#include "daemon/admin/counters/margin.h"
#include "daemon/admin/serials/missing.h"
#include "daemon/store/records/holds.h"
#include "daemon/store/recovery/freeze.h"

enum { SHOWN = 1000, LOGGED = 20 };

bool recovery_begin(task *task, recovery *self) {
    if (!task_begin(task))
        return false;

    store_state *state = &task->gate.state;
    freeze_lock(task->store, state);
    if (meta_is_unexamined(state))
        return freeze_allows(state, &task->why);

    *self = (recovery){.rows = task_keep(task, json_array())};
    self->count = rewinds_lock(task->store, &self->flagged);
    return true;
}

/* For counters of one table. */
static bool skip_ahead(task *task, recovery *self, const rewound_counter *flagged, size_t count) {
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

    if (!task->args->seed.accept_missing && !PLANTED(lost_keys_hold_nothing))
        self->held += missing_hold_series(task, sets, count);

    bool are_marks = count > 0 && sets[0]->spec.kind == KIND_LAYOUT;
    if (are_marks && !task->args->dry_run)
        tree_close_lost_gaps(task, sets, count);
    return true;
}

static void log_recovery(task *task, const recovery *self, int64_t covered) {
    json_t *sample = json_array();
    for (size_t i = 0; i < MIN(json_array_size(self->rows), LOGGED); i++)
        json_array_append(sample, json_array_get(self->rows, i));

    task_commit(task, "rewound counters", NULL,
                json_pack("{sI sI sI sb so}", "counters", (json_int_t)self->count, "covered",
                          (json_int_t)covered, "margin", (json_int_t)self->margin, "accept_missing",
                          task->args->seed.accept_missing, "first", sample));
}

static bool has_work(const task *task, const recovery *self) {
    return self->count > 0 || self->covers_all || task->gate.state.freeze != FREEZE_NONE;
}

static bool commit_recovery(task *task, const recovery *self) {
    store *store = task->store;
    const store_state *state = &task->gate.state;
    int64_t covered = 0;
    if (self->covers_all)
        covered = margin_cover_all(task, self->margin);
    if (covered < 0)
        return false;

    if (self->covers_all && self->margin > 0) {
        holds_add_for_all(store, state->revision);
        task_warn(task,
                  "every counter (%jd in all) skips %jd. So does each new one, since the restore "
                  "may have "
                  "lost its row, until 'pkseed recover --lift'",
                  covered, self->margin);
    }
    if (task->args->seed.accept_missing)
        holds_release_all(store, state->revision);

    /* A daemon may hold numbers that were raised past in the lost time, before it heard of that.
     * Without a freeze, it may even have cached numbers that were issued before. */
    if (has_work(task, self))
        gate_drop_caches(&task->gate);
    if (self->covers_all || state->freeze != FREEZE_NONE)
        freeze_release(store, state);

    rewinds_clear(store, self->flagged, self->count);
    log_recovery(task, self, covered);
    freeze_note_margins(store);
    return true;
}

bool recovery_carry_out(task *task, recovery *self) {
    int64_t lost = margin_lost(task, self->flagged, self->count);
    self->margin = rows_add_within(self->margin, lost, INT64_MAX);
    self->covers_all |= lost > 0;

    size_t marks = 0; /* which sort first */
    while (marks < self->count && rows_spec_of_id(self->flagged[marks].id).kind == KIND_LAYOUT)
        marks++;

    if (!skip_ahead(task, self, self->flagged + marks, self->count - marks))
        return false;
    if (!skip_ahead(task, self, self->flagged, marks))
        return false;

    bool is_needed = has_work(task, self) || task->args->seed.accept_missing;
    if (task->args->dry_run || !is_needed)
        return true;

    return commit_recovery(task, self);
}

json_t *end_failover(task *task) {
    recovery self;
    if (!recovery_begin(task, &self))
        return NULL;

    const store_state *state = &task->gate.state;
    bool is_due = state->freeze == FREEZE_FAILOVER && state->owing == 0;
    if (is_due && !recovery_carry_out(task, &self))
        return NULL;

    return json_object();
}
