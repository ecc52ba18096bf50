#include "daemon/store/gate/policy.h"

#include "common/base/planted.h"
#include "common/protocol/protocol.h"
#include "daemon/store/recovery/freeze.h"
#include "daemon/store/recovery/rewinds.h"

#define CHANGES_COUNTERS .is_change = true, .moves = true

const gate_policy gate_policies[REASON_COUNT] = {
    [REASON_RESERVE] = {.issues = true,
                        .moves = true,
                        .gapless = GAPLESS_ALLOWED,
                        .margin = MARGIN_SKIPPED},
    [REASON_RETURN] = {.moves = true, .margin = MARGIN_IGNORED},
    [REASON_TAKE] = {.issues = true, .moves = true, .gapless = GAPLESS_UNMOVED},
    [REASON_CATCH_UP] = {CHANGES_COUNTERS, .issues = true, .furthest = LEASE_MAX,
                         .gapless = GAPLESS_UNMOVED, .margin = MARGIN_ADDED,
                         .caches = CACHES_DROPPED},
    [REASON_AMEND] = {.rewound = REWOUND_ALLOWED},
    [REASON_DEFINE] = {.is_change = true, .rewound = REWOUND_ALLOWED},
    [REASON_PRUNE] = {CHANGES_COUNTERS},
    [REASON_CONTINUE] = {CHANGES_COUNTERS, .pruned = PRUNED_LEFT, .gapless = GAPLESS_COVERED,
                         .margin = MARGIN_ADDED, .caches = CACHES_DROPPED},
    [REASON_RESTORE_NUMBER] = {CHANGES_COUNTERS, .pruned = PRUNED_LEFT, .gapless = GAPLESS_ALLOWED,
                               .margin = MARGIN_SKIPPED},
    [REASON_SKIP] = {CHANGES_COUNTERS, .issues = true, .gapless = GAPLESS_ALLOWED},
    [REASON_SCOPE] = {.is_change = true, .reaches_retired = true, .rewound = REWOUND_ALLOWED},
    [REASON_COPY_CODES] = {CHANGES_COUNTERS, .margin = MARGIN_ADDED},
    [REASON_RAISE] = {CHANGES_COUNTERS, .hides_codes = true, .rewound = REWOUND_ALLOWED,
                      .margin = MARGIN_ADDED, .caches = CACHES_DROPPED},
    [REASON_RESET] = {CHANGES_COUNTERS, .rewound = REWOUND_ALLOWED, .margin = MARGIN_IGNORED},
    [REASON_TAKE_OVER] = {CHANGES_COUNTERS, .hides_codes = true, .rewound = REWOUND_ALLOWED,
                          .pruned = PRUNED_LEFT, .gapless = GAPLESS_UNMOVED, .margin = MARGIN_ADDED,
                          .caches = ALL_CACHES_DROPPED},

    /* Daemons that keep their state dirs find a new store rewound until the import has filled it.
     */
    [REASON_IMPORT] = {CHANGES_COUNTERS, .names_own_rows = true, .frozen = FROZEN_IF_FOREIGN,
                       .rewound = REWOUND_ALLOWED, .pruned = PRUNED_REMADE,
                       .gapless = GAPLESS_IF_UNUSED, .margin = MARGIN_ADDED,
                       .caches = ALL_CACHES_DROPPED},
    [REASON_RECOVER] = {CHANGES_COUNTERS, .names_own_rows = true, .frozen = FROZEN_ALLOWED,
                        .hides_codes = true, .rewound = REWOUND_ALLOWED, .pruned = PRUNED_REMADE,
                        .gapless = GAPLESS_ALLOWED, .margin = MARGIN_IGNORED},
};

bool policy_check_store(const gate_policy *policy, const store_state *state, fault *why) {
    if (policy->issues && state->importing)
        return fail(why, PKSEED_UNAVAILABLE, IMPORT_UNFINISHED);
    if (meta_is_unexamined(state))
        return freeze_allows(state, why);
    if (policy->frozen == FROZEN_ALLOWED)
        return true;
    if (policy->frozen == FROZEN_IF_FOREIGN && state->freeze == FREEZE_FOREIGN)
        return true;

    return freeze_allows(state, why);
}

