/* Turns counters' needs into a batch of reservations, and its results into ranges and replies. */
#include "daemon/counters/allocator_state.h"

#include <stdlib.h>
#include <strings.h>
#include <sys/param.h>
#include <utlist.h>

enum {
    EXACT_REQUESTS_A_COUNTER = 512,
    EXACT_REQUESTS_A_BATCH = 1000,
    FAILED_REST_MS = 100,
    BLOCKED_REST_MS = 50, /* at most; it doubles from nothing */
    REFUSED_REST_MS = 5000,
    REGROUP_MS = 1, /* turns at a contended row are dear, so let those just answered ask again */
    CONTENDED_MS = 100,
    SHARED_MS = 60000,
    CAUTIOUS_MS = 100,
};

/* The engine's side of a reservation. */
typedef struct {
    counter *counter;
    unsigned drops;
    request_queue held; /* the requests behind its orders */
} ticket;

typedef struct {
    batch batch;
    allocator *allocator;
    counter_line *line;
    ticket tickets[];
} errand;

static void measure_need(const counter *counter, reservation *reservation) {
    int64_t remaining = counter_remaining(counter), fewest = INT64_MAX;
    bool unbroken = false; /* so what is held may be of no use */
    const request *each;
    DL_FOREACH (counter->waiters.first, each) {
        reservation->need += each->args.count;
        unbroken |= each->consecutive;
        fewest = MIN(fewest, each->args.count);
    }

    /* When there is no room, a range is thrown away to make some. */
    reservation->need =
        MAX(reservation->need - (counter_has_room(counter) && !unbroken ? remaining : 0), 1);
    reservation->least = counter->waiters.first ? MAX(fewest - remaining, 1) : 1;
}

static void gather_exact_requests(ticket *ticket, reservation *reservation) {
    request_queue *waiters = &ticket->counter->waiters;
    size_t most = (size_t)MIN(waiters->count, EXACT_REQUESTS_A_COUNTER);
    reservation->exact_requests = allocate(most * sizeof(exact_request *));

    for (int64_t numbers = 0;
         waiters->first && reservation->exact_request_count < most && numbers < COUNT_MAX;) {
        request *next = waiters->first;
        fault why;
        if (!request_is_heard(next, &why)) {
            request_fail(next, &why);
            continue;
        }

        request_move(next, NULL);
        next->held = true;
        DL_APPEND(ticket->held.first, next);
        reservation->exact_requests[reservation->exact_request_count++] = next->exact_request;
        numbers += next->args.count;
    }
}

/* False if the counter turns out to need nothing. */
static bool add_counter(errand *errand, counter *counter) {
    allocator *allocator = errand->allocator;
    batch *batch = &errand->batch;
    reservation *item = &batch->items[batch->count];
    ticket *out = &errand->tickets[batch->count];
    if (!counter->waiters.first && (counter->exact || allocator->stopping))
        return false;

    *out = (ticket){counter, counter->drops, {0}};
    *item = (reservation){.rows = {.spec = {counter->kind, counter->row, .floor = 1},
                                   .doubtful = !counter->exists || counter->blocked > 0},
                          .type = counter->type,
                          .unrecorded = counter->unrecorded,
                          .exists = counter->exists,
                          .expected = counter->reserved,
                          .shared = allocator->runtime->now_ms < counter->shared_until_ms};
    item->existing_only = !counter->exists && counter->waiters.first;
    for (const request *each = counter->waiters.first; item->existing_only && each;
         each = each->next)
        item->existing_only = each->existing_only;

    bool wanted = allocator->hooks.prepare(allocator->hooks.context, counter, item);
    if (wanted && counter->exact)
        gather_exact_requests(out, item);
    else
        measure_need(counter, item);

    if (!wanted || (counter->exact && item->exact_request_count == 0)) {
        reservation_clear(item);
        return false;
    }
    counter->reserving = true;
    batch->optimistic &= schedule_can_be_optimistic(allocator, counter);
    batch->count++;
    return true;
}

/* Answers the held requests if it can, and else puts them back ahead of those that came since. */
static void release_held(const allocator *allocator, ticket *ticket, const reservation *item) {
    counter *counter = ticket->counter;
    int later = counter->waiters.count;
    request *each, *after;
    DL_FOREACH_SAFE (ticket->held.first, each, after) {
        if (!request_unhold(each))
            continue;

        if (item->outcome == RESERVE_REFUSED) {
            request_fail(each, item->refusal);
        } else if (item->outcome == RESERVED) {
            if (!each->exact_request->replayed && !each->exact_request->refusal)
                meter_add(&counter->traffic, allocator->runtime->now_ms,
                          each->exact_request->count);
            request_send_exact_request(each);
        } else {
            request_move(each, &counter->waiters);
        }
    }

    for (bool put_back = counter->waiters.count > later; put_back && later > 0; later--)
        request_move(counter->waiters.first, &counter->waiters);
}

