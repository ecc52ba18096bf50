/* Where requests wait, and for how long. */
#include "daemon/requests/request.h"

#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <utlist.h>

enum { SHARES = 4, SMALL_COUNT = 16 };

void request_init(request *request, const channel *channel, waiting_room *room) {
    memset(request, 0, offsetof(struct request, args));
    request->channel = channel;
    request->room = room;
    request->user = NO_USER;
    request->began_us = room->runtime->now_us;
    arguments_init(&request->args);
}

static bool has_trait(const request *request, unsigned trait) {
    return operations[request->args.op].traits & trait;
}

void request_move(request *request, request_queue *queue) {
    if (request->queue) {
        DL_DELETE(request->queue->first, request);
        request->queue->count--;
    }

    if (queue) {
        DL_APPEND(queue->first, request);
        queue->count++;
    }

    request->queue = queue;
}

/* Neither one client nor one counter may fill the room. A client that has had its share may still
 * send the first request for a counter, since it usually speaks for many tenants. */
static bool has_room(const request *request, int ahead, bool is_first) {
    const waiting_room *room = request->room;
    int64_t share = MAX(room->max_waiting / SHARES, 1);
    if (room->waiting >= room->max_waiting)
        return false;

    if (is_first)
        return room->by_peer[request->peer] < share * (SHARES - 1);
    if (ahead >= share)
        return false;

    return room->by_peer[request->peer] < share;
}

static bool park(request *request, request_queue *queue, int ahead, bool is_first, fault *why) {
    waiting_room *room = request->room;
    bool slow = has_trait(request, TRAIT_SLOW);
    if (!request->parked && !has_room(request, ahead, is_first))
        return fail(why, PKSEED_BUSY, "too many requests are waiting for the store");

    request_move(request, queue);
    if (request->parked)
        return true;

    int64_t patience_ms = slow ? SLOW_DEADLINE_MS : room->deadline_ms;
    request->deadline_ms = room->runtime->now_ms + patience_ms;
    request->parked = true;

    room->waiting++;
    room->issuing += has_trait(request, TRAIT_ISSUES);
    room->by_peer[request->peer]++;
    DL_APPEND2(room->parked[slow], request, older, newer);
    return true;
}

bool request_park(request *request, request_queue *queue, fault *why) {
    if (!queue)
        return park(request, NULL, 0, false, why);

    return park(request, queue, queue->count, queue->count == 0, why);
}

bool request_park_among_others(request *request, request_queue *queue, bool is_first, fault *why) {
    return park(request, queue, 0, is_first, why);
}

void request_unpark(request *request) {
    waiting_room *room = request->room;
    request_move(request, NULL);
    if (!request->parked)
        return;

    request->parked = false;
    room->waiting--;
    room->issuing -= has_trait(request, TRAIT_ISSUES);
    room->by_peer[request->peer]--;
    DL_DELETE2(room->parked[has_trait(request, TRAIT_SLOW)], request, older, newer);
}

bool request_is_heard(const request *request, fault *why) {
    bool small = (int)request->args.op < GENERATORS && request->args.count <= SMALL_COUNT;
    if (small || !request->channel->backed_up)
        return true;
    if (request->channel->backed_up(request))
        return fail(why, PKSEED_BUSY, "earlier replies have not been read yet");

    return true;
}

void request_free(request *request) {
    exact_request_free(request->exact_request);
    arguments_free(&request->args);
    free(request->who);
    grant_release(request->grant);
    request->channel->release(request);
}

request *request_unhold(request *held) {
    held->held = false;
    held->job = NULL;
    if (!held->answered)
        return held;

    request_free(held);
    return NULL;
}

void request_resume(request *request) {
    request_move(request, NULL);
    exact_request_free(request->exact_request);
    request->exact_request = NULL;
    request->resume(request);
}

/* Those that must still wait join the end again. */
void requests_resume(request_queue *queue) {
    for (int count = queue->count; count > 0 && queue->first; count--)
        request_resume(queue->first);
}

void requests_resume_all(waiting_room *room) {
    request *each;
    request *after;
    for (size_t i = 0; i < COUNT_OF(room->parked); i++) {
        DL_FOREACH_SAFE2 (room->parked[i], each, after, newer) {
            if (!each->held)
                request_resume(each);
        }
    }
}

void requests_note_trouble(waiting_room *room, const char *error) {
    text_copy(room->trouble, sizeof room->trouble, error);
    room->trouble_ms = room->runtime->now_ms;
}

static void expire(request *TAKEN request, const char *trouble) {
    const waiting_room *room = request->room;
    if (!trouble && room->trouble[0] && room->trouble_ms >= request->began_us / 1000)
        trouble = room->trouble;

    /* The store's words may name what is beyond a limited client's reach. */
    if (!trouble || grant_is_limited(request->grant))
        trouble = "it is slow or locked";

    const char *warning = "";
    if (request->job) {
        request->job->abandoned = true;
        if (!has_trait(request, TRAIT_REPEATABLE))
            warning = ". The outcome is unknown: look before you try again";
    }

    fault why;
    fault_set(&why, PKSEED_UNAVAILABLE, "the store was not usable in time: %s%s", trouble, warning);
    request_fail(request, &why);
}

void requests_expire(waiting_room *room, int64_t now_ms, const char *trouble) {
    for (size_t i = 0; i < COUNT_OF(room->parked); i++)
        while (room->parked[i] && room->parked[i]->deadline_ms <= now_ms)
            expire(room->parked[i], trouble);
}
