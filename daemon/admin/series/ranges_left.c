#include "daemon/admin/series/ranges_left.h"

#include "daemon/admin/admin.h"
#include "daemon/admin/series/own_records.h"

enum { WARNING_DAYS = 30, WARNING_FRACTION = 5 };

const int64_t *ranges_left(task *task, const series *series) {
    size_t count = series->line.range_count;
    row_set **sets = store_allocate(task->store, count * sizeof(row_set *));
    for (size_t i = 0; i < count; i++) {
        char period[PERIOD_SIZE];
        granted_period(&series->line.ranges[i], period);
        sets[i] = series_counter(task, series, period, series->named.scope);
        if (!sets[i])
            return NULL;
    }
    rows_read(task->store, sets, count, ROWS_PEEK);

    int64_t *left = store_allocate(task->store, count * sizeof *left);
    for (size_t i = 0; i < count; i++)
        left[i] = MAX(series->line.ranges[i].last - rows_base(sets[i]), 0);
    return left;
}

/* Short is a fifth of its largest range that is still valid, or nothing for a day in the next
 * month. */
const char *ranges_shortage(task *task, const series *series) {
    int today;
    const int64_t *left = ranges_left(task, series);
    if (!left || !series_today(task, series, &today) || !series->type.ranges)
        return NULL;

    int64_t all_left = 0;
    int64_t largest = 0;
    int covered_to = today - 1;
    for (size_t i = 0; i < series->line.range_count; i++) {
        const granted_range *range = &series->line.ranges[i];
        if (left[i] == 0 || range->valid.last < today)
            continue;

        all_left += left[i];
        largest = MAX(largest, range->last - range->first + 1);
        if (range->valid.first <= covered_to + 1)
            covered_to = MAX(covered_to, range->valid.last);
    }

    char day[DAY_SIZE];
    calendar_print(covered_to, day);
    SCOPED_BUFFER text = {0};
    if (covered_to < today)
        buffer_add_text(&text, "has no numbers for today");
    else if (all_left <= largest / WARNING_FRACTION)
        buffer_printf(&text, "has %jd numbers left", all_left);
    else if (covered_to - today < WARNING_DAYS)
        buffer_printf(&text, "has no range that is valid after %s", day);
    else
        return NULL;

    return store_keep(task->store, text.data);
}

typedef struct {
    json_int_t read;
    json_int_t short_of_numbers;
    json_t *first; /* as a list of one row */
} lookout;

static bool is_stopped(task *task, const series *series) {
    json_auto_t *of_type = definitions_read(task->store, KIND_RETIRED, series->named.type.key);
    json_auto_t *of_scope = NULL;
    if (series->named.scope.key)
        of_scope = definitions_read(task->store, KIND_SCOPE, series->named.scope.key);

    return get_flag(of_type, "retired") || get_flag(of_scope, "retired");
}

static bool look_at(task *task, const series *series, void *context) {
    lookout *self = context;
    self->read++;

    const char *shortage = ranges_shortage(task, series);
    if (shortage && !is_stopped(task, series)) {
        self->short_of_numbers++;
        if (json_array_size(self->first) == 0)
            json_array_append_new(self->first,
                                  json_pack("{ss ss* ss}", "type", series->named.type.key, "scope",
                                            series->named.scope.key, "shortage", shortage));
    }

    return store_ok(task->store) && !task->job.abandoned;
}

/* The daemon's own task, for the alert. */
json_t *watch_ranges(task *task) {
    json_auto_t *first = json_array();
    lookout self = {.first = first};
    if (!own_records_walk(task, true, look_at, &self))
        return NULL;

    own_records_show_names(task, first);
    const json_t *row = json_array_get(first, 0);
    SCOPED_BUFFER message = {0};
    if (get_text(row, "scope", NULL))
        buffer_printf(&message, "the scope '%s' of ", get_text(row, "scope", ""));
    buffer_printf(&message, "'%s' %s", get_text(row, "type", ""), get_text(row, "shortage", ""));

    return json_pack("{sI sI so}", "read", self.read, "series", self.short_of_numbers, "message",
                     text_json(message.data));
}