static void take_range(const errand *errand, const ticket *ticket, const reservation *item) {
    int64_t now_ms = errand->allocator->runtime->now_ms;
    counter *counter = ticket->counter;
    bool dropped = ticket->drops != counter->drops;
    if (!item->exact_requests && (dropped || counter->exact))
        return;

    if (counter->reserved > 0 && item->below != counter->reserved) {
        counter->shared_until_ms = now_ms + SHARED_MS;
        if (errand->batch.job.pool == POOL_WAIT)
            counter->contended_until_ms = now_ms + CONTENDED_MS;
    }
    if (counter->reserved == 0 || item->version != counter->version + 1)
        counter->alone_above = item->below;

    counter_note_value(counter, errand->allocator->runtime->wall_ms, item->last);
    counter->reserved = item->last;
    counter->version = item->version;
    counter->ceiling = item->ceiling;
    counter->one_row = item->one_row && !dropped;
    if (!item->exact_requests)
        counter_add(counter, (range){item->below, item->last, 0});
    allocator_note_share(errand->allocator, counter);
}

static void take_refusal(allocator *allocator, counter *counter, const reservation *item) {
    const fault *why = item->refusal;
    if (why->status == PKSEED_STORE_REWOUND) {
        counter_drop(counter);
        runtime_event(allocator->runtime, LEVEL_ERROR, "store_rewound", "%s", why->message);
    }

    /* Smaller requests may still fit. */
    int64_t from_count = why->status == PKSEED_EXHAUSTED ? item->least : 0;
    request *each, *after;
    DL_FOREACH_SAFE (item->exact_requests ? NULL : counter->waiters.first, each, after) {
        if (each->args.count >= from_count)
            request_fail(each, why);
    }
    counter->retry_ms = allocator->runtime->now_ms + REFUSED_REST_MS; /* for early refills alone */
}

/* The batch has recorded them, so they are good even while the store is away. */
static void take_names(const allocator *allocator, counter *counter, const reservation *item) {
    if (!item->unrecorded || !(item->rows.moving || item->rows.found > 0))
        return;

    name_cache *names = allocator->catalog->names;
    const char *scope = counter_scope(counter);
    counter->unrecorded = false;
    name_cache_put(names, NAME_TYPE, counter->type.text, NAME_STORED, counter->type.text, NULL);
    if (*scope)
        name_cache_put(names, NAME_SCOPE, scope, NAME_STORED, scope, NULL);
}

/* Its requests are looked up again. If only letter case was wrong, they come back to it. */
static void drop_names(const allocator *allocator, counter *counter, const reservation *item) {
    name_cache *names = allocator->catalog->names;
    const char *scope = counter_scope(counter);
    name_cache_forget_recent(names);
    if (!item->unrecorded) {
        name_cache_forget(names, NAME_TYPE, counter->type.text);
        name_cache_forget(names, NAME_SCOPE, scope);
    }

    const char *first = item->first_spelling;
    if (first && allocator->catalog->ignores_case && strcasecmp(first, scope) == 0)
        counter_respell(counter, first);
}

static void take_outcome(const errand *errand, ticket *ticket, reservation *item) {
    allocator *allocator = errand->allocator;
    counter *counter = ticket->counter;
    counter->exists = item->exists;
    counter->one_row = false;
    counter->must_be_read |= item->must_be_read;
    counter->blocked = item->outcome == RESERVE_BLOCKED ? MIN(counter->blocked + 1, 8) : 0;

    if (item->outcome == RESERVED) {
        take_names(allocator, counter, item);
        take_range(errand, ticket, item);
    } else if (item->outcome == RESERVE_REFUSED) {
        take_refusal(allocator, counter, item);
    } else if (item->outcome == RESERVE_BLOCKED) {
        counter->contended_until_ms = allocator->runtime->now_ms + CONTENDED_MS;
    } else if (item->outcome == RESERVE_MISNAMED) {
        drop_names(allocator, counter, item);
    }
    release_held(allocator, ticket, item);
}

