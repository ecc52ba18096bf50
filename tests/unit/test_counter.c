#include "tests/unit/unit.h"

#include "daemon/counters/counter.h"

TEST(gives_only_what_was_added_and_returns_only_what_was_not_given) {
    enum { NUMBERS = 4000, NOT_OURS = 0, OURS, GIVEN };
    dice luck = dice_from(1);
    for (int round = 0; round < 300; round++) {
        char owner[NUMBERS + 100] = {0};
        counter *held = counter_new(KIND_SERIAL, "k", "n", (name){"t", "t"});
        for (int64_t previous = 0, first, back_to; held->reserved < NUMBERS;) {
            if (one_in(&luck, 2)) {
                int64_t below = held->reserved + (one_in(&luck, 2) ? 0 : roll(&luck, 20));
                held->reserved = below + 1 + roll(&luck, 30);
                counter_add(held, (range){below, held->reserved, 0});
                for (int64_t n = below + 1; n <= held->reserved; n++)
                    owner[n] = OURS;
            } else if (one_in(&luck, 10)) {
                counter_clip(held, previous + roll(&luck, 20), INT64_MAX);
            } else if (counter_remaining(held) > 0) {
                int64_t count = counter_take(held, 1 + roll(&luck, 40), &first);
                assert_true(count > 0 && first > previous);
                for (previous = first - 1; count > 0; count--) {
                    assert_int_equal(owner[++previous], OURS);
                    owner[previous] = GIVEN;
                }
            }
            for (counter_unused_range(held, &back_to); back_to < held->reserved;)
                assert_int_equal(owner[++back_to], OURS);
        }
        counter_free(held);
    }
}

TEST(the_meter_follows_traffic_up_and_down) {
    meter traffic = {0};
    int64_t now = 1000;
    for (int rate = 1000; rate >= 10; rate /= 10) {
        for (int second = 0; second < 200; second++, now += 1000) {
            meter_add(&traffic, now, rate);
            if (second >= 80 || (rate == 1000 && second >= 4))
                assert_in_range(meter_minute(&traffic, now), 60 * rate, 81 * rate);
        }
    }
    assert_int_equal(meter_minute(&traffic, now + 80000), 0);
}

RUN(CASE(gives_only_what_was_added_and_returns_only_what_was_not_given),
    CASE(the_meter_follows_traffic_up_and_down))
