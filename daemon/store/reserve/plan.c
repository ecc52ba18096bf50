#include "daemon/store/reserve/plan.h"

#include "daemon/store/planted.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#define WAYS_OUT \
    ". Use another parent; or, with 'register', take unused codes through 'fill' or a claim, " \
    "move a" \
    " subtree elsewhere, or copy the tree to wider levels with 'pkseed widen-codes'"

void plan_explain_exhausted(const row_set *set, int64_t base, int64_t wanted, fault *why) {
    int64_t left = MAX(set->ceiling - base, 0);
    char amount[80] = "no numbers left";
    if (left > 0)
        snprintf(amount, sizeof amount, "only %jd left to reserve, not %jd", left, wanted);

    bool narrow = set->ceiling < set->spec.ceiling;
    fault_set(why, PKSEED_EXHAUSTED, "'%.200s' has %s: its last is %jd%s", set->spec.row, amount,
              set->ceiling,
              narrow ? ", the most that pk_seed.value holds: run 'pkseed widen'"
              : set->spec.kind == KIND_RULE ? WAYS_OUT
              : set->spec.kind == KIND_SERIAL && set->ceiling < INT64_MAX
                  ? ". Define the type with a wider {seq:N}"
                  : "");
}

static void plan_segment(reservation *reservation, const fault *barred) {
    const row_set *set = &reservation->rows;
    int64_t base = rows_base(set), left = set->ceiling - base;
    fault why;
    if (left < reservation->least)
        plan_explain_exhausted(set, base, reservation->least, &why);
    if (barred || left < reservation->least) {
        reservation_refuse(reservation, left < reservation->least ? &why : barred);
        return;
    }

    /* Waiting requests are served out of the step; only when they outgrow it is it added. */
    int64_t step = MIN(reservation->step, MAX(left / STEP_SHARE, 1));
    int64_t size = reservation->need <= step ? step : reservation->need + step - 1;
    reservation->last = MAX(base + MIN(size, left), MIN(reservation->reach, set->ceiling));
}

static bool is_retry(const exact_request *exact_request, const ledger_entry *earlier) {
    return earlier && key_terms_match(&exact_request->terms, earlier->terms, earlier->counter);
}

/* In the space that keys have moved from, the same key may be another scope's. */
bool plan_replay(exact_request *exact_request, const ledger_index *keys) {
    const char *key = exact_request->entry.key;
    const ledger_entry *moved = exact_request->moved.space
                                    ? ledger_index_find(keys, exact_request->moved.space, key)
                                    : NULL;
    const ledger_entry *earlier = is_retry(exact_request, moved) ? moved
                                  : key ? ledger_index_find(keys, exact_request->entry.space, key)
                                        : NULL;
    if (!earlier && moved &&
        key_terms_share_scope(&exact_request->terms, moved->terms, moved->counter))
        earlier = moved;

    exact_request->replayed = earlier != NULL;
    if (is_retry(exact_request, earlier)) {
        exact_request->first = earlier->first;
        exact_request->voided = earlier->voided;
        exact_request->replayed_from = (row_sighting){earlier->counter, earlier->last};
        ledger_shape(earlier, &exact_request->shape.scrambler.key, &exact_request->replayed_shape);
    } else if (earlier) {
        bool own = key_terms_share_scope(&exact_request->terms, earlier->terms, earlier->counter);
        exact_request->refusal = allocate(sizeof *exact_request->refusal);
        fault_set(exact_request->refusal, PKSEED_CONFLICT,
                  "the key '%.130s' was first used with other arguments: %.300s", key,
                  own ? earlier->terms : "another scope");
    }
    return exact_request->replayed;
}

static void explain_disorder(const reservation *reservation, const exact_request *exact_request,
                             fault *why) {
    char asked[DAY_SIZE], latest[DAY_SIZE];
    calendar_print(exact_request->entry.day, asked);
    calendar_print(reservation->latest_day, latest);
    fault_set(why, PKSEED_CONFLICT,
              "'%.200s' is ordered, and already has a document of %s, which is after %s",
              reservation->rows.spec.row, latest, asked);
}

static void enter(exact_request *exact_request, ledger_index *keys) {
    ledger_entry *entry = &exact_request->entry;
    entry->first = exact_request->first;
    entry->last = exact_request->first + (exact_request->count - 1);
    entry->prefix = exact_request->shape.prefix;
    entry->suffix = exact_request->shape.suffix;
    entry->width = exact_request->shape.width;
    entry->style = exact_request->shape.style;

    if (!PLANTED(batch_forgets_its_own_keys))
        ledger_index_add(keys, entry);
}

static void plan_exact_requests(reservation *reservation, const fault *barred, ledger_index *keys) {
    const row_set *set = &reservation->rows;
    int64_t base = rows_base(set);

    for (size_t i = 0; i < reservation->exact_request_count; i++) {
        exact_request *exact_request = reservation->exact_requests[i];
        const ledger_entry *entry = &exact_request->entry;
        free(exact_request->refusal);
        exact_request->refusal = NULL;
        if (plan_replay(exact_request, keys))
            continue;

        if (reservation->ordered && entry->day < reservation->latest_day) {
            exact_request->refusal = allocate(sizeof *exact_request->refusal);
            explain_disorder(reservation, exact_request, exact_request->refusal);
        } else if (set->ceiling - base < exact_request->count) {
            exact_request->refusal = allocate(sizeof *exact_request->refusal);
            plan_explain_exhausted(set, base, exact_request->count, exact_request->refusal);
        } else if (barred) {
            exact_request->refusal = fault_copy(barred);
        } else {
            exact_request->first = base + 1;
            reservation->last = base += exact_request->count;
            reservation->latest_day = entry->day;
            if (entry->key)
                enter(exact_request, keys);
        }
    }
}

void plan_margin(reservation *reservation, const store_state *state) {
    row_set *set = &reservation->rows;
    int64_t value = policy_value_with_margin(state, set);
    reservation->margined = value > set->value;
    set->value = value;
}

void plan_reservation(reservation *reservation, const table_facts *facts, const fault *barred,
                      ledger_index *keys) {
    row_set *set = &reservation->rows;
    fault unfit;
    if (!barred && !rows_fit(facts, set, 0, &unfit))
        barred = &unfit;

    reservation->outcome = RESERVED;
    reservation->below = reservation->last = set->value;
    reservation->ceiling = set->ceiling;
    if (reservation->exact_requests)
        plan_exact_requests(reservation, barred, keys);
    else
        plan_segment(reservation, barred);

    set->moving = reservation->last > set->value;
    set->target = reservation->last;
    reservation->version = set->version + set->moving;
    reservation->one_row = set->found == (set->stored != NULL) && (set->stored || set->moving);
    if (PLANTED(snowflakes_trust_the_clock) && set->spec.kind == KIND_LAYOUT)
        reservation->below = 0;
}
