/* Turns a counter's needs into a reservation, and its result into ranges and replies. */
#include "daemon/generators/allocator.h"
#include "daemon/generators/code.h"
#include "daemon/generators/membership.h"
#include "daemon/generators/patrol.h"
#include "daemon/generators/serial.h"
#include "daemon/generators/snowflake.h"

#include <stdlib.h>
#include <utlist.h>

enum {
    ORDERS_MAX = 512,
    FAILED_REST_MS = 100,
    RACED_REST_MS = 10,
    REFUSED_REST_MS = 5000,
    CONTENDED_MS = 1000,
};

typedef struct {
    reservation asked;
    counter *tally;
    unsigned drops;
    request *held; /* the requests behind asked.orders, in order */
} ticket;

static void measure_need(const counter *tally, reservation *asked) {
    int64_t remaining = counter_remaining(tally), fewest = INT64_MAX;
    const request *r;
    DL_FOREACH (tally->waiters, r) {
        asked->need += r->count;
        fewest = MIN(fewest, r->count);
    }
    /* When there is no room, a range is thrown away to make some. */
    asked->need = MAX(asked->need - (counter_has_room(tally) ? remaining : 0), 1);
    asked->least = tally->waiters ? MAX(fewest - remaining, 1) : 1;
}

static void gather_orders(engine *core, ticket *out) {
    reservation *asked = &out->asked;
    int count = 0;
    int64_t numbers = 0;
    request *r;
    while ((r = out->tally->waiters) && count < ORDERS_MAX && numbers < COUNT_MAX) {
        if (!request_may_reply(core, r))
            continue;
        request_wait_in(r, NULL);
        r->held = true;
        DL_APPEND(out->held, r);
        numbers += r->count;
        count++;
    }
    asked->orders = allocate((size_t)count * sizeof(order));
    DL_FOREACH (out->held, r) {
        asked->orders[asked->order_count++] = *r->order;
        free(r->order);
        r->order = NULL;
    }
}

static void fail_waiters(engine *core, counter *tally, int64_t from_count, const fault *why) {
    request *r, *after;
    DL_FOREACH_SAFE (tally->waiters, r, after) {
        if (r->count >= from_count)
            request_fail(core, r, why);
    }
}

static void answer_order(engine *core, counter *tally, request *r, const order *item) {
    if (item->refusal) {
        request_fail(core, r, item->refusal);
        return;
    }
    if (!item->replayed)
        meter_add(&tally->traffic, core->now_ms, item->count);
    reply_begin_values(core);
    reply_add_run(core, r, &item->form, item->first, item->count);
    reply_send_values(core, r);
}

/* Answers the held requests if it can, and else puts them back ahead of those that came since. */
static void release_held(engine *core, ticket *out, const fault *refusal, bool reserved) {
    if (!out->asked.orders)
        return;
    counter *tally = out->tally;
    request *later = tally->waiters, *r, *after;
    const order *item = out->asked.orders;
    tally->waiters = NULL;
    DL_FOREACH_SAFE (out->held, r, after) {
        const order *own = item++;
        if (!request_unhold(r))
            continue;
        if (refusal)
            request_fail(core, r, refusal);
        else if (reserved)
            answer_order(core, tally, r, own);
        else
            request_wait_in(r, &tally->waiters);
    }
    DL_CONCAT(tally->waiters, later);
}

static void take_result(engine *core, ticket *out) {
    const reservation *asked = &out->asked;
    counter *tally = out->tally;
    if (!asked->orders && (out->drops != tally->drops || tally->exact))
        return;
    if (tally->reserved == 0 || asked->version != tally->version + 1)
        tally->alone_above = asked->below;
    tally->reserved = asked->last;
    tally->version = asked->version;
    tally->ceiling = asked->ceiling;
    if (!asked->orders)
        counter_add(tally, (range){asked->below, asked->last, 0});
    patrol_note_share(core, tally);
}

