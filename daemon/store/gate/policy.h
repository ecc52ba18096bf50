/* Why a counter is written, what each reason may do, and the checks that follow from that. They
 * touch no store. Tasks meet them through gate.h, and batches make the same ones. */
#pragma once

#include "daemon/store/records/rows.h"

typedef enum {
    REASON_NONE,     /* it only reads */
    REASON_RESERVE,  /* a batch */
    REASON_RETURN,   /* what was reserved and not used */
    REASON_TAKE,     /* a claim, a fill, a move or a start, which an application asks for */
    REASON_CATCH_UP, /* a start of a counter that exists, likewise */
    REASON_AMEND,    /* a void, a label or a retirement, which moves no counter */
    REASON_DEFINE,   /* a definition or a closing, likewise */
    REASON_PRUNE,
    REASON_CONTINUE,
    REASON_RESTORE_NUMBER,
    REASON_SKIP,
    REASON_SCOPE,      /* adding, retiring, restoring or erasing one */
    REASON_COPY_CODES, /* from a list, or from another tree */
    REASON_RAISE,
    REASON_RESET,
    REASON_TAKE_OVER,
    REASON_IMPORT,
    REASON_RECOVER,
    REASON_COUNT
} gate_reason;

/* Where a policy says nothing, it has the first of each list, which is the one that refuses. */

typedef enum { REWOUND_REFUSED, REWOUND_ALLOWED } rewound_policy; /* a counter that is */
typedef enum { PRUNED_REFUSED, PRUNED_LEFT, PRUNED_REMADE } pruned_policy;

typedef enum {
    GAPLESS_REFUSED,
    GAPLESS_UNMOVED,   /* it may be named, if it is high enough already */
    GAPLESS_IF_UNUSED, /* its ledger comes with it, and fits no other */
    GAPLESS_COVERED,   /* if all of its numbers are void, those passed over become earlier ones */
    GAPLESS_ALLOWED,   /* the numbers get entries, or the audit is to show them as missing */
} gapless_policy;

typedef enum { FROZEN_REFUSED, FROZEN_IF_FOREIGN, FROZEN_ALLOWED } frozen_policy;

/* While a recovery's margin is in force. */
typedef enum {
    MARGIN_REFUSED, /* for a counter whose row may have been lost */
    MARGIN_SKIPPED, /* by such a counter */
    MARGIN_ADDED,   /* to every target: the same move, and what followed it, may have been lost */
    MARGIN_IGNORED,
} margin_policy;

typedef enum { CACHES_KEPT, CACHES_DROPPED, ALL_CACHES_DROPPED } cache_policy;

typedef struct {
    bool is_change;   /* it takes a revision, and so runs alone */
    bool issues;      /* so it waits for an import, and what it creates counts as a request's */
    bool moves;       /* counters; or else it writes records alone */
    bool hides_codes; /* it passes over codes that may exist, so a register must not give them */
    bool reaches_retired; /* scopes */
    bool names_own_rows;  /* as a store of ours spelled them, so none is in doubt */
    int64_t furthest;     /* that it moves a counter which exists; 0 for any distance */
    frozen_policy frozen;
    rewound_policy rewound;
    pruned_policy pruned;
    gapless_policy gapless;
    margin_policy margin;
    cache_policy caches;
} gate_policy;

extern const gate_policy gate_policies[REASON_COUNT];

/* What requests, as opposed to operators, may create. */
typedef struct {
    bool undefined_too;
    int64_t most; /* counters in all */
} creation_policy;

bool policy_check_store(const gate_policy *policy, const store_state *state, fault *why);

/* For a counter that is locked. */
bool policy_check_counter(const gate_policy *policy, const store_state *state, const row_set *set,
                          fault *why);

/* For its move to its `target`. */
bool policy_check_move(const gate_policy *policy, const row_set *set, fault *why);

/* `created` is how many counters requests have made before this one. */
bool policy_check_creation(creation_policy creation, const counter_spec *spec, int64_t created,
                           fault *why);

/* The value that the counter is taken to have: above its row's, if a margin applies. */
int64_t policy_value_with_margin(const store_state *state, const row_set *set);
int64_t policy_target_with_margin(const gate_policy *policy, const store_state *state,
                                  const row_set *set);
