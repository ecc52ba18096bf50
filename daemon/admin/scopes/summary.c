#include "daemon/admin/scopes/summary.h"

#include "daemon/admin/scopes/states.h"
#include "daemon/admin/series/ranges_left.h"
#include "daemon/store/records/holds.h"
#include "daemon/store/recovery/rewinds.h"

/* From the worst. They are named as in `status`. */
typedef enum { REWOUND, MISSING, RANGE_NEAR_END, COUNTER_NEAR_END, NO_ALERT } alert;

static const char *const alert_names[] = {"store_rewound", "numbers_missing", "range_near_end",
                                          "counter_near_end", NULL};

static alert alert_of_series(task *task, const holding *held) {
    const series *series = holding_series(task, held);
    int today;
    if (!series || !series_today(task, series, &today))
        return NO_ALERT;

    char period[PERIOD_SIZE];
    day_facts day = calendar_facts(today, series->type.scheme.fiscal_start);
    numbering_period(&series->type.scheme, &day, period);
    row_set *current = series_counter(task, series, period, held->scope);
    if (!current)
        return NO_ALERT;

    rows_read(task->store, &current, 1, ROWS_PEEK);
    if (rewinds_is_rewound(current))
        return REWOUND;

    if (series->type.mode == MODE_GAPLESS) {
        json_auto_t *hold = definitions_read(task->store, KIND_MISSING, held->key);
        if (hold_is_on(hold))
            return MISSING;
    }

    if (series->type.ranges)
        return ranges_shortage(task, series) ? RANGE_NEAR_END : NO_ALERT;

    bool is_full = (double)current->value >= NEAR_END_SHARE * (double)current->ceiling;
    return is_full ? COUNTER_NEAR_END : NO_ALERT;
}

static alert alert_of(task *task, const holding *held) {
    if (held->kind == KIND_SERIAL)
        return alert_of_series(task, held);

    row_set **sets;
    size_t count = holding_used_counters(task, held, &sets);
    for (size_t i = 0; i < count; i++) {
        if (rewinds_is_rewound(sets[i]))
            return REWOUND;
    }

    return NO_ALERT;
}

const char *summary_alert(task *task, const holding *held) {
    return alert_names[alert_of(task, held)];
}

static const char *state_name(const json_t *state) {
    if (get_flag(state, "erased"))
        return "erased";
    if (json_object_get(state, "arriving"))
        return "arriving";
    if (get_flag(state, "copy"))
        return "copy";
    if (get_flag(state, "moved"))
        return "moved";

    return get_flag(state, "retired") ? "retired" : "active";
}

static json_t *last_use(task *task, const tenant *named) {
    int64_t used_ms = 0;
    for (size_t i = 0; i < named->count; i++) {
        int64_t of_name = tenants_last_use(task->store, named->names[i]);
        used_ms = MAX(used_ms, of_name);
    }
    if (used_ms == 0)
        return json_null();

    char when[TIME_SIZE];
    text_time(when, used_ms);
    return json_string(when);
}

/* Where letter case counts, that is the spelling which tells it from others. */
static json_t *shown_name(task *task, const tenant *named) {
    name exact = named->names[named->count - 1];
    if (named->count == 1 || !tenants_has(task->store, exact))
        return text_json(named->names[0].text);

    return json_stringn(exact.text, name_length_unmarked(exact.text));
}

json_t *summary_of_scope(task *task, const holdings *all) {
    const json_t *state = scope_state(task, &all->named);
    json_t *types = json_array();
    alert worst = NO_ALERT;

    for (size_t i = 0; i < all->count; i++) {
        const holding *held = &all->held[i];
        if (i == 0 || !name_equal(held->type, held[-1].type))
            json_array_append_new(types, text_json(held->type.text));

        alert own = get_flag(state, "retired") ? NO_ALERT : alert_of(task, held);
        worst = MIN(worst, own);
    }

    return json_pack("{so ss so so ss?}", "scope", shown_name(task, &all->named), "state",
                     state_name(state), "types", types, "last_used", last_use(task, &all->named),
                     "alert", alert_names[worst]);
}
