/* range.add: entering a range of numbers that a series has been granted. */
#include "daemon/admin/admin.h"

#include "common/base/planted.h"
#include "daemon/admin/definitions/serial_change.h"
#include "daemon/generators/serial/serial.h"

#include <string.h>

static bool read_range(task *task, const series *series, granted_range *range) {
    const range_arguments *args = &task->args->range;
    *range = (granted_range){args->first, args->last, .valid = ALL_DAYS};
    if (args->first > args->last)
        return fail(&task->why, PKSEED_BAD_REQUEST, "'first' is above 'last'");
    if (strlen(args->reference) > REFERENCE_BYTES)
        return fail(&task->why, PKSEED_BAD_REQUEST, "'reference' has at most %d bytes",
                    REFERENCE_BYTES);
    text_copy(range->reference, sizeof range->reference, args->reference);

    day_span *valid = &range->valid;
    if (args->valid_from &&
        !series_read_day(task, series, "valid_from", args->valid_from, &valid->first))
        return false;
    if (args->valid_until &&
        !series_read_day(task, series, "valid_until", args->valid_until, &valid->last))
        return false;
    if (span_is_empty(*valid))
        return fail(&task->why, PKSEED_BAD_REQUEST, "'valid_from' is after 'valid_until'");

    return true;
}

static bool check_is_usable(task *task, const series *series, const granted_range *range) {
    const timeline *line = &series->line;
    int64_t ceiling = 0;
    for (const serial_type *stage = line->stages; stage < line->stages + line->stage_count;
         stage++) {
        if (stage->ranges)
            ceiling = MAX(ceiling, format_ceiling(&stage->scheme.form));
    }

    if (ceiling == 0)
        return fail(&task->why, PKSEED_CONFLICT,
                    "this series of '%.200s' does not take its numbers from ranges: define it with "
                    "'ranges' first",
                    series->named.type.text);
    if (range->last > ceiling)
        return fail(&task->why, PKSEED_BAD_REQUEST, "the format prints numbers up to %jd only",
                    ceiling);
    if (range->last > task->store->facts.value_max)
        return fail(&task->why, PKSEED_CONFLICT,
                    "pk_seed.value cannot hold 'last': run 'pkseed widen'");
    if (line->range_count >= GRANTED_MAX)
        return fail(&task->why, PKSEED_BAD_REQUEST, "a series may have %d ranges", GRANTED_MAX);

    return true;
}

static bool check_apart_from_ranges(task *task, const timeline *line, const granted_range *range) {
    for (const granted_range *each = line->ranges; each < line->ranges + line->range_count;
         each++) {
        if (each->first <= range->last && each->last >= range->first &&
            !PLANTED(ranges_may_overlap))
            return fail(&task->why, PKSEED_CONFLICT,
                        "that overlaps the range %jd to %jd, which has the reference '%s'",
                        each->first, each->last, each->reference);
    }

    return true;
}

/* A range's own row is there only if a restore has lost the range, and it goes on where it stood.
 */
static bool check_apart_from_rows(task *task, const seed_row *rows, size_t count,
                                  const granted_range *range) {
    for (const seed_row *row = rows; row < rows + count; row++) {
        counter_parts parts;
        counter_split(KIND_SERIAL, row->name, &parts);
        int64_t first = granted_first_of(parts.name.period);
        if (first == range->first || first > range->last || row->value < range->first)
            continue;

        if (!PLANTED(range_ignores_the_past))
            return fail(
                &task->why, PKSEED_CONFLICT,
                "'%.200s' has reserved the numbers up to %jd: the range must begin above that",
                row->name, row->value);
    }

    return true;
}

static bool is_used_up(const granted_range *range, const seed_row *rows, size_t count) {
    for (const seed_row *row = rows; row < rows + count; row++) {
        counter_parts parts;
        counter_split(KIND_SERIAL, row->name, &parts);
        if (granted_first_of(parts.name.period) == range->first)
            return row->value >= range->last;
    }

    return false;
}

static json_t *list_with(const timeline *line, const granted_range *added, const seed_row *rows,
                         size_t count) {
    json_t *granted = json_array();
    size_t place = 0;
    for (const granted_range *each = line->ranges; each < line->ranges + line->range_count;
         each++) {
        json_t *stored = granted_to_json(each);
        if (is_used_up(each, rows, count))
            json_object_set_new(stored, "used_up", json_true());

        json_array_append_new(granted, stored);
        place += each->first < added->first;
    }

    json_array_insert_new(granted, place, granted_to_json(added));
    return granted;
}

static json_t *describe(const task *task, const series *series, const granted_range *range) {
    json_t *described =
        json_pack("{ss ss*}", "type", series->named.type.text, "scope", task->args->scope.given);
    json_object_update_new(described, granted_to_json(range));
    return described;
}

/* A scope's first record takes over its part of the type's history. */
static json_t *copy_own_record(task *task, const series *series, const seed_row *rows,
                               size_t count) {
    if (series->own)
        return json_deep_copy(series->own);

    serial_change change = {series, .earlier = task_keep(task, json_object()), .rows = rows,
                            .row_count = count};
    if (series->type.scheme.per_scope)
        serial_change_inherit(task, &change);
    if (json_object_size(change.earlier) == 0)
        return json_object();

    return json_pack("{sO}", "earlier", change.earlier);
}

static bool check_and_write(task *task, const series *series, const granted_range *range) {
    if (!check_is_usable(task, series, range) ||
        !check_apart_from_ranges(task, &series->line, range))
        return false;

    seed_row *rows;
    seeds_lock(task->store, series->named.type, series->named.scope);
    size_t count = series_rows(task, series, &rows);
    if (!check_apart_from_rows(task, rows, count, range))
        return false;

    json_auto_t *own = copy_own_record(task, series, rows, count);
    json_object_set_new(own, "granted", list_with(&series->line, range, rows, count));
    series_write_own(task, series, own);
    task_commit(task, series->named.type.text, NULL, describe(task, series, range));
    return true;
}

/* So that a request whose reply was lost can be sent again. */
static bool is_there(const timeline *line, const granted_range *range) {
    const granted_range *known = timeline_range_holding(line, range->first);
    if (!known)
        return false;

    json_auto_t *stored = granted_to_json(known);
    json_auto_t *asked = granted_to_json(range);
    return json_equal(stored, asked);
}

json_t *add_range(task *task) {
    if (!task_begin(task))
        return NULL;

    const series *series = series_load(task, SERIES_DEFINED);
    if (!series || !serial_check_scope(&series->type.scheme, series->named.scope, true, &task->why))
        return NULL;

    granted_range range;
    if (!read_range(task, series, &range))
        return NULL;

    bool changed = !is_there(&series->line, &range);
    if (changed && !check_and_write(task, series, &range))
        return NULL;

    json_t *reply = describe(task, series, &range);
    json_object_set_new(reply, "changed", json_boolean(changed));
    return reply;
}
