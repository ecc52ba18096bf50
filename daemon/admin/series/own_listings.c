/* The listings of series' own definitions, and of their ranges. */
#include "daemon/admin/admin.h"

#include "daemon/admin/series/own_records.h"
#include "daemon/admin/series/ranges_left.h"

#include <string.h>

typedef struct {
    const list_arguments *page;
    int64_t passed; /* rows before the page */
    json_t *rows;   /* one too many tells that there are more */
} listing;

static bool matches(const listing *self, const series *series) {
    const char *filter = self->page->filter;
    if (!filter || strcasestr(series->named.type.key, filter))
        return true;

    return series->named.scope.key && strcasestr(series->named.scope.key, filter);
}

/* Whether the next row is on the page. */
static bool takes_next(listing *self) {
    self->passed++;
    return self->passed > self->page->offset;
}

static void add_row(listing *self, const series *series, json_t *fields) {
    json_t *row =
        json_pack("{ss ss?}", "type", series->named.type.key, "scope", series->named.scope.key);
    json_object_update(row, fields);
    json_array_append_new(self->rows, row);
}

static bool has_room(const listing *self) {
    return (int64_t)json_array_size(self->rows) <= self->page->limit;
}

static json_t *list(task *task, bool with_ranges, series_visit *visit) {
    if (task->args->list.reverse)
        return task_refuse(task, PKSEED_BAD_REQUEST, "this listing has one order only");

    json_auto_t *rows = json_array();
    listing self = {&task->args->list, .rows = rows};
    if (!own_records_walk(task, with_ranges, visit, &self))
        return NULL;

    bool more = !has_room(&self);
    while (!has_room(&self))
        json_array_remove(rows, json_array_size(rows) - 1);

    own_records_show_names(task, rows);
    return json_pack("{sO sb}", "rows", rows, "more", more);
}

static bool list_definition(task *task, const series *series, void *context) {
    (void)task;
    listing *self = context;
    json_auto_t *stages = timeline_rows(timeline_own_fields(series->own), series->own);

    for (size_t i = 0; i < json_array_size(stages) && matches(self, series); i++) {
        json_t *stage = json_array_get(stages, i);
        if (json_object_size(stage) > 0 && takes_next(self))
            add_row(self, series, stage);
    }

    return has_room(self);
}

json_t *list_scope_serials(task *task) {
    return list(task, false, list_definition);
}

static const char *state_of(const granted_range *range, int64_t left, int today) {
    if (left == 0)
        return "used up";
    if (today > range->valid.last)
        return "expired";
    if (today < range->valid.first)
        return "not yet valid";

    return "valid";
}

static bool list_series_ranges(task *task, const series *series, void *context) {
    listing *self = context;
    const int64_t *left = NULL;
    int today = 0;
    series_today(task, series, &today);

    for (size_t i = 0; i < series->line.range_count && matches(self, series); i++) {
        if (!takes_next(self))
            continue;
        if (!left)
            left = ranges_left(task, series);
        if (!left)
            break;

        const granted_range *range = &series->line.ranges[i];
        json_auto_t *row =
            json_pack("{sI sI sI ss sn sn}", "first", (json_int_t)range->first, "last",
                      (json_int_t)range->last, "left", (json_int_t)left[i], "state",
                      state_of(range, left[i], today), "valid_from", "valid_until");
        json_object_update_new(row, granted_to_json(range));
        add_row(self, series, row);
    }

    return has_room(self);
}

json_t *list_ranges(task *task) {
    return list(task, true, list_series_ranges);
}
