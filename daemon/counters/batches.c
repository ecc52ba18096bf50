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
    BLOCKED_COUNT_MAX = 8,
    REFUSED_REST_MS = 5000,
    REGROUP_MS = 2,
    CROWD = 8, /* requests of one counter in one batch */
    CONTENDED_MS = 100,
    SHARED_MS = 60000,
    CAUTIOUS_MS = 100,
};

/* The engine's side of a reservation. */
typedef struct {
    counter *counter;
    unsigned drops;
    request_queue held; /* the requests whose exact requests it carries */
} ticket;

typedef struct {
    batch batch;
    allocator *allocator;
    counter_line *line;
    ticket tickets[];
} batch_job;

static void measure_need(const counter *counter, reservation *reservation) {
    int64_t fewest = INT64_MAX;
    bool must_be_consecutive = false;
    const request *each;
    DL_FOREACH (counter->waiters.first, each) {
        reservation->need += each->args.count;
        must_be_consecutive |= each->consecutive;
        fewest = MIN(fewest, each->args.count);
    }

    /* What is in memory may be of no use: a break may follow it, or it may be thrown away to make
     * room. */
    int64_t remaining = counter_remaining(counter);
    if (counter_has_room(counter) && !must_be_consecutive)
        reservation->need -= remaining;
    reservation->need = MAX(reservation->need, 1);

    reservation->least = 1;
    if (counter->waiters.first)
        reservation->least = MAX(fewest - remaining, 1);
}

static void gather_exact_requests(ticket *ticket, reservation *reservation) {
    request_queue *waiters = &ticket->counter->waiters;
    size_t most = (size_t)MIN(waiters->count, EXACT_REQUESTS_A_COUNTER);
    reservation->exact_requests = allocate(most * sizeof(exact_request *));

    int64_t numbers = 0;
    while (waiters->first && reservation->exact_request_count < most && numbers < COUNT_MAX) {
        request *next = waiters->first;
        fault why;
        if (!request_is_heard(next, &why)) {
            request_fail(next, &why);
            continue;
        }

        request_move(next, NULL);
        next->held = true;
        DL_APPEND(ticket->held.first, next);

        reservation->exact_requests[reservation->exact_request_count] = next->exact_request;
        reservation->exact_request_count++;
        numbers += next->args.count;
    }
}

/* Whether the row may be missing, and none of the requests that wait may create it. */
static bool must_already_exist(const counter *counter) {
    if (counter->exists || !counter->waiters.first)
        return false;

    for (const request *each = counter->waiters.first; each; each = each->next)
        if (!each->existing_only)
            return false;

    return true;
}

/* False if the counter turns out to need nothing. */
static bool add_counter(batch_job *self, counter *counter) {
    allocator *allocator = self->allocator;
    batch *batch = &self->batch;
    reservation *item = &batch->items[batch->count];
    ticket *out = &self->tickets[batch->count];
    if (!counter->waiters.first && (counter->exact || allocator->stopping))
        return false;

    *out = (ticket){counter, counter->drops, {0}};
    *item = (reservation){.rows = {.spec = {counter->kind, counter->row, .floor = 1},
                                   .doubtful = !counter->exists || counter->blocked > 0},
                          .type = counter->type,
                          .unrecorded = counter->unrecorded,
                          .exists = counter->exists,
                          .expected = counter->reserved,
                          .existing_only = must_already_exist(counter),
                          .shared = allocator->runtime->now_ms < counter->shared_until_ms};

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
    batch->optimistic &= lines_can_be_optimistic(allocator, counter);
    batch->count++;
    return true;
}

/* Its series may have another. */
static bool has_outgrown_its_range(const reservation *item, const exact_request *request) {
    if (!request->reference || !request->refusal || request->refusal->status != PKSEED_EXHAUSTED)
        return false;

    return item->rows.spec.ceiling - item->last < request->count;
}

/* Answers the request if it can, and else puts it at the end of the counter's queue. */
static void release_one(const allocator *allocator, counter *counter, const reservation *item,
                        request *TAKEN request) {
    if (item->outcome == RESERVE_REFUSED) {
        request_fail(request, item->refusal);
        return;
    }
    if (item->outcome != RESERVED) {
        request_move(request, &counter->waiters);
        return;
    }

    const exact_request *served = request->exact_request;
    if (has_outgrown_its_range(item, served)) {
        request->full_range = item->rows.spec.floor;
        request_resume(request);
        return;
    }

    if (!served->replayed && !served->refusal)
        meter_add(&counter->traffic, allocator->runtime->now_ms, served->count);
    request_send_exact_request(request);
}

