#include "daemon/store/reserve/plan.h"

#include "common/base/planted.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

static const char *advise_on_exhaustion(const row_set *set) {
    if (set->ceiling < set->spec.ceiling)
        return ", the most that pk_seed.value holds: run 'pkseed widen'";
    if (set->spec.kind == KIND_RULE)
        return ". Use another parent; or, with 'register', take unused codes through 'fill' or a "
               "claim, move a subtree elsewhere, or copy the tree to wider levels with "
               "'pkseed widen-codes'";
    if (set->spec.kind == KIND_SERIAL && set->ceiling < INT64_MAX)
        return ". Define the type with a wider {seq:N}";

    return "";
}

void plan_explain_exhausted(const row_set *set, int64_t base, int64_t wanted, fault *why) {
    int64_t left = MAX(set->ceiling - base, 0);
    char amount[80] = "no numbers left";
    if (left > 0)
        snprintf(amount, sizeof amount, "only %jd left to reserve, not %jd", left, wanted);

    fault_set(why, PKSEED_EXHAUSTED, "'%.200s' has %s: its last is %jd%s", set->spec.row, amount,
              set->ceiling, advise_on_exhaustion(set));
}

void plan_explain_too_narrow(const char *row, fault *why) {
    fault_set(why, PKSEED_EXHAUSTED,
              "'%.200s' is past the numbers that this date's format can print", row);
}

static void plan_segment(reservation *reservation, const fault *barred) {
    const row_set *set = &reservation->rows;
    int64_t base = rows_base(set);
    int64_t left = set->ceiling - base;

    if (left < reservation->least) {
        fault why;
        plan_explain_exhausted(set, base, reservation->least, &why);
        reservation_refuse(reservation, &why);
        return;
    }
    if (barred) {
        reservation_refuse(reservation, barred);
        return;
    }

    /* Waiting requests are served out of the step; only when they outgrow it is it added. */
    int64_t step = MIN(reservation->step, MAX(left / STEP_SHARE, 1));
    int64_t size = step;
    if (reservation->need > step)
        size = reservation->need + step - 1;

    int64_t reach = MIN(reservation->reach, set->ceiling);
    reservation->last = MAX(base + MIN(size, left), reach);
}

static bool is_retry(const exact_request *request, const ledger_entry *earlier) {
    if (!earlier)
        return false;

    /* A restored number has its document's date, which its request may have left out. */
    key_terms asked = request->terms;
    bool is_restored = earlier->issued_ms == 0;
    if (is_restored)
        asked.takes_date = false;

    return key_terms_match(&asked, earlier->terms, earlier->counter);
}

static bool shares_scope(const exact_request *request, const ledger_entry *earlier) {
    return key_terms_share_scope(&request->terms, earlier->terms, earlier->counter);
}

/* In the space that keys have moved from, the same key may be another scope's. */
static const ledger_entry *find_earlier(const exact_request *request, const ledger_index *keys) {
    const char *key = request->entry.key;
    if (!key)
        return NULL;

    const ledger_entry *moved = NULL;
    if (request->moved.space)
        moved = ledger_index_find(keys, request->moved.space, key);
    if (is_retry(request, moved))
        return moved;

    const ledger_entry *own = ledger_index_find(keys, request->entry.space, key);
    if (own)
        return own;

    /* A scope's own space is longer than its type's, and has no other scope's keys. */
    if (moved && strlen(request->moved.space) > strlen(request->entry.space))
        return moved;
    if (moved && shares_scope(request, moved))
        return moved;

    return NULL;
}

static void refuse_reused_key(exact_request *request, const ledger_entry *earlier) {
    const char *terms = "another scope";
    if (shares_scope(request, earlier))
        terms = earlier->terms;

    request->refusal = allocate(sizeof *request->refusal);
    fault_set(request->refusal, PKSEED_CONFLICT,
              "the key '%.130s' was first used with other arguments: %.300s", request->entry.key,
              terms);
}