/* What still waits is worked out again if anything that it rests on may have changed. */
static void carry_on(const errand *errand, counter *counter, const reservation *item) {
    allocator *allocator = errand->allocator;
    reserve_outcome outcome = item->outcome;
    bool answered = outcome == RESERVED || outcome == RESERVE_REFUSED;
    bool outdated = outcome == RESERVE_STALE || outcome == RESERVE_MISNAMED ||
                    allocator->catalog->state.revision != errand->batch.known.revision;

    counter->reserving = false;
    if (item->exact_requests ? outdated && !answered : outdated || answered)
        requests_resume(&counter->waiters);

    if (outcome == RESERVE_FAILED && !counter->waiters.first)
        counter->retry_ms = allocator->runtime->now_ms + FAILED_REST_MS;
    else if (outcome == RESERVE_FAILED)
        schedule_rest(allocator, counter, FAILED_REST_MS);
    else if (outcome == RESERVE_BLOCKED && counter->waiters.first)
        schedule_rest(allocator, counter, MIN((1 << counter->blocked) / 4, BLOCKED_REST_MS));
    else if (outcome == RESERVED && errand->batch.job.pool == POOL_WAIT &&
             item->exact_request_count > 1)
        schedule_rest(allocator, counter, REGROUP_MS);
    else if (counter->waiters.first)
        schedule_counter(allocator, counter);
    else if ((answered || outcome == RESERVE_MISNAMED) && !counter->exists &&
             counter->kind != KIND_LAYOUT)
        allocator_remove(allocator, counter); /* names that were refused must not fill the memory */
}

static void report_failure(const errand *errand) {
    const job *job = &errand->batch.job;
    waiting_room *room = errand->allocator->room;
    if (job->status == DB_OK)
        return;

    if (job->status != DB_BUSY && !text_equal(room->trouble, job->error))
        runtime_event(room->runtime, LEVEL_ERROR, "reservation_failed", "'%s'%s: %s",
                      errand->tickets[0].counter->row, errand->batch.count > 1 ? " and others" : "",
                      job->error);
    requests_note_trouble(room, job->error);
}

static void batch_done(job *job) {
    errand *errand = (void *)job;
    allocator *allocator = errand->allocator;
    batch *batch = &errand->batch;
    if (job->pool == POOL_RESERVE) {
        errand->line->batches--;
        errand->line->travelling -= batch->count;
    }
    if (batch->was_outdated)
        allocator->cautious_until_ms = allocator->runtime->now_ms + CAUTIOUS_MS;
    report_failure(errand);

    bool met_rewind = false;
    for (size_t i = 0; i < batch->count; i++) {
        reservation *item = &batch->items[i];
        met_rewind |=
            item->outcome == RESERVE_REFUSED && item->refusal->status == PKSEED_STORE_REWOUND;
        take_outcome(errand, &errand->tickets[i], item);
    }
    allocator->hooks.learn(allocator->hooks.context, &batch->change_list, met_rewind);

    for (size_t i = 0; i < batch->count; i++) {
        carry_on(errand, errand->tickets[i].counter, &batch->items[i]);
        reservation_clear(&batch->items[i]);
    }
    change_list_free(&batch->change_list);
    free(batch->items);
    free(errand);
}

void batches_start(allocator *allocator, counter_line *line, size_t most, pool pool) {
    most = MIN(most, line->count);
    errand *errand = allocate(sizeof *errand + most * sizeof(ticket));
    batch *batch = &errand->batch;
    errand->allocator = allocator;
    errand->line = line;
    batch->job = (job){.pool = pool, .run = batch_run, .done = batch_done};
    batch->items = must_have(reallocarray(NULL, most, sizeof(reservation)));
    batch->known = allocator->catalog->state;
    batch->creation = allocator->options.creation;
    batch->optimistic = pool == POOL_WAIT || line == &allocator->lines[LINE_OPTIMISTIC];

    for (size_t exact_requests = 0; most > 0 && exact_requests < EXACT_REQUESTS_A_BATCH; most--) {
        counter *next = line->first;
        allocator_line_up(next, NULL, 0);
        if (add_counter(errand, next))
            exact_requests += batch->items[batch->count - 1].exact_request_count;
    }

    if (batch->count == 0) {
        free(batch->items);
        free(errand);
        return;
    }
    if (pool == POOL_RESERVE) {
        line->batches++;
        line->travelling += batch->count;
    }
    runtime_submit(allocator->runtime, &batch->job);
}
