#include "tests/unit/unit.h"

#include "daemon/counters/counter.h"

enum { NUMBERS = 4000 };
enum { NOT_OURS, OURS, GIVEN };

/* A counter, and what has become of each number. */
typedef struct {
    counter *held;
    char owner[NUMBERS + 100];
    int64_t last_given;
} model;

static void reserve_some(model *self, dice *luck) {
    int64_t below = self->held->reserved;
    if (!one_in(luck, 2))
        below += roll(luck, 20); /* another daemon has had these */

    int64_t last = below + 1 + roll(luck, 30);
    self->held->reserved = last;
    counter_add(self->held, (range){below, last, 0});

    for (int64_t number = below + 1; number <= last; number++)
        self->owner[number] = OURS;
}

static void take_some(model *self, dice *luck) {
    int64_t first;
    int64_t count = counter_take(self->held, 1 + roll(luck, 40), &first);
    assert_true(count > 0);
    assert_true(first > self->last_given);

    self->last_given = first + count - 1;
    for (int64_t number = first; number <= self->last_given; number++) {
        assert_int_equal(self->owner[number], OURS);
        self->owner[number] = GIVEN;
    }
}

static void check_unused_range(const model *self) {
    int64_t back_to;
    counter_unused_range(self->held, &back_to);

    for (int64_t number = back_to + 1; number <= self->held->reserved; number++)
        assert_int_equal(self->owner[number], OURS);
}

TEST(gives_only_what_was_added_and_returns_only_what_was_not_given) {
    dice luck = dice_from(1);

    for (int round = 0; round < 300; round++) {
        model self = {.held = counter_new(KIND_SERIAL, "k", "n", (name){"t", "t"})};

        while (self.held->reserved < NUMBERS) {
            if (one_in(&luck, 2))
                reserve_some(&self, &luck);
            else if (one_in(&luck, 10))
                counter_clip(self.held, self.last_given + roll(&luck, 20), INT64_MAX);
            else if (counter_remaining(self.held) > 0)
                take_some(&self, &luck);

            check_unused_range(&self);
        }

        counter_free(self.held);
    }
}

TEST(the_meter_follows_traffic_up_and_down) {
    meter traffic = {0};
    int64_t now = 1000;

    for (int rate = 1000; rate >= 10; rate /= 10) {
        for (int second = 0; second < 200; second++) {
            meter_add(&traffic, now, rate);
            if (second >= 80 || (rate == 1000 && second >= 4))
                assert_in_range(meter_minute(&traffic, now), 60 * rate, 81 * rate);

            now += 1000;
        }
    }

    assert_int_equal(meter_minute(&traffic, now + 80000), 0);
}

RUN(CASE(gives_only_what_was_added_and_returns_only_what_was_not_given),
    CASE(the_meter_follows_traffic_up_and_down))