int64_t policy_value_with_margin(const store_state *state, const row_set *set) {
    if (state->margin == 0 || set->spec.kind == KIND_LAYOUT)
        return set->value;

    /* A row that is there has skipped the margin already, unless its `start` was lost too and has
     * been defined again since. */
    int64_t before_first = set->spec.floor - 1;
    if (set->found > 0 && before_first == 0)
        return set->value;

    return MAX(set->value, rows_add_within(before_first, state->margin, set->ceiling));
}

int64_t policy_target_with_margin(const gate_policy *policy, const store_state *state,
                                  const row_set *set) {
    if (policy->margin == MARGIN_SKIPPED)
        return MAX(set->target, policy_value_with_margin(state, set));

    bool is_added = policy->margin == MARGIN_ADDED && set->spec.kind != KIND_LAYOUT;
    if (!is_added || state->margin == 0 || PLANTED(raise_gets_round_the_margin))
        return set->target;

    int64_t start = set->spec.serial ? set->spec.serial->start : set->spec.floor;
    return rows_add_within(MAX(set->target, start - 1), state->margin, set->ceiling);
}

static bool is_gapless(const row_set *set) {
    return set->spec.serial && set->spec.serial->mode == MODE_GAPLESS;
}

static bool refuse_gapless(const row_set *set, fault *why) {
    return fail(why, PKSEED_CONFLICT,
                "'%.200s' is gapless: moving its counter would break the series. To go on after "
                "numbers from elsewhere, use 'pkseed continue'",
                set->spec.row);
}

bool policy_check_counter(const gate_policy *policy, const store_state *state, const row_set *set,
                          fault *why) {
    if (set->pruned && policy->pruned == PRUNED_REFUSED)
        return fail(why, PKSEED_CONFLICT, "'%.200s' has been pruned", set->spec.row);

    bool minds_rewinds = policy->rewound == REWOUND_REFUSED && !PLANTED(rewind_goes_unnoticed);
    if (minds_rewinds && rewinds_is_rewound(set)) {
        rewinds_explain(set, why);
        return false;
    }

    if (policy->gapless == GAPLESS_REFUSED && is_gapless(set))
        return refuse_gapless(set, why);

    if (policy->margin == MARGIN_REFUSED && policy_value_with_margin(state, set) > set->value)
        return fail(why, PKSEED_CONFLICT,
                    "a restore may have lost the counter '%.200s'. Raise it, or run 'pkseed "
                    "recover --lift'",
                    set->spec.row);
    return true;
}

static bool goes_too_far(const gate_policy *policy, const row_set *set) {
    if (policy->furthest == 0 || set->found == 0)
        return false;

    return set->target > rows_add_within(rows_base(set), policy->furthest, INT64_MAX);
}

bool policy_check_move(const gate_policy *policy, const row_set *set, fault *why) {
    if (goes_too_far(policy, set))
        return fail(why, PKSEED_CONFLICT,
                    "'%.200s' exists, and an application moves it by at most %jd at a time. To go "
                    "further, use 'pkseed raise'",
                    set->spec.row, policy->furthest);

    if (!is_gapless(set) || set->target <= set->value)
        return true;

    if (policy->gapless <= GAPLESS_UNMOVED)
        return refuse_gapless(set, why);
    if (policy->gapless == GAPLESS_IF_UNUSED && set->value > 0)
        return refuse_gapless(set, why);

    return true;
}

bool policy_check_creation(creation_policy creation, const counter_spec *spec, int64_t created,
                           fault *why) {
    if (!spec->defined && !creation.undefined_too)
        return fail(why, PKSEED_NOT_FOUND,
                    "'%.200s' does not exist, and auto_create is off: define it first", spec->row);
    if (created >= creation.most)
        return fail(why, PKSEED_FORBIDDEN,
                    "requests have created %jd counters, which is max_counters", creation.most);

    return true;
}
