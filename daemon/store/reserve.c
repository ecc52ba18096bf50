#include "daemon/store/reserve.h"

#include "daemon/store/codes.h"
#include "daemon/store/ledger.h"

#include <stdlib.h>

static bool has_keys(const reservation *asked) {
    for (int i = 0; i < asked->order_count; i++)
        if (asked->orders[i].key)
            return true;
    return false;
}

static bool has_room_for_orders(const reservation *asked, const row_set *set) {
    int64_t left = set->ceiling - rows_base(set);
    for (int i = 0; i < asked->order_count; i++)
        left -= asked->orders[i].count;
    return left >= 0;
}

/* One healthy row is first tried without a lock, and as if every key were new. If either guess is
 * wrong the write loses its race, and the next attempt is the careful one. */
static void read_counter(reservation *asked, store *on, row_set *set) {
    if (!asked->contended && asked->work.races == 0) {
        rows_read(on, &asked->spec, false, set);
        if (set->stored && set->found->count == 1 && set->value >= set->remembered &&
            has_room_for_orders(asked, set))
            return;
    }
    change_hold_off(&on->sql);
    rows_read(on, &asked->spec, true, set);
}

static bool plan_segment(reservation *asked, const row_set *set, int64_t *last) {
    int64_t base = rows_base(set), left = set->ceiling - base;
    if (left < asked->least) {
        rows_exhausted(set, base, asked->least, &asked->refusal);
        return false;
    }
    int64_t step = MIN(asked->step, MAX(left / STEP_SHARE, 1));
    /* Waiting requests are served out of the step; only when they outgrow it is it added. */
    int64_t size = asked->need <= step ? step : asked->need + step - 1;
    *last = MAX(base + MIN(size, left), MIN(asked->reach, set->ceiling));
    return true;
}

static void plan_orders(reservation *asked, store *on, const row_set *set, int64_t *last) {
    int64_t base = rows_base(set);
    const db_rows *known = on->sql.in_transaction ? ledger_find(on, asked) : NULL;
    *last = set->value;
    for (order *item = asked->orders; item < asked->orders + asked->order_count; item++) {
        free(item->refusal);
        item->refusal = NULL;
        item->replayed = item->key && ledger_replay(asked, known, item);
        if (item->replayed)
            continue;
        if (set->ceiling - base < item->count) {
            item->refusal = allocate(sizeof *item->refusal);
            rows_exhausted(set, base, item->count, item->refusal);
            continue;
        }
        item->first = base + 1;
        *last = base += item->count;
    }
}

static bool may_create(reservation *asked, store *on) {
    const counter_spec *spec = &asked->spec;
    if (spec->kind == KIND_LAYOUT)
        return true;
    return codes_parent_exists(on, spec, &asked->parent_rule, &asked->refusal) &&
           rows_may_create(on, spec, asked->creation, &asked->refusal);
}

static reserve_outcome reserve(reservation *asked, store *on) {
    db *sql = &on->sql;
    row_set set;
    read_counter(asked, on, &set);
    if (set.stale) {
        feed_read(sql, asked->spec.revision, &asked->changes);
        return RESERVE_STALE;
    }
    if (!rows_check_rewind(on, &set, &asked->refusal))
        return RESERVE_REFUSED;
    if (set.stored && !store_same_key(on->facts.ignores_case, asked->spec.row, set.stored)) {
        text_copy(asked->stored, sizeof asked->stored, set.stored);
        return RESERVE_ALIAS;
    }

    asked->below = set.value;
    asked->ceiling = set.ceiling;
    if (asked->orders)
        plan_orders(asked, on, &set, &asked->last);
    else if (!plan_segment(asked, &set, &asked->last))
        return RESERVE_REFUSED;
    if (asked->last > set.value) {
        if (!sql->in_transaction && asked->orders && has_keys(asked))
            db_begin(sql);
        if ((set.found->count == 0 && !may_create(asked, on)) ||
            !rows_write(on, &set, asked->last, &asked->refusal))
            return RESERVE_REFUSED;
        ledger_record(on, asked);
    }
    asked->version = set.version;
    bool own_row_is_at_last = asked->last > set.value || (set.stored && set.found->count == 1);
    /* A commit whose outcome is unknown fails the job, and its range is never used. */
    if (db_commit(sql) && own_row_is_at_last)
        rows_remember(on, &set, asked->last);
    return RESERVED;
}

void reservation_run(job *work, store *on) {
    reservation *asked = (reservation *)work;
    asked->outcome = reserve(asked, on);
}

void reservation_free(reservation *asked) {
    for (int i = 0; i < asked->order_count; i++) {
        free(asked->orders[i].key);
        free(asked->orders[i].arguments);
        free(asked->orders[i].refusal);
    }
    json_decref(asked->changes.definitions);
    free(asked->orders);
    free(asked);
}

void hand_back_run(job *work, store *on) {
    const hand_back *giving = (hand_back *)work;
    db *sql = &on->sql;
    db_begin(sql);
    for (const tail *unused = giving->tails; unused < giving->tails + giving->count; unused++) {
        int64_t limit = unused->kind == KIND_LAYOUT ? INT64_MAX : on->facts.version_max;
        if (unused->version >= limit ||
            db_change(sql,
                      "UPDATE %-s SET value = %jd, version = %jd"
                      " WHERE type = %s AND value = %jd AND version = %jd",
                      rows_table(unused->kind), unused->back_to, unused->version + 1, unused->row,
                      unused->last, unused->version) != 1)
            continue;
        /* Before the commit: a guard above the row would read as a rewind. */
        char id[COUNTER_ID_SIZE];
        rows_id(on, unused->kind, unused->row, id);
        guard_lower(on->memory, sql, id, unused->back_to);
    }
    db_commit(sql);
}
