/* The definition of a serial type. */
#pragma once

#include "common/model/formats/numbering.h"

typedef enum { MODE_CACHED, MODE_STRICT, MODE_GAPLESS, MODE_COUNT } serial_mode;
extern const char *const mode_names[MODE_COUNT];

enum { NO_LIMIT = -1, EARLIER_MAX = 32 };

typedef struct {
    numbering scheme;
    char zone[64];
    serial_mode mode;
    int day_starts; /* minutes after midnight */
    int effective;  /* the first day that it holds on: see timeline.h */
    bool ordered;
    bool ranges;       /* its numbers come from granted ranges */
    bool known_scopes; /* a scope must have been added */
    bool exact_scopes; /* letter case makes another scope */
    int64_t days_back;
    int64_t days_ahead;
    int64_t start;
    int64_t step;     /* 0 leaves it to the daemon's settings */
    int64_t max_step; /* likewise */

    /* What its past has left. */
    scramble_key key;
    bool owns_split_rows; /* this numbering, or an earlier one, counts in rows named TYPE#... */
    bool keys_moved;      /* an earlier one had the other `unique` */
    bool pruned;
    bool is_dated;   /* it changes on some day */
    bool has_series; /* some have a record of their own: see KIND_SERIES */
} serial_type;

/* What a type is until it is defined. */
extern const serial_type plain_serial;

/* A stored definition also has `dated` (timeline.h), `earlier` (history.h), `scramble_key`, and the
 * flags `pruned`, `has_series`, `has_ranges` and `splits_rows`. */
bool serial_type_from_json(const json_t *object, serial_type *parsed, fault *why);
json_t *serial_type_to_json(const serial_type *type); /* without those */

/* Refuses a type whose values are not just its one counter's numbers. */
bool serial_type_check_numeric(const serial_type *type, const char *its_name, fault *why);

/* `owns_split_rows`, of a stored definition or of NULL. */
bool serial_type_splits_rows(const json_t *stored);

bool serial_type_period_holds(const serial_type *type, const char *period, int day);

/* False if the period is not among the spans. */
bool serial_type_span_of(const json_t *spans, const char *period, int *first, int *last);
