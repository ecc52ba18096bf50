/* serial.peek: what a type will issue next. */
#include <sys/param.h>

#include "daemon/admin/admin.h"

#include "daemon/admin/series/series.h"
#include "daemon/generators/serial/serial.h"
#include "daemon/store/recovery/rewinds.h"
#include "daemon/store/reserve/plan.h"

bool check_peek(const issuer *issuer, task *task) {
    serial_reading read;
    if (!serial_read(issuer, task->request, false, &read, &task->why))
        return false;

    char row[NAME_SIZE];
    counter_name parts = {KIND_SERIAL, read.name.text, read.scope.text, .period = read.period};
    if (!counter_row(&parts, row, &task->why))
        return false;

    task->notes = json_pack("{si}", "day", read.day.number);

    /* What this daemon has cached is issued before anything that the row would give. */
    const counter *cached = allocator_find(issuer->allocator, KIND_SERIAL, row);
    if (cached && cached->range_count > 0 && read.type->mode == MODE_CACHED)
        json_object_set_new(task->notes, "below", json_integer(cached->ranges[0].below));

    return true;
}

static row_set *read_counter(task *task, const series *series, const char *period) {
    row_set *set = series_counter(task, series, period, series->named.scope);
    if (!set)
        return NULL;

    rows_read(task->store, &set, 1, ROWS_PEEK);
    if (rewinds_is_rewound(set))
        return task_refuse(task, PKSEED_STORE_REWOUND,
                           "'%.200s' is below what was reserved. Run 'pkseed recover'",
                           set->spec.row);

    return set;
}

static row_set *read_range(task *task, const series *series, int day) {
    const timeline *line = &series->line;
    for (const granted_range *each = line->ranges; each < line->ranges + line->range_count;
         each++) {
        if (each->used_up || !span_holds(each->valid, day))
            continue;

        char period[PERIOD_SIZE];
        granted_period(each, period);
        row_set *set = read_counter(task, series, period);
        if (!set || rows_base(set) < each->last)
            return set;
    }

    serial_refuse_no_range(line, day, 1, &task->why);
    return NULL;
}

static row_set *read_next_counter(task *task, const series *series, const serial_type *stage,
                                  const day_facts *day) {
    if (stage->ranges)
        return read_range(task, series, day->number);

    char period[PERIOD_SIZE];
    numbering_period(&stage->scheme, day, period);
    return read_counter(task, series, period);
}

json_t *peek_serial(task *task) {
    const serial_arguments *args = &task->args->serial;
    const series *series = series_load(task, SERIES_ANY);
    if (!series)
        return NULL;

    int day_number = (int)MAX(get_number(task->notes, "day", 0), 0);
    const serial_type *stage = timeline_on(&series->line, day_number);
    const numbering *scheme = &stage->scheme;
    day_facts day = calendar_facts(day_number, scheme->fiscal_start);

    row_set *set = read_next_counter(task, series, stage, &day);
    if (!set)
        return NULL;

    set->value = get_number(task->notes, "below", set->value);
    set->ceiling = MIN(set->ceiling, format_ceiling(&scheme->form));
    if (rows_base(set) >= set->ceiling) {
        plan_explain_exhausted(set, rows_base(set), 1, &task->why);
        return NULL;
    }

    const char *scope = series_printed_scope(task, series);
    shape printed;
    if (!numbering_shape(scheme, &series->type.key, &day, scope, &printed, &task->why))
        return NULL;
    if (format_is_plain(&scheme->form))
        printed.width = args->width == ABSENT ? WIDTH_DEFAULT : (int)args->width;

    char value[PKSEED_VALUE_SIZE];
    shape_print(&printed, rows_base(set) + 1, value);
    return json_pack("{so}", "next", text_json(value));
}
