/* seed.recover. Every running daemon first puts back what it remembers, and flags the counters that
 * it had reserved further. A margin stands in for those that cannot be asked. */
#include <sys/param.h>

#include "daemon/admin/admin.h"

#include "daemon/admin/counters/margin.h"
#include "daemon/admin/counters/recovery.h"
#include "daemon/store/heartbeat/daemons.h"
#include "daemon/store/recovery/freeze.h"

enum { SETTLE_MS = 1200, POLL_MS = 200, WAIT_MS = 120000 };

/* Returns the round in which they were asked. */
static int64_t ask_every_daemon(task *task) {
    store *store = task->store;

    /* A restore may have taken daemons off the list. They are back on it after one heartbeat. */
    store->pause(SETTLE_MS);

    int64_t round = freeze_call_round(store, !task->args->dry_run);
    for (int waited = 0; waited < WAIT_MS; waited += POLL_MS) {
        if (daemons_count_unchecked(store, round, true) == 0)
            break;

        store->pause(POLL_MS);
    }

    return round;
}

/* A freeze knows which daemons were alive in the lost time. Without one, any might have been. */
static int64_t count_unheard(task *task, int64_t round) {
    const store_state *state = &task->gate.state;
    if (state->freeze <= FREEZE_HARMLESS)
        return daemons_count_unchecked(task->store, round, false);

    awaited_daemon *awaited;
    size_t count = freeze_awaited(task->store, &awaited);

    int64_t unheard = 0;
    for (size_t i = 0; i < count; i++) {
        if (awaited[i].checked < round)
            unheard++;
    }
    return unheard;
}

/* A daemon that has been heard, and must still check in, has found more lost since it was asked. */
static bool check_none_is_late(task *task, int64_t unheard) {
    const store_state *state = &task->gate.state;
    if (task->args->dry_run || state->freeze == FREEZE_NONE)
        return true;

    bool is_put_back = state->freeze == FREEZE_FAILOVER || state->freeze == FREEZE_RECOVERING;
    if (is_put_back && state->owing == unheard)
        return true;

    return fail(&task->why, PKSEED_UNAVAILABLE,
                "daemons are still checking in, or a dump is still loading: run this again");
}

static json_t *lift_margin(task *task) {
    if (!task_begin(task) || !freeze_allows(&task->gate.state, &task->why))
        return NULL;

    json_int_t margin = task->gate.state.margin;
    meta_set_margin(task->store, 0);
    if (margin > 0)
        task_commit(task, "margin", json_pack("{sI}", "margin", margin),
                    json_pack("{si}", "margin", 0));

    return json_pack("{sI sb}", "lifted", margin, "dry_run", task->args->dry_run);
}

static json_t *refuse_without_margin(task *task, int64_t unheard) {
    const char *who = "other services on this adopted table";
    if (unheard > 0 || task->args->seed.all)
        who = "daemons that are not running (see 'pkseed status')";

    return task_refuse(task, PKSEED_CONFLICT,
                       "%s may have reserved further than is known. Make sure that they, or the "
                       "old primary, have been stopped. Then give 'margin': more than they could "
                       "have reserved from one counter since the store's data",
                       who);
}

static void warn_of_limits(task *task, const recovery *self, bool was_frozen, int64_t unheard) {
    if (self->margin > 0 && !self->covers_all)
        task_warn(task, "the margin is only for counters that were found rewound. To have every "
                        "counter skip it, as after a restore that no daemon remembers, add --all");
    else if (!was_frozen && !self->covers_all && self->count == 0 && unheard > 0)
        task_warn(task,
                  "no running daemon has seen a restore. If there was one, and the daemons of "
                  "that time are gone, add --all and --margin");

    if (self->margin > 0 && unheard > 0)
        task_warn(task, "the silent daemons, or the old primary, must have been stopped");
    if (self->held > 0)
        task_warn(
            task,
            "gapless series have lost ledger rows (%jd series), and refuse new keys: restore or "
            "void those numbers, or recover with 'accept_missing'",
            self->held);
}

json_t *recover_counters(task *task) {
    const seed_arguments *args = &task->args->seed;
    if (args->lift)
        return lift_margin(task);

    int64_t round = ask_every_daemon(task);
    recovery self;
    if (!recovery_begin(task, &self))
        return NULL;

    int64_t unheard = count_unheard(task, round);
    if (!check_none_is_late(task, unheard))
        return NULL;

    bool is_frozen = task->gate.state.freeze > FREEZE_HARMLESS;
    bool has_other_writers = task->store->facts.adopted && !task->sole_writer;
    bool has_unknown_writers = unheard > 0 || has_other_writers;
    self.covers_all = args->all || (is_frozen && has_unknown_writers);

    bool needs_margin = self.covers_all || (self.count > 0 && has_unknown_writers);
    if (needs_margin && !task->args->dry_run && args->margin == ABSENT)
        return refuse_without_margin(task, unheard);

    self.margin = MAX(args->margin, 0);
    if (!recovery_carry_out(task, &self))
        return NULL;
    warn_of_limits(task, &self, is_frozen, unheard);

    json_t *suggested = NULL;
    if (is_frozen && needs_margin && task->args->dry_run)
        suggested = json_integer(margin_suggest(task, MAX(unheard, 1)));

    return json_pack("{sO sI sI sb so* sb}", "rows", self.rows, "counters", (json_int_t)self.count,
                     "daemons_unheard", (json_int_t)unheard, "needs_margin", needs_margin,
                     "suggested_margin", suggested, "dry_run", task->args->dry_run);
}