static void release_held(const allocator *allocator, ticket *ticket, const reservation *item) {
    request_queue *waiters = &ticket->counter->waiters;
    int came_since = waiters->count;

    request *each;
    request *after;
    DL_FOREACH_SAFE (ticket->held.first, each, after) {
        request *unanswered = request_unhold(each);
        if (unanswered)
            release_one(allocator, ticket->counter, item, unanswered);
    }

    if (waiters->count <= came_since)
        return;

    /* Those that were put back must stay ahead of those that came since. */
    for (int i = 0; i < came_since; i++)
        request_move(waiters->first, waiters);
}

static void take_range(const batch_job *self, const ticket *ticket, const reservation *item) {
    int64_t now_ms = self->allocator->runtime->now_ms;
    counter *counter = ticket->counter;
    bool dropped = ticket->drops != counter->drops;
    if (!item->exact_requests && (dropped || counter->exact))
        return;
    if (item->margined && !item->rows.moving) /* so its row is not at `last` */
        return;

    if (counter->reserved > 0 && item->below != counter->reserved) {
        counter->shared_until_ms = now_ms + SHARED_MS;
        if (self->batch.job.pool == POOL_WAIT)
            counter->contended_until_ms = now_ms + CONTENDED_MS;
    }

    if (counter->reserved == 0 || item->version != counter->version + 1)
        counter->alone_above = item->below;

    counter_note_value(counter, self->allocator->runtime->wall_ms, item->last);
    counter->reserved = item->last;
    counter->version = item->version;
    counter->ceiling = item->ceiling;
    counter->one_row = item->one_row && !dropped;

    if (!item->exact_requests)
        counter_add(counter, (range){item->below, item->last, 0});
    allocator_note_share(self->allocator, counter);
}

static void fail_waiters(counter *counter, const reservation *item) {
    /* Smaller requests may still fit. */
    int64_t from_count = 0;
    if (item->refusal->status == PKSEED_EXHAUSTED)
        from_count = item->least;

    request *each;
    request *after;
    DL_FOREACH_SAFE (counter->waiters.first, each, after) {
        if (each->args.count >= from_count)
            request_fail(each, item->refusal);
    }
}

static void take_refusal(allocator *allocator, counter *counter, const reservation *item) {
    const fault *why = item->refusal;
    if (why->status == PKSEED_STORE_REWOUND && !item->is_frozen) {
        counter_drop(counter);
        runtime_event(allocator->runtime, LEVEL_ERROR, "store_rewound", "%s", why->message);
    }

    /* Exact requests that still wait were not in the batch, and get a turn of their own. */
    if (!item->exact_requests)
        fail_waiters(counter, item);

    /* For early refills alone. */
    int64_t rest_ms = item->is_frozen ? FAILED_REST_MS : REFUSED_REST_MS;
    counter->retry_ms = allocator->runtime->now_ms + rest_ms;
}

