#include "daemon/admin/definitions/serial_change.h"

#include "common/base/planted.h"
#include "daemon/admin/admin.h"
#include "daemon/store/ledger/dates.h"
#include "daemon/store/records/closings.h"
#include "daemon/store/records/rulebook.h"

#include <stdio.h>
#include <string.h>

static bool is_one_numbering(const serial_type *a, const serial_type *b) {
    g_autofree char *name_a = history_name(a);
    g_autofree char *name_b = history_name(b);
    return text_equal(name_a, name_b);
}

static bool reserve_alike(const serial_type *a, const serial_type *b) {
    if (a->start != b->start || a->mode != b->mode || a->ordered != b->ordered)
        return false;

    return is_one_numbering(a, b);
}

/* The days of an old stage, from the first to the last, on which the new one is not `alike`. */
static day_span days_changed(const serial_change *change, const serial_type *stage,
                             bool (*alike)(const serial_type *, const serial_type *)) {
    const timeline *new = &change->new->line;
    day_span held = timeline_days(&change->old->line, stage);

    day_span changed = NO_DAYS;
    for (const serial_type *each = new->stages; each < new->stages + new->stage_count; each++) {
        day_span shared = span_shared(held, timeline_days(new, each));
        if (!span_is_empty(shared) && !alike(stage, each))
            changed = span_around(changed, shared);
    }

    return changed;
}

static bool changes_any_day(const serial_change *change,
                            bool (*alike)(const serial_type *, const serial_type *)) {
    const timeline *old = &change->old->line;
    for (size_t i = 0; i < old->stage_count; i++) {
        if (!span_is_empty(days_changed(change, &old->stages[i], alike)))
            return true;
    }

    return false;
}

bool serial_change_affects_reservations(const serial_change *change) {
    return changes_any_day(change, reserve_alike);
}

static bool gains_no_order(const serial_type *old, const serial_type *new) {
    return old->ordered || !new->ordered;
}

bool serial_change_brings_order(const serial_change *change) {
    return changes_any_day(change, gains_no_order);
}

/* While a margin is in force, it may have been used in rows that were lost. */
static int64_t margin_of(const task *task) {
    if (PLANTED(definition_gets_round_the_margin))
        return 0;

    return task->gate.state.margin;
}

static bool is_split_row(const serial_change *change, const seed_row *row) {
    return strlen(row->name) > strlen(change->old->named.type.text);
}

static void period_of_row(const serial_change *change, const seed_row *row,
                          char period[PERIOD_SIZE]) {
    counter_parts parts = {.name.period = ""};
    if (is_split_row(change, row))
        counter_split(KIND_SERIAL, row->name, &parts);

    text_copy(period, PERIOD_SIZE, parts.name.period);
}

/* Those of the `days` whose documents could have counted in the row, under this stage. */
static day_span days_of_row(const serial_change *change, const serial_type *stage,
                            const seed_row *row, day_span days) {
    char period[PERIOD_SIZE];
    period_of_row(change, row, period);
    if (granted_first_of(period) > 0 ||
        is_split_row(change, row) != numbering_is_split(&stage->scheme))
        return NO_DAYS;
    if (span_is_all(days))
        return days;
    if (!stage->scheme.period_fields)
        return *period ? NO_DAYS : days;

    day_span own;
    const json_t *spans = rulebook_spans(change->spans, &stage->scheme);
    if (!serial_type_span_of(spans, period, &own.first, &own.last))
        return NO_DAYS;

    return span_shared(days, own);
}

/* A gapless ledger knows the date of every document, so later days of its period are still free. */
static day_span clip_to_ledger(task *task, const serial_change *change, const seed_row *row,
                               day_span days) {
    if (change->old->type.mode != MODE_GAPLESS || span_is_empty(days) || days.first == 0)
        return days;

    char period[PERIOD_SIZE];
    period_of_row(change, row, period);
    int64_t numbers = row->value - timeline_bounds(&change->old->line, period).floor + 1;

    int last = dates_last_printed(task->store, store_kept_key(task->store, row->name), numbers);
    return span_shared(days, (day_span){0, last});
}

static int pruned_before(task *task, const serial_change *change) {
    const subject *named = &change->old->named;
    if (!change->old->type.pruned)
        return 0;

    closing closed = closings_read(task->store, named->type.key);
    if (change->is_of_type)
        return MAX(closed.pruned, closed.scopes_pruned);

    char key[NAME_SIZE];
    closings_key(named->type, named->scope, key);
    return MAX(closed.pruned, closings_read(task->store, key).pruned);
}

/* Those of the `days` on which anything may have been issued or reserved under the stage. */
static day_span days_used(task *task, const serial_change *change, const serial_type *stage,
                          day_span days) {
    if (margin_of(task) > 0)
        return days;
    if (stage->ranges)
        return change->has_ranges ? days : NO_DAYS;
    if (change->old->type.pruned && change->is_of_type && span_is_all(days))
        return days;

    day_span used = span_shared(days, (day_span){0, pruned_before(task, change) - 1});
    for (const seed_row *row = change->rows; row < change->rows + change->row_count; row++) {
        day_span own = days_of_row(change, stage, row, days);
        used = span_around(used, clip_to_ledger(task, change, row, own));
        if (used.first == days.first && used.last == days.last)
            break;
    }

    return used;
}

static int digits_reached(const task *task, const serial_change *change, const serial_type *stage) {
    int64_t highest = 0;
    for (size_t i = 0; i < change->row_count; i++) {
        if (!is_split_row(change, &change->rows[i]))
            highest = change->rows[i].value;
    }

    if (margin_of(task) > 0)
        highest = MAX(highest, rows_add_within(stage->start - 1, margin_of(task), INT64_MAX));

    /* Such rows may have been pruned, and so have reached any length. */
    bool is_split = numbering_is_split(&stage->scheme) || stage->ranges;
    if (is_split && format_is_plain(&stage->scheme.form))
        highest = INT64_MAX;

    return snprintf(NULL, 0, "%jd", highest);
}

