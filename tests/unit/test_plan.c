#include <sys/param.h>

#include "tests/unit/unit.h"

#include "daemon/store/reserve/plan.h"

static const table_facts wide = {
    .name_length = NAME_CHARACTERS, .value_max = INT64_MAX, .version_max = INT64_MAX};

static reservation on_row(int64_t value, int64_t floor, int64_t ceiling) {
    return (reservation){
        .rows = {.spec = {KIND_SERIAL, "t", .defined = true, .floor = floor, .ceiling = ceiling},
                 .stored = "t",
                 .found = 1,
                 .value = value,
                 .ceiling = ceiling}};
}

static exact_request *keyed(int64_t count, const char *key) {
    key_terms terms = {KIND_SERIAL, count, WIDTH_DEFAULT, "", "", .takes_width = true};
    exact_request_key its_key = {key, "serial/t", NULL, terms};

    exact_request *made = exact_request_new(count, &(shape){.width = 1}, key ? &its_key : NULL);
    made->entry.counter = "t";
    return made;
}

TEST(a_segment_stays_in_bounds_and_serves_what_waits) {
    dice luck = dice_from(1);
    for (int round = 0; round < 20000; round++) {
        int64_t ceiling = one_in(&luck, 9) ? INT64_MAX : 1 + roll(&luck, 5000);
        reservation item =
            on_row(ceiling - MIN(ceiling, roll(&luck, 5000)), 1 + roll(&luck, 50), ceiling);
        item.least = 1 + roll(&luck, 30);
        item.need = item.least + roll(&luck, 300);
        item.step = 1 + roll(&luck, 300);
        int64_t base = rows_base(&item.rows);
        int64_t left = ceiling - base;

        plan_reservation(&item, &wide, NULL, &(ledger_index){0});
        assert_int_equal(item.outcome, left < item.least ? RESERVE_REFUSED : RESERVED);
        assert_int_equal(item.rows.moving, item.outcome == RESERVED);
        if (item.rows.moving) {
            assert_in_range(item.last - base, MIN(item.need, left), left);
            assert_true(item.last - base < item.need + MAX(left / STEP_SHARE, 1));
            assert_true(item.below == item.rows.value && item.rows.target == item.last);
        }

        reservation_clear(&item);
    }
}

TEST(exact_requests_follow_each_other_and_a_key_is_one_request) {
    exact_request *exact_requests[] = {keyed(2, "a"), keyed(2, "a"),  keyed(3, "a"),
                                       keyed(9, "b"), keyed(1, NULL), keyed(4, "old")};
    ledger_entry old = {"serial/t", "old",     "count=4 width=6 date= scope=", "t", 1, 4, "",
                        "",         .width = 1};
    ledger_index keys = {0};
    ledger_index_add(&keys, &old);
    reservation item = on_row(4, 1, 9);
    item.exact_requests = exact_requests;
    item.exact_request_count = COUNT_OF(exact_requests);

    plan_reservation(&item, &wide, NULL, &keys);
    assert_true(exact_requests[0]->first == 5 && !exact_requests[0]->replayed &&
                exact_requests[0]->entry.last == 6);
    assert_true(exact_requests[1]->first == 5 && exact_requests[1]->replayed);
    assert_int_equal(exact_requests[2]->refusal->status, PKSEED_CONFLICT);
    assert_int_equal(exact_requests[3]->refusal->status, PKSEED_EXHAUSTED);
    assert_null(ledger_index_find(&keys, "serial/t", "b"));
    assert_true(exact_requests[4]->first == 7 && exact_requests[5]->first == 1 &&
                item.rows.target == 7);

    ledger_index_free(&keys);
    for (size_t i = 0; i < COUNT_OF(exact_requests); i++)
        exact_request_free(exact_requests[i]);
}

TEST(a_counter_that_may_not_move_still_answers_its_keys) {
    exact_request *exact_requests[] = {keyed(1, "old"), keyed(1, "new")};
    ledger_entry old = {"serial/t", "old",     "count=1 width=6 date= scope=", "t#2024", 8, 8, "",
                        "",         .width = 1};
    ledger_index keys = {0};
    ledger_index_add(&keys, &old);
    reservation item = on_row(0, 1, 99);
    item.exact_requests = exact_requests;
    item.exact_request_count = COUNT_OF(exact_requests);

    plan_reservation(&item, &wide, &(fault){PKSEED_FORBIDDEN, "no more counters"}, &keys);
    assert_true(exact_requests[0]->first == 8 && !exact_requests[0]->refusal && !item.rows.moving);
    assert_int_equal(exact_requests[1]->refusal->status, PKSEED_FORBIDDEN);

    ledger_index_free(&keys);
    exact_request_free(exact_requests[0]);
    exact_request_free(exact_requests[1]);
}

RUN(CASE(a_segment_stays_in_bounds_and_serves_what_waits),
    CASE(exact_requests_follow_each_other_and_a_key_is_one_request),
    CASE(a_counter_that_may_not_move_still_answers_its_keys))