/* The batch has recorded them, so they are good even while the store is away. */
static void take_names(const allocator *allocator, counter *counter, const reservation *item) {
    bool has_row = item->rows.moving || item->rows.found > 0;
    if (!item->unrecorded || !has_row)
        return;

    counter->unrecorded = false;

    name_cache *names = allocator->catalog->names;
    const char *scope = counter_scope(counter);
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

static void take_outcome(const batch_job *self, ticket *ticket, reservation *item) {
    allocator *allocator = self->allocator;
    counter *counter = ticket->counter;
    counter->exists = item->exists;
    counter->one_row = false;
    counter->must_be_read |= item->must_be_read;

    if (item->outcome != RESERVE_BLOCKED)
        counter->blocked = 0;
    else if (counter->blocked < BLOCKED_COUNT_MAX)
        counter->blocked++;

    if (item->outcome == RESERVED) {
        take_names(allocator, counter, item);
        take_range(self, ticket, item);
    } else if (item->outcome == RESERVE_REFUSED) {
        take_refusal(allocator, counter, item);
    } else if (item->outcome == RESERVE_BLOCKED && item->is_frozen) {
        counter->retry_ms = allocator->runtime->now_ms + FAILED_REST_MS;
        requests_note_trouble(allocator->room, "the daemons are checking in on its server");
    } else if (item->outcome == RESERVE_BLOCKED) {
        counter->contended_until_ms = allocator->runtime->now_ms + CONTENDED_MS;
    } else if (item->outcome == RESERVE_MISNAMED) {
        drop_names(allocator, counter, item);
    }

    release_held(allocator, ticket, item);
}

static bool is_settled(const reservation *item) {
    return item->outcome == RESERVED || item->outcome == RESERVE_REFUSED;
}

/* What still waits is worked out again if anything that it rests on may have changed. */
static bool must_resume(const batch_job *self, const reservation *item) {
    if (is_settled(item))
        return !item->exact_requests;
    if (item->outcome == RESERVE_STALE || item->outcome == RESERVE_MISNAMED)
        return true;

    return self->allocator->catalog->state.revision != self->batch.known.revision;
}

/* Names that were refused must not fill the memory. */
static bool is_worthless(const counter *counter, const reservation *item) {
    if (counter->exists || counter->kind == KIND_LAYOUT)
        return false;

    return is_settled(item) || item->outcome == RESERVE_MISNAMED;
}

/* A counter is in one batch at a time. Those just answered are about to ask again, and without this
 * pause they would miss the next batch and wait for all of it. */
static void regroup(allocator *allocator, counter *counter, const reservation *item) {
    size_t expected = (size_t)counter->waiters.count + item->exact_request_count;
    if (expected > EXACT_REQUESTS_A_COUNTER) {
        lines_join(allocator, counter);
        return;
    }

    lines_rest(allocator, counter, REGROUP_MS);
    counter->regroup_at = (uint16_t)expected;
}

/* Turns at a contended row are dear, so there even two requests are worth keeping together. */
static bool was_crowded(const batch_job *self, const reservation *item) {
    size_t least = self->batch.job.pool == POOL_WAIT ? 2 : CROWD;
    return item->exact_request_count >= least;
}

/* This may free the counter. */
static void carry_on(const batch_job *self, counter *counter, const reservation *item) {
    counter->reserving = false;
    if (must_resume(self, item))
        requests_resume(&counter->waiters);

    allocator *allocator = self->allocator;
    reserve_outcome outcome = item->outcome;
    bool has_waiters = counter->waiters.first != NULL;

    if (outcome == RESERVE_FAILED && !has_waiters)
        counter->retry_ms = allocator->runtime->now_ms + FAILED_REST_MS;
    else if (outcome == RESERVE_FAILED)
        lines_rest(allocator, counter, FAILED_REST_MS);
    else if (outcome == RESERVE_BLOCKED && has_waiters)
        lines_rest(allocator, counter, MIN((1 << counter->blocked) / 4, BLOCKED_REST_MS));
    else if (outcome == RESERVED && was_crowded(self, item))
        regroup(allocator, counter, item);
    else if (has_waiters)
        lines_join(allocator, counter);
    else if (is_worthless(counter, item))
        allocator_remove(allocator, counter);
}

static void report_failure(const batch_job *self) {
    const job *job = &self->batch.job;
    waiting_room *room = self->allocator->room;
    if (job->status == DB_OK)
        return;

    if (job->status != DB_BUSY && !text_equal(room->trouble, job->error))
        runtime_event(room->runtime, LEVEL_ERROR, "reservation_failed", "'%s'%s: %s",
                      self->tickets[0].counter->row, self->batch.count > 1 ? " and others" : "",
                      job->error);
    requests_note_trouble(room, job->error);
}

static void batch_done(job *job) {
    batch_job *self = (void *)job;
    allocator *allocator = self->allocator;
    batch *batch = &self->batch;
    if (job->pool == POOL_RESERVE) {
        self->line->batches--;
        self->line->travelling -= batch->count;
    }

    if (batch->was_outdated)
        allocator->cautious_until_ms = allocator->runtime->now_ms + CAUTIOUS_MS;
    report_failure(self);

    bool met_rewind = false;
    for (size_t i = 0; i < batch->count; i++) {
        reservation *item = &batch->items[i];
        bool is_refused = item->outcome == RESERVE_REFUSED && !item->is_frozen;
        if (is_refused && item->refusal->status == PKSEED_STORE_REWOUND)
            met_rewind = true;
        take_outcome(self, &self->tickets[i], item);
    }

    allocator->hooks.learn(allocator->hooks.context, &batch->change_list, met_rewind);

    for (size_t i = 0; i < batch->count; i++) {
        carry_on(self, self->tickets[i].counter, &batch->items[i]);
        reservation_clear(&batch->items[i]);
    }

    change_list_free(&batch->change_list);
    free(batch->items);
    free(self);
}

void batches_start(allocator *allocator, counter_line *line, size_t most, pool pool) {
    most = MIN(most, line->count);
    batch_job *self = allocate(sizeof *self + most * sizeof(ticket));
    self->allocator = allocator;
    self->line = line;

    batch *batch = &self->batch;
    batch->job = (job){.pool = pool, .run = batch_run, .done = batch_done};
    batch->items = must_have(reallocarray(NULL, most, sizeof(reservation)));
    batch->known = allocator->catalog->state;
    batch->creation = allocator->options.creation;
    batch->optimistic = pool == POOL_WAIT || line == &allocator->lines[LINE_OPTIMISTIC];

    size_t exact_requests = 0;
    for (size_t i = 0; i < most && exact_requests < EXACT_REQUESTS_A_BATCH; i++) {
        counter *next = line->first;
        lines_leave(next);

        bool added = add_counter(self, next);
        if (added)
            exact_requests += batch->items[batch->count - 1].exact_request_count;
    }

    if (batch->count == 0) {
        free(batch->items);
        free(self);
        return;
    }
    if (pool == POOL_RESERVE) {
        line->batches++;
        line->travelling += batch->count;
    }

    runtime_submit(allocator->runtime, &batch->job);
}