static void remember_what_is_given_up(task *task, serial_change *change) {
    const timeline *old = &change->old->line;
    for (const serial_type *stage = old->stages; stage < old->stages + old->stage_count; stage++) {
        day_span given_up = days_changed(change, stage, is_one_numbering);
        if (span_is_empty(given_up))
            continue;

        day_span used = days_used(task, change, stage, given_up);
        if (PLANTED(later_dates_count_as_unused) && given_up.first > 0)
            used = NO_DAYS;
        if (!span_is_empty(used))
            history_add(change->earlier, stage, used, digits_reached(task, change, stage));
    }
}

static bool is_used(const task *task, const serial_change *change) {
    return change->row_count > 0 || change->old->type.pruned || margin_of(task) > 0;
}

void serial_change_inherit(const task *task, serial_change *change) {
    const char *name;
    json_t *stored;
    json_object_foreach (json_object_get(change->old->named.stored, "earlier"), name, stored) {
        numbering past;
        fault ignored;
        bool was_of_scopes = numbering_from_name(name, &past, &ignored) && past.per_scope;
        if (is_used(task, change) || !was_of_scopes)
            json_object_set(change->earlier, name, stored);
    }
}

bool serial_change_passed_ranges(const serial_change *change) {
    const timeline *line = &change->old->line;
    if (line->range_count == 0)
        return false;

    int64_t lowest = line->ranges[0].first;
    for (const seed_row *row = change->rows; row < change->rows + change->row_count; row++) {
        char period[PERIOD_SIZE];
        period_of_row(change, row, period);
        if (granted_first_of(period) == 0 && row->value >= lowest)
            return true;
    }

    return false;
}

static bool check_history(task *task, const serial_change *change) {
    const subject *named = &change->old->named;
    SCOPED_BUFFER whose = {0};
    if (!change->is_of_type)
        buffer_printf(&whose, "the scope '%s' of ",
                      series_scope_shown(task, change->old, named->scope.text));
    buffer_printf(&whose, "'%s'", named->type.text);

    bool passed = change->scopes_passed_ranges || serial_change_passed_ranges(change);
    return history_check(change->earlier, &change->new->line, !passed, whose.data, &task->why);
}

/* Numberings share a counter where their periods have one name, and a pruned one cannot go on. */
static bool check_pruned(task *task, const serial_change *change) {
    const series *old = change->old;
    int pruned = pruned_before(task, change);
    if (pruned == 0)
        return true;

    int open_from = pruned;
    if (change->is_of_type)
        open_from = closings_read(task->store, old->named.type.key).pruned;

    rulebook rules = {.spans = json_incref(change->spans)};
    rulebook_read(&rules, old->named.stored, old->own, &task->why);
    const char *revived = rulebook_revived_period(&rules, &change->new->line, pruned, open_from);
    rulebook_free(&rules);
    if (!revived)
        return true;

    return fail(&task->why, PKSEED_CONFLICT,
                "this would give later dates to the period %s of '%.200s', whose counter may have "
                "been pruned: use another type",
                revived, old->named.type.text);
}

static bool lowers_no_start(const serial_type *old, const serial_type *new) {
    return new->start >= old->start;
}

static bool start_alike(const serial_type *old, const serial_type *new) {
    return new->start == old->start;
}

static bool changes_a_pruned_start(task *task, const serial_change *change) {
    const timeline *old = &change->old->line;
    int pruned = pruned_before(task, change);
    for (size_t i = 0; i < old->stage_count; i++) {
        day_span changed = days_changed(change, &old->stages[i], start_alike);
        if (!span_is_empty(changed) && changed.first < pruned)
            return true;
    }

    return false;
}

/* The audit of a counter begins at its floor. */
static bool moves_a_floor(task *task, const serial_change *change) {
    const timeline *old = &change->old->line;
    const timeline *new = &change->new->line;
    bool may_have_lost_rows = change->old->type.pruned || margin_of(task) > 0;
    if (may_have_lost_rows && old->stages->start != new->stages->start)
        return true;
    if (changes_a_pruned_start(task, change))
        return true;

    for (size_t i = 0; i < change->row_count; i++) {
        char period[PERIOD_SIZE];
        period_of_row(change, &change->rows[i], period);
        if (timeline_bounds(old, period).floor != timeline_bounds(new, period).floor)
            return true;
    }

    return false;
}

static bool check_starts(task *task, const serial_change *change) {
    if (margin_of(task) > 0 && changes_any_day(change, lowers_no_start))
        return fail(&task->why, PKSEED_CONFLICT,
                    "numbers from its 'start' on may have been lost: " MARGIN_ADVICE);

    if (change->old->type.mode != MODE_GAPLESS || !is_used(task, change))
        return true;
    if (change->new->type.mode == MODE_GAPLESS && !moves_a_floor(task, change))
        return true;

    return fail(
        &task->why, PKSEED_CONFLICT,
        "'%.200s' is a gapless series in use: its mode and start cannot change. To go on at "
        "a higher number, use 'pkseed skip'",
        change->old->named.type.text);
}

bool serial_change_check(task *task, serial_change *change) {
    if (!serial_change_affects_reservations(change))
        return true;
    if (!timeline_is_safe(&change->new->line, &task->why))
        return false;

    if (changes_any_day(change, is_one_numbering)) {
        remember_what_is_given_up(task, change);
        if (!check_history(task, change) || !check_pruned(task, change))
            return false;
    }

    return check_starts(task, change);
}
