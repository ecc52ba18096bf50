/* serial.skip: a gapless series goes on at a higher number, and the ledger says why. */
#include "daemon/admin/admin.h"

#include "daemon/admin/series/series.h"
#include "daemon/store/records/closings.h"

/* The counter of the value comes last. Ranges below its own would be used first, so they come too.
 */
static size_t gather_counters(task *task, const series_value *next, row_set ***sets) {
    const timeline *line = &next->series->line;
    size_t below = 0;
    if (next->stage->ranges)
        below = (size_t)(timeline_range_holding(line, next->reading.number) - line->ranges);

    *sets = store_allocate(task->store, (below + 1) * sizeof(row_set *));
    for (size_t i = 0; i <= below; i++) {
        char period[PERIOD_SIZE];
        text_copy(period, sizeof period, next->reading.period);
        if (i < below)
            granted_period(&line->ranges[i], period);

        (*sets)[i] = series_counter(task, next->series, period, next->scope);
        if (!(*sets)[i])
            return 0;
    }

    return below + 1;
}

static bool check_is_open(task *task, const series_value *next) {
    name type = next->series->named.type;
    int closed = closings_read_before(task->store, type, next->scope);
    const serial_type *open = timeline_on(&next->series->line, closed);

    int day = next->reading.day;
    if (day == NO_DAY || day >= closed || next->stage->ranges)
        return true;
    if (serial_type_period_holds(open, next->reading.period, closed))
        return true;

    closings_refuse(type.text, closed, &task->why);
    return false;
}

static int64_t last_skipped(const series_value *next, const row_set *set) {
    return MIN(next->reading.number - 1, set->spec.ceiling);
}

static int64_t count_skipped(const series_value *next, row_set **sets, size_t count) {
    int64_t skipped = 0;
    for (size_t i = 0; i < count; i++)
        skipped += MAX(last_skipped(next, sets[i]) - rows_base(sets[i]), 0);

    return skipped;
}

static bool skip_all(task *task, const series_value *next, row_set **sets, size_t count) {
    const series *series = next->series;
    const char *space = series_space(task, series, next->scope, series->type.scheme.per_scope);

    for (size_t i = 0; i < count; i++) {
        int64_t last = last_skipped(next, sets[i]);
        if (last <= rows_base(sets[i]))
            continue;

        if (!gate_skip(&task->gate, sets[i], space, last, task->args->serial.reason))
            return false;
    }

    return true;
}

json_t *skip_numbers(task *task) {
    const serial_arguments *args = &task->args->serial;
    if (!task_begin(task))
        return NULL;

    const series *series = series_load(task, SERIES_GAPLESS);
    series_value next = {args->value, .given_scope = task->args->scope.given};
    if (!series || !series_read(task, series, &next, 1) || !check_is_open(task, &next))
        return NULL;

    row_set **sets;
    size_t count = gather_counters(task, &next, &sets);
    if (count == 0 || !gate_lock(&task->gate, sets, count))
        return NULL;

    if (next.reading.number <= rows_base(sets[count - 1]))
        return task_refuse(task, PKSEED_CONFLICT,
                           "the series is past '%.130s' already: it has reached %jd", args->value,
                           rows_base(sets[count - 1]));

    json_int_t skipped = count_skipped(&next, sets, count);
    if (!task_check_confirmed(task, PKSEED_BAD_REQUEST, args->value, "%s will be skipped for good",
                              text_counted(skipped, "number").text))
        return NULL;
    if (!skip_all(task, &next, sets, count))
        return NULL;

    json_t *logged = json_pack("{ss ss* ss sI}", "type", series->named.type.text, "scope",
                               task->args->scope.given, "reason", args->reason, "skipped", skipped);
    task_commit(task, skipped > 0 ? args->value : NULL, NULL, logged);
    return json_pack("{ss sI sb}", "next", args->value, "skipped", skipped, "changed", skipped > 0);
}
