/* Where requests wait, and for how long. */
#include "daemon/generators/membership.h"

#include <stdlib.h>
#include <utlist.h>

enum { PEER_SHARE = 4, SMALL_COUNT = 16 };

static bool is_slow(const request *r) {
    return operations[r->op].traits & TRAIT_SLOW;
}

void request_wait_in(request *r, request **queue) {
    if (r->queue)
        DL_DELETE(*r->queue, r);
    if (queue)
        DL_APPEND(*queue, r);
    r->queue = queue;
}

bool request_park(engine *core, request *r) {
    waiting_room *room = &core->room;
    if (r->parked)
        return true;
    if (room->waiting >= core->options.max_waiting ||
        room->by_peer[r->peer] >= MAX(core->options.max_waiting / PEER_SHARE, 1)) {
        request_refuse(core, r, PKSEED_BUSY, "too many requests are waiting for the store");
        return false;
    }
    r->parked = true;
    r->deadline_ms = core->now_ms + (is_slow(r) ? SLOW_DEADLINE_MS : core->options.deadline_ms);
    room->waiting++;
    room->by_peer[r->peer]++;
    DL_APPEND2(room->parked[is_slow(r)], r, older, newer);
    return true;
}

void request_unpark(engine *core, request *r) {
    waiting_room *room = &core->room;
    request_wait_in(r, NULL);
    if (!r->parked)
        return;
    r->parked = false;
    room->waiting--;
    room->by_peer[r->peer]--;
    DL_DELETE2(room->parked[is_slow(r)], r, older, newer);
}

bool request_may_reply(engine *core, request *r) {
    bool small = (int)r->op < GENERATORS && r->count <= SMALL_COUNT;
    if (small || !r->via->backed_up || !r->via->backed_up(r))
        return true;
    request_refuse(core, r, PKSEED_BUSY, "earlier replies have not been read yet");
    return false;
}

static void drop_order(request *r) {
    if (!r->order)
        return;
    free(r->order->key);
    free(r->order->arguments);
    free(r->order);
    r->order = NULL;
}

void request_free(request *r) {
    drop_order(r);
    json_decref(r->args);
    free(r->who);
    r->via->release(r);
}

bool request_unhold(request *r) {
    bool answered = r->answered;
    r->held = false;
    r->task = NULL;
    if (answered)
        request_free(r);
    return !answered;
}

static void run_again(engine *core, request *r) {
    request_wait_in(r, NULL);
    drop_order(r);
    request_run(core, r);
}

void requests_run_list(engine *core, request **list) {
    request *r;
    int count;
    DL_COUNT(*list, r, count); /* those that must still wait join the end again */
    for (; count > 0 && *list; count--)
        run_again(core, *list);
}

void requests_run_again(engine *core) {
    request *r, *after;
    for (size_t i = 0; i < COUNT_OF(core->room.parked); i++)
        DL_FOREACH_SAFE2 (core->room.parked[i], r, after, newer) {
            if (!r->held)
                run_again(core, r);
        }
}

static void expire(engine *core, request *r) {
    const waiting_room *room = &core->room;
    const char *cause = membership_store_problem(core);
    if (!cause && room->last_error_ms >= r->began_us / 1000)
        cause = room->last_error;
    if (r->task)
        r->task->abandoned = true;
    bool unknown = r->task && !(operations[r->op].traits & TRAIT_REPEATABLE);
    request_refuse(core, r, PKSEED_UNAVAILABLE, "the store was not usable in time: %s%s",
                   cause ? cause : "it is slow or locked",
                   unknown ? ". The outcome is unknown: look before you try again" : "");
}

void requests_expire(engine *core, int64_t now_ms) {
    for (size_t i = 0; i < COUNT_OF(core->room.parked); i++)
        while (core->room.parked[i] && core->room.parked[i]->deadline_ms <= now_ms)
            expire(core, core->room.parked[i]);
}
