#include "tests/unit/unit.h"

#include "daemon/store/recovery/causes.h"

static const server_facts primary = {.id = 7};
static const server_facts replica = {.id = 8};
static const server_facts restarted = {.id = 7, .started = 2 * DB_RESTART_STEP};

static freeze_evidence finding(server_facts now, bool has_lost) {
    return (freeze_evidence){
        .has_lost = has_lost, .now = now, .recorded = primary, .visited = primary};
}

static freeze_kind judged(freeze_evidence seen) {
    return causes_judge(&seen);
}

TEST(only_a_server_that_keeps_its_commits_restarts_harmlessly) {
    assert_int_equal(judged(finding(restarted, false)), FREEZE_HARMLESS);
    assert_int_equal(judged(finding(restarted, true)), FREEZE_RESTORED);

    for (int has_lost = 0; has_lost <= 1; has_lost++) {
        freeze_evidence seen = finding(restarted, has_lost);
        seen.visited.is_weak = true;
        assert_int_equal(judged(seen), FREEZE_FAILOVER);
    }
}

TEST(another_server_is_believed_only_if_it_is_vouched_for_and_has_lost_nothing) {
    freeze_evidence seen = finding(replica, false);
    assert_int_equal(judged(seen), FREEZE_FAILOVER);

    seen.switch_is_lossless = true;
    assert_int_equal(judged(seen), FREEZE_HARMLESS);

    seen.has_lost = true;
    assert_int_equal(judged(seen), FREEZE_FAILOVER);
}

TEST(a_dump_from_an_earlier_server_is_a_restore) {
    freeze_evidence seen = finding(primary, true);
    seen.recorded = replica;
    assert_int_equal(judged(seen), FREEZE_RESTORED);
}

TEST(a_failover_waits_for_the_operator_where_not_all_can_check_in) {
    freeze_evidence seen = finding(replica, true);
    seen.has_other_writers = true;
    assert_int_equal(judged(seen), FREEZE_RESTORED);

    seen = finding(replica, true);
    seen.awaits_recovery = true;
    assert_int_equal(judged(seen), FREEZE_RESTORED);

    seen.is_foreign = true;
    assert_int_equal(judged(seen), FREEZE_FOREIGN);
}

TEST(a_commit_from_before_the_fence_leaves_no_mark_and_fails) {
    fault why;
    high_water *marks = high_water_open(NULL, &why);
    db caller = {0};
    high_water_visit visit = high_water_last_visit(marks);
    int64_t old_fence = visit.fence;

    visit.fence++;
    high_water_set_visit(marks, &caller, &visit);

    high_water_entry entry = {"pk_seed/t", {.value = 5}};
    high_water_raise(marks, &caller, visit.fence, &entry, 1);
    assert_true(db_ok(&caller));

    entry.mark.value = 9;
    high_water_raise(marks, &caller, old_fence, &entry, 1);
    assert_false(db_ok(&caller));

    high_water_read(marks, &caller, &entry, 1);
    assert_int_equal(entry.mark.value, 5);
    high_water_close(marks);
}

RUN(CASE(only_a_server_that_keeps_its_commits_restarts_harmlessly),
    CASE(another_server_is_believed_only_if_it_is_vouched_for_and_has_lost_nothing),
    CASE(a_dump_from_an_earlier_server_is_a_restore),
    CASE(a_failover_waits_for_the_operator_where_not_all_can_check_in),
    CASE(a_commit_from_before_the_fence_leaves_no_mark_and_fails))
