#include "tests/unit/unit.h"

#include "daemon/runtime/symptoms.h"

static void finish(symptoms *seen, int64_t now_ms, pool pool, int64_t took_ms) {
    symptoms_note_job(seen, now_ms, &(job){.pool = pool, .took_us = took_ms * 1000});
}

TEST(one_pause_is_not_a_slow_store) {
    symptoms seen = {0};
    for (int worker = 0; worker < 4; worker++)
        finish(&seen, 10000 + worker, POOL_RESERVE, 3000);

    assert_int_equal(symptoms_slow_ms(&seen, 10004), 0);
}

TEST(slow_reservations_show_between_quick_heartbeats_and_are_forgotten) {
    symptoms seen = {0};
    for (int64_t now_ms = 10000; now_ms <= 30000; now_ms += 10000) {
        assert_int_equal(symptoms_slow_ms(&seen, now_ms), 0);
        finish(&seen, now_ms, POOL_RESERVE, 1200);

        for (int beat = 0; beat < 10; beat++)
            finish(&seen, now_ms, POOL_HEARTBEAT, 2);
    }

    assert_int_equal(symptoms_slow_ms(&seen, 89999), 1200);
    assert_int_equal(symptoms_slow_ms(&seen, 90000), 0);

    finish(&seen, 200000, POOL_RESERVE, 1200);
    assert_int_equal(symptoms_slow_ms(&seen, 200000), 0);
}

TEST(a_refused_reservation_is_remembered_for_a_minute) {
    symptoms seen = {0};
    symptoms_note_job(&seen, 1000, &(job){.pool = POOL_RESERVE, .status = DB_FAILED, .error = "a"});
    symptoms_note_job(&seen, 1000, &(job){.pool = POOL_READ, .status = DB_BARRED, .error = "b"});
    assert_null(symptoms_refusal(&seen, 1000));

    symptoms_note_job(&seen, 1000, &(job){.pool = POOL_RESERVE, .status = DB_BARRED, .error = "c"});
    assert_string_equal(symptoms_refusal(&seen, 60999), "c");
    assert_null(symptoms_refusal(&seen, 61000));
}

RUN(CASE(one_pause_is_not_a_slow_store),
    CASE(slow_reservations_show_between_quick_heartbeats_and_are_forgotten),
    CASE(a_refused_reservation_is_remembered_for_a_minute))
