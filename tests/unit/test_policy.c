#include "tests/unit/unit.h"

#include "common/protocol/protocol.h"
#include "daemon/store/gate/policy.h"

static const gate_policy *const silent = &gate_policies[REASON_NONE];
static const serial_type gapless = {.mode = MODE_GAPLESS};
static const store_state calm;

static row_set counter_at(int64_t value) {
    return (row_set){.spec = {KIND_SERIAL, "t", .floor = 1, .ceiling = INT64_MAX},
                     .found = value > 0,
                     .value = value,
                     .ceiling = INT64_MAX};
}

TEST(a_policy_that_says_nothing_refuses_everything_unusual) {
    fault why;
    row_set set = counter_at(5);
    assert_true(policy_check_counter(silent, &calm, &set, &why));

    set.pruned = true;
    assert_false(policy_check_counter(silent, &calm, &set, &why));

    set = counter_at(5);
    set.spec.serial = &gapless;
    assert_false(policy_check_counter(silent, &calm, &set, &why));

    set = counter_at(0);
    assert_false(policy_check_counter(silent, &(store_state){.margin = 9}, &set, &why));
}

TEST(nothing_that_issues_passes_an_unfinished_import) {
    for (gate_reason reason = 0; reason < REASON_COUNT; reason++) {
        fault why;
        bool issues = reason == REASON_RESERVE || reason == REASON_TAKE ||
                      reason == REASON_CATCH_UP || reason == REASON_SKIP;
        assert_int_equal(
            policy_check_store(&gate_policies[reason], &(store_state){.importing = 1}, &why),
            !issues);
    }
}

TEST(only_a_reason_that_accounts_for_its_numbers_moves_a_gapless_counter_in_use) {
    row_set set = counter_at(5);
    set.spec.serial = &gapless;
    set.target = 6;

    for (gate_reason reason = 0; reason < REASON_COUNT; reason++) {
        fault why;
        bool accounts = reason == REASON_RESERVE || reason == REASON_CONTINUE ||
                        reason == REASON_RESTORE_NUMBER || reason == REASON_RECOVER ||
                        reason == REASON_SKIP;
        assert_int_equal(policy_check_move(&gate_policies[reason], &set, &why), accounts);
    }
}

TEST(an_application_moves_a_counter_no_further_than_a_lease_could) {
    const gate_policy *policy = &gate_policies[REASON_CATCH_UP];
    fault why;
    row_set set = counter_at(5);

    set.target = 5 + LEASE_MAX;
    assert_true(policy_check_move(policy, &set, &why));

    set.target++;
    assert_false(policy_check_move(policy, &set, &why));
}

TEST(a_margin_lifts_a_counter_that_may_have_been_lost_and_no_other) {
    store_state recovered = {.margin = 100};
    row_set set = counter_at(0);
    assert_int_equal(policy_value_with_margin(&recovered, &set), 100);

    set.spec.floor = 1001;
    assert_int_equal(policy_value_with_margin(&recovered, &set), 1100);

    set.ceiling = 1050;
    assert_int_equal(policy_value_with_margin(&recovered, &set), 1050);

    set = counter_at(5);
    assert_int_equal(policy_value_with_margin(&recovered, &set), 5);
}

TEST(no_change_gets_round_a_margin) {
    store_state recovered = {.margin = 100};
    row_set set = counter_at(100);
    set.target = 7;

    const gate_reason reasons[] = {REASON_CONTINUE,  REASON_COPY_CODES, REASON_RAISE,
                                   REASON_TAKE_OVER, REASON_IMPORT,     REASON_CATCH_UP};
    for (size_t i = 0; i < COUNT_OF(reasons); i++)
        assert_int_equal(policy_target_with_margin(&gate_policies[reasons[i]], &recovered, &set),
                         107);
}

TEST(only_a_recovery_changes_a_store_that_was_restored) {
    for (gate_reason reason = 0; reason < REASON_COUNT; reason++) {
        fault why;
        store_state frozen = {.freeze = FREEZE_RESTORED};
        assert_int_equal(policy_check_store(&gate_policies[reason], &frozen, &why),
                         reason == REASON_RECOVER);
    }
}

TEST(creation_is_bounded) {
    fault why;
    counter_spec plain = {KIND_SERIAL, .row = "t"};
    assert_true(policy_check_creation((creation_policy){true, 2}, &plain, 1, &why));
    assert_false(policy_check_creation((creation_policy){true, 2}, &plain, 2, &why));
    assert_false(policy_check_creation((creation_policy){false, 2}, &plain, 0, &why));
}

RUN(CASE(a_policy_that_says_nothing_refuses_everything_unusual),
    CASE(nothing_that_issues_passes_an_unfinished_import),
    CASE(only_a_reason_that_accounts_for_its_numbers_moves_a_gapless_counter_in_use),
    CASE(an_application_moves_a_counter_no_further_than_a_lease_could),
    CASE(a_margin_lifts_a_counter_that_may_have_been_lost_and_no_other),
    CASE(no_change_gets_round_a_margin), CASE(only_a_recovery_changes_a_store_that_was_restored),
    CASE(creation_is_bounded))