bool plan_replay(exact_request *request, const ledger_index *keys) {
    const ledger_entry *earlier = find_earlier(request, keys);
    request->replayed = earlier != NULL;
    if (!earlier)
        return false;

    if (!is_retry(request, earlier)) {
        refuse_reused_key(request, earlier);
        return true;
    }

    free(request->replayed_reference);
    request->replayed_reference = NULL;
    if (earlier->reference)
        request->replayed_reference = duplicate(earlier->reference);

    request->first = earlier->first;
    request->voided = earlier->voided;
    request->replayed_from = (row_sighting){earlier->counter, earlier->last};
    ledger_shape(earlier, &request->shape.scrambler.key, &request->replayed_shape);
    return true;
}

static void explain_disorder(const reservation *reservation, const exact_request *request,
                             fault *why) {
    char asked[DAY_SIZE];
    char latest[DAY_SIZE];
    calendar_print(request->entry.day, asked);
    calendar_print(reservation->latest_day, latest);
    fault_set(why, PKSEED_CONFLICT,
              "'%.200s' is ordered, and already has a document of %s, which is after %s",
              reservation->rows.spec.row, latest, asked);
}

static void add_entry(exact_request *request, ledger_index *keys) {
    ledger_entry *entry = &request->entry;
    entry->first = request->first;
    entry->last = request->first + (request->count - 1);
    entry->prefix = request->shape.prefix;
    entry->suffix = request->shape.suffix;
    entry->width = request->shape.width;
    entry->style = request->shape.style;
    entry->reference = request->reference;

    if (!PLANTED(batch_forgets_its_own_keys))
        ledger_index_add(keys, entry);
}

static void plan_exact_requests(reservation *reservation, const fault *barred, ledger_index *keys) {
    const row_set *set = &reservation->rows;
    int64_t base = rows_base(set);

    for (size_t i = 0; i < reservation->exact_request_count; i++) {
        exact_request *request = reservation->exact_requests[i];
        const ledger_entry *entry = &request->entry;
        free(request->refusal);
        request->refusal = NULL;

        bool replayed = plan_replay(request, keys);
        if (replayed)
            continue;

        if (reservation->ordered && entry->day < reservation->latest_day) {
            request->refusal = allocate(sizeof *request->refusal);
            explain_disorder(reservation, request, request->refusal);
        } else if (set->ceiling - base < request->count) {
            request->refusal = allocate(sizeof *request->refusal);
            plan_explain_exhausted(set, base, request->count, request->refusal);
        } else if (request->ceiling && request->ceiling - base < request->count) {
            request->refusal = allocate(sizeof *request->refusal);
            plan_explain_too_narrow(set->spec.row, request->refusal);
        } else if (barred) {
            request->refusal = fault_copy(barred);
        } else {
            request->first = base + 1;
            base += request->count;
            reservation->last = base;
            reservation->latest_day = entry->day;
            if (entry->key)
                add_entry(request, keys);
        }
    }
}

void plan_margin(reservation *reservation, const store_state *state) {
    row_set *set = &reservation->rows;
    int64_t value = policy_value_with_margin(state, set);
    reservation->margined = value > set->value;
    set->value = value;
}

/* Whether, once the plan is written, the counter is its own row and no equivalent one. */
static bool is_one_row(const reservation *reservation) {
    const row_set *set = &reservation->rows;
    if (reservation->margined && !set->moving) /* its value is then one that no row has */
        return false;
    if (set->stored)
        return set->found == 1;

    return set->found == 0 && set->moving;
}

void plan_reservation(reservation *reservation, const table_facts *facts, const fault *barred,
                      ledger_index *keys) {
    row_set *set = &reservation->rows;
    fault unfit;
    if (!barred && !rows_fit(facts, set, 0, &unfit))
        barred = &unfit;

    reservation->outcome = RESERVED;
    reservation->below = set->value;
    reservation->last = set->value;
    reservation->ceiling = set->ceiling;
    if (reservation->exact_requests)
        plan_exact_requests(reservation, barred, keys);
    else
        plan_segment(reservation, barred);

    set->moving = reservation->last > set->value;
    set->target = reservation->last;
    reservation->version = set->version + set->moving;
    reservation->one_row = is_one_row(reservation);
    if (PLANTED(snowflakes_trust_the_clock) && set->spec.kind == KIND_LAYOUT)
        reservation->below = 0;
}
