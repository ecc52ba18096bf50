/* The allocator by itself: the test takes its batches, and plays the store. */
#include "tests/unit/unit.h"

#include "daemon/counters/allocator.h"

#include <stdio.h>
#include <stdlib.h>

static struct {
    runtime runtime;
    waiting_room room;
    catalog catalog;
    allocator *allocator;
    batch *out[8];
    int out_count;
    int answered;
    int refused;
    int resumed;
} rig;

static void submit(void *context, job *job) {
    (void)context;
    rig.out[rig.out_count] = (batch *)job;
    rig.out_count++;
}

static void ignore_event(void *context, const event *event) {
    (void)context;
    (void)event;
}

static int64_t stopwatch(void) {
    return rig.runtime.now_us;
}

static bool prepare(void *context, const counter *counter, reservation *reservation) {
    (void)context;
    (void)counter;
    (void)reservation;
    return true;
}

static void learn(void *context, const change_list *change_list, bool met_rewind) {
    (void)context;
    (void)change_list;
    (void)met_rewind;
}

static void deliver(request *request, const result *result) {
    (void)request;
    if (result->status)
        rig.refused++;
    else
        rig.answered++;
}

static void release(request *request) {
    free(request);
}

static void resume(request *request) {
    rig.resumed++;
    request_reply(request, json_object());
}

static int set_up(void **state) {
    (void)state;
    rig = (__typeof__(rig)){
        .runtime = {{NULL, submit, ignore_event, stopwatch}, .now_ms = 1000, .now_us = 1000000}};
    rig.room = (waiting_room){&rig.runtime, 3000, .max_waiting = 100000};
    rig.allocator =
        allocator_new(&(allocator_options){1000, {true, 1000}, 2, 1},
                      &(allocator_hooks){NULL, prepare, learn}, &rig.catalog, &rig.room);
    return 0;
}

static int tear_down(void **state) {
    (void)state;
    requests_expire(&rig.room, INT64_MAX, NULL);
    allocator_free(rig.allocator);
    buffer_free(&rig.room.runs);
    return 0;
}

static counter *ask(int tenant, bool exact) {
    static const channel via = {deliver, release, NULL};
    char type[16];
    fault why;
    snprintf(type, sizeof type, "t%d", tenant);
    counter *asked = allocator_counter(rig.allocator, (name){type, type}, (name){0},
                                       (counter_name){.kind = KIND_SERIAL}, &why);

    request *made = allocate(sizeof *made);
    request_init(made, &via, &rig.room);
    made->args.op = OP_SERIAL;
    made->resume = resume;

    bool parked;
    if (exact) {
        made->exact_request = exact_request_new(1, &(shape){.width = 1}, NULL);
        parked = allocator_exact_request(rig.allocator, asked, made, &why);
    } else {
        parked = allocator_wait(rig.allocator, asked, made, &why);
    }

    assert_true(parked);
    return asked;
}

/* Ends the latest batch, with `first` for its first counter and success for the others. */
static void finish(reserve_outcome first) {
    rig.out_count--;
    batch *done = rig.out[rig.out_count];

    for (reservation *item = done->items; item < done->items + done->count; item++) {
        int64_t size = 200;
        if (item->exact_requests)
            size = (int64_t)item->exact_request_count;

        item->outcome = RESERVED;
        item->exists = true;
        item->one_row = true;
        item->below = item->expected;
        item->last = item->below + size;
        item->ceiling = INT64_MAX;
    }

    done->items[0].outcome = first;
    runtime_job_done(&rig.runtime, &done->job);
}

TEST(all_that_waits_shares_a_batch_and_is_then_optimistic) {
    for (int round = 0; round < 2; round++) {
        for (int i = 0; i < 300; i++)
            ask(i % 100, true);
        allocator_advance(rig.allocator);
        assert_int_equal(rig.out_count, 1);
        assert_int_equal(rig.out[0]->count, 100);
        assert_int_equal(rig.out[0]->items[7].exact_request_count, 3);
        assert_int_equal(rig.out[0]->optimistic, round);

        finish(RESERVED);
        assert_int_equal(rig.answered, 300 * (round + 1));
    }
}

TEST(a_busy_counter_goes_to_the_back_of_the_line) {
    for (int i = 0; i < 5000; i++)
        ask(i % 2, true);
    ask(2, true);

    allocator_advance(rig.allocator);
    assert_int_equal(rig.out[0]->count, 2);
    finish(RESERVED);
    allocator_advance(rig.allocator);
    assert_true(text_equal(rig.out[0]->items[0].type.text, "t2") ||
                text_equal(rig.out[1]->items[0].type.text, "t2"));
    while (rig.out_count > 0)
        finish(RESERVED);
}

TEST(a_blocked_counter_waits_in_its_own_pool_and_its_neighbours_are_answered) {
    for (int i = 0; i < 10; i++)
        ask(i, true);
    allocator_advance(rig.allocator);
    finish(RESERVE_BLOCKED);
    assert_int_equal(rig.answered, 9);

    allocator_advance(rig.allocator);
    assert_true(rig.out_count == 1 && rig.out[0]->count == 1 && rig.out[0]->job.pool == POOL_WAIT);
    finish(RESERVED);
    assert_true(rig.answered == 10 && rig.refused == 0);
}

TEST(a_failed_or_unwanted_range_is_never_used) {
    counter *failed = ask(0, false);
    counter *dropped = ask(1, false);
    counter *served = ask(2, false);
    allocator_advance(rig.allocator);
    allocator_drop_below(rig.allocator, "pk_seed/t1", 500);
    finish(RESERVE_FAILED);

    assert_true(counter_remaining(failed) == 0 && counter_remaining(dropped) == 0);
    assert_true(counter_remaining(served) == 200 && rig.resumed == 2);
    assert_int_equal(allocator_advance(rig.allocator), rig.runtime.now_ms + 100);
    assert_int_equal(rig.out_count, 0);
}

TEST(a_request_that_expires_in_a_batch_is_answered_once) {
    ask(0, true);
    allocator_advance(rig.allocator);
    requests_expire(&rig.room, rig.runtime.now_ms + 3000, NULL);
    finish(RESERVED);
    assert_true(rig.refused == 1 && rig.answered == 0 && rig.room.waiting == 0);
}

#define RIGGED(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)
RUN(RIGGED(all_that_waits_shares_a_batch_and_is_then_optimistic),
    RIGGED(a_busy_counter_goes_to_the_back_of_the_line),
    RIGGED(a_blocked_counter_waits_in_its_own_pool_and_its_neighbours_are_answered),
    RIGGED(a_failed_or_unwanted_range_is_never_used),
    RIGGED(a_request_that_expires_in_a_batch_is_answered_once))
