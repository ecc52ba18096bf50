/* scope.show: each of a scope's series and trees. */
#include "daemon/admin/admin.h"

#include "daemon/admin/scopes/summary.h"

#include "common/model/codes/code_text.h"

/* A date to print a number with: today, or else the first day of its period. */
static int day_of_period(const series *series, const char *period, int today) {
    if (granted_first_of(period) > 0 || serial_type_period_holds(&series->type, period, today))
        return today;

    int first;
    int last;
    json_auto_t *spans = history_spans(series->named.stored, series->own);
    if (!serial_type_span_of(spans, period, &first, &last))
        return NO_DAY;

    /* A period that names no century also holds days of the one before. */
    for (int day = MIN(last, today); day >= first; day--) {
        if (serial_type_period_holds(timeline_on(&series->line, day), period, day))
            return day;
    }

    return first;
}

/* Today's, or else the one that was begun last. */
static const row_set *latest_counter(const series *series, row_set **sets, size_t count,
                                     int today) {
    for (size_t i = 0; i < count && !series->type.ranges; i++) {
        counter_parts parts;
        counter_split(KIND_SERIAL, sets[i]->spec.row, &parts);
        if (serial_type_period_holds(&series->type, parts.name.period, today))
            return sets[i];
    }

    return sets[count - 1];
}

static json_t *print_unrecorded(task *task, const series *series, const row_set *set, int today) {
    counter_parts parts;
    counter_split(KIND_SERIAL, set->spec.row, &parts);
    int day = day_of_period(series, parts.name.period, today);
    if (day == NO_DAY)
        return NULL;

    const numbering *scheme = &timeline_on(&series->line, day)->scheme;
    day_facts facts = calendar_facts(day, scheme->fiscal_start);
    const char *scope = series_printed_scope(task, series);

    shape printed;
    fault ignored;
    if (!numbering_shape(scheme, &series->type.key, &facts, scope, &printed, &ignored))
        return NULL;
    if (format_is_plain(&scheme->form))
        printed.width = WIDTH_DEFAULT;

    char value[PKSEED_VALUE_SIZE];
    shape_print(&printed, MIN(set->value, format_ceiling(&scheme->form)), value);
    return text_json(value);
}

static json_t *last_serial(task *task, const holding *held, const series *series) {
    row_set **sets;
    size_t count = holding_used_counters(task, held, &sets);
    int today;
    if (count == 0 || !series_today(task, series, &today))
        return NULL;

    const row_set *set = latest_counter(series, sets, count, today);
    const ledger_entry *entry = ledger_read_number(task->store, rows_key(set), set->value);
    if (!entry || entry_is_earlier(entry))
        return print_unrecorded(task, series, set, today);

    char value[PKSEED_VALUE_SIZE];
    entry_print(series, entry, set->value, value);
    return text_json(value);
}

static bool describe_series(task *task, const holding *held, json_t *row) {
    const series *series = holding_series(task, held);
    if (!series)
        return false;

    json_auto_t *own_fields = timeline_own_fields(series->own);
    bool has_own = json_object_size(own_fields) > 0 || json_object_get(series->own, "dated");
    json_t *last = last_serial(task, held, series);

    json_object_update_new(row, json_pack("{so? sb}", "last", last, "own", has_own));
    json_object_update_new(row, serial_type_to_json(&series->type));

    int next_change =
        timeline_days(&series->line, timeline_on(&series->line, series->type.effective)).last + 1;
    if (next_change <= DAY_LAST) {
        json_object_set_new(row, "changes_on", calendar_json(next_change));
        json_object_set_new(row, "next_format",
                            json_string(timeline_on(&series->line, next_change)->scheme.form.text));
    }
    return true;
}

/* The last child of the parent that was begun last. A tree with no definition has its rule in its
 * rows. */
static void describe_tree(task *task, const holding *held, json_t *row) {
    rule grades;
    fault ignored;
    bool is_defined = held->stored && rule_from_json(held->stored, &grades, &ignored);

    row_set **sets;
    size_t count = holding_used_counters(task, held, &sets);
    counter_parts parts;
    bool is_counted = count > 0 && counter_split(KIND_RULE, sets[count - 1]->spec.row, &parts);
    if (is_counted && !is_defined)
        grades = parts.rule;

    json_object_set_new(row, "last", json_null());
    if (is_counted) {
        grade_code parent = {.depth = parts.depth};
        text_copy(parent.plain, sizeof parent.plain, parts.name.parent);

        int64_t number = MIN(sets[count - 1]->value, grades.max[parent.depth]);
        grade_code child = code_child(&grades, &parent, number);
        json_object_set_new(row, "last", code_json(&grades, &child));
    }

    if (is_defined || is_counted)
        json_object_update_new(row, rule_to_json(&grades));
}

json_t *show_scope(task *task) {
    holdings all;
    if (!holdings_load(task, HELD_IF_CLOSED, &all))
        return NULL;

    json_auto_t *rows = json_array();
    for (size_t i = 0; i < all.count; i++) {
        const holding *held = &all.held[i];
        json_t *row = json_pack("{so ss}", "type", text_json(held->type.text), "kind",
                                kind_names[held->kind]);
        json_array_append_new(rows, row);

        if (held->kind == KIND_RULE)
            describe_tree(task, held, row);
        else if (!describe_series(task, held, row))
            return NULL;

        json_object_set_new(row, "alert", text_json(summary_alert(task, held)));
    }

    json_t *reply = summary_of_scope(task, &all);
    json_object_del(reply, "types");
    json_object_set(reply, "rows", rows);
    return reply;
}
