/* What a series is on each day: its type's definition, with its scope's own over it, and the
 * changes that take effect on a date over each of those. A stage is the days between two such
 * changes.
 *
 * A stored definition has those changes in `dated`, which maps a day to the fields that it sets. A
 * series' own record has the same, and its `granted` ranges. */
#pragma once

#include "common/model/serial/granted.h"
#include "common/model/serial/serial_type.h"

enum { DATED_MAX = 16 };

/* Those that a scope or a date may set. It ends with NULL. */
extern const char *const stage_fields[];
bool is_stage_field(const char *name);

typedef struct {
    serial_type *stages;   /* in order; the first holds from day 0 */
    granted_range *ranges; /* likewise */
    unsigned stage_count;
    unsigned range_count;
} timeline;

/* Either may be NULL. It is to be freed, even after a failure. */
bool timeline_read(const json_t *of_type, const json_t *of_series, timeline *line, fault *why);
void timeline_free(timeline *line);

/* The fields of a definition that a scope or a date may set. */
json_t *timeline_own_fields(const json_t *definition);

/* `first`, and then a row for each of the definition's dated changes, with its `effective`. */
json_t *timeline_rows(json_t *TAKEN first, const json_t *definition);

const serial_type *timeline_on(const timeline *line, int day);
day_span timeline_days(const timeline *line, const serial_type *stage);

/* The business day that holds this time. */
bool timeline_day_at(const timeline *line, int64_t wall_ms, int *day, fault *why);

/* calendar_read, in the series' own zone and business day. */
bool timeline_read_day(const timeline *line, const char *name, const char *text, int *day,
                       int64_t *unix_ms, fault *why);

/* Whether documents of this stage count in the period. Ranges are no stage's periods. */
bool timeline_counts_in(const timeline *line, const serial_type *stage, const char *period);

const granted_range *timeline_range_holding(const timeline *line, int64_t number); /* or NULL */
const granted_range *timeline_range_named(const timeline *line, const char *period);

typedef struct {
    const serial_type *stage; /* the last that counts in it; else the first */
    int64_t floor;
    int64_t ceiling; /* the highest of any stage that counts in it */
} counter_bounds;

counter_bounds timeline_bounds(const timeline *line, const char *period);

/* Refuses stages that are at odds with each other, or that could print one value twice. */
bool timeline_is_safe(const timeline *line, fault *why);

/* Whether its dates must be from 2000 to 2099, so that two digits tell them from another stage's.
 */
bool timeline_needs_one_century(const timeline *line, const serial_type *stage);

numbering_use timeline_use(const timeline *line, const serial_type *stage);