static void take_refusal(engine *core, ticket *out, const fault *refusal) {
    counter *tally = out->tally;
    int64_t from_count = 0;
    if (refusal->status == PKSEED_STORE_REWOUND) {
        counter_drop(tally);
        core->member.rewound = MAX(core->member.rewound, 1);
        engine_event(core, LEVEL_ERROR, "store_rewound", "%s", refusal->message);
    } else if (refusal->status == PKSEED_EXHAUSTED) {
        from_count = out->asked.least;
    }
    if (!out->asked.orders)
        fail_waiters(core, tally, from_count, refusal);
    tally->retry_ms = core->now_ms + REFUSED_REST_MS; /* for early refills alone */
}

static void back_off(engine *core, const ticket *out) {
    const job *work = &out->asked.work;
    bool raced = work->status == DB_RACE || work->status == DB_BUSY;
    text_copy(core->room.last_error, sizeof core->room.last_error, work->error);
    core->room.last_error_ms = core->now_ms;
    if (!raced && !core->member.failing)
        engine_event(core, LEVEL_ERROR, "reservation_failed", "'%s': %s", out->tally->name,
                     work->error);
    allocator_rest(core, out->tally, raced ? 1 + work->took_us % RACED_REST_MS : FAILED_REST_MS);
}

static void reservation_done(job *work, engine *core) {
    ticket *out = (ticket *)work;
    reservation *asked = &out->asked;
    counter *tally = out->tally;
    bool ran = work->status == DB_OK, reserved = ran && asked->outcome == RESERVED;
    bool refused = rows_unfit(work, &asked->refusal) || (ran && asked->outcome == RESERVE_REFUSED);
    core->counters.reserving--;
    if (work->races > 0)
        tally->contended_ms = core->now_ms + CONTENDED_MS;
    if (reserved)
        take_result(core, out);
    if (refused)
        take_refusal(core, out, &asked->refusal);
    release_held(core, out, refused ? &asked->refusal : NULL, reserved);
    if (ran && asked->outcome == RESERVE_ALIAS && !tally->alias) {
        tally->alias = duplicate(asked->stored);
        core->counters.aliases++;
    }
    if (ran && asked->outcome == RESERVE_STALE)
        membership_apply(core, &asked->changes);
    tally->reserving = false;
    if (!asked->orders || !(reserved || refused))
        requests_run_list(core, &tally->waiters);
    if (!ran && !refused)
        back_off(core, out);
    allocator_enqueue(core, tally);
    /* Names that were refused must not fill the memory. */
    if (refused && tally->reserved == 0 && tally->kind != KIND_LAYOUT && allocator_is_idle(tally))
        allocator_remove(core, tally);
    reservation_free(asked);
}

void reservation_start(engine *core, counter *tally) {
    const definition *known = catalog_find(&core->known, tally->kind, tally->type);
    ticket *out = allocate(sizeof *out);
    reservation *asked = &out->asked;
    out->tally = tally;
    out->drops = tally->drops;
    asked->work = (job){.lane = LANE_RESERVE, .run = reservation_run, .done = reservation_done};
    asked->spec.kind = tally->kind;
    asked->spec.defined = known != NULL;
    asked->spec.revision = core->known.revision;
    text_copy(asked->spec.row, NAME_SIZE, tally->name);
    catalog_key(&core->known, tally->kind, tally->type, asked->spec.type_key);
    asked->contended = core->now_ms < tally->contended_ms;
    asked->creation = (creation_policy){core->options.auto_create, core->options.max_counters};
    asked->now_ms = core->wall_ms;
    asked->keep_keys_ms = core->options.key_days * 24 * 3600 * 1000;
    bool wanted = !(known && known->unreadable) &&
                  (tally->kind == KIND_SERIAL ? serial_prepare(core, tally, known, asked)
                   : tally->kind == KIND_RULE ? code_prepare(tally, known, asked)
                                              : snowflake_prepare(core, tally, known, asked));
    if (wanted && tally->exact)
        gather_orders(core, out);
    else
        measure_need(tally, asked);
    if (!wanted || (tally->exact && !out->held)) {
        reservation_free(asked);
        return;
    }
    tally->reserving = true;
    core->counters.reserving++;
    engine_submit(core, &asked->work);
}
