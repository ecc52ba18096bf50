/* The definition of a serial type. */
#pragma once

#include "common/model/serial/numbering.h"

typedef enum { MODE_CACHED, MODE_STRICT, MODE_GAPLESS, MODE_COUNT } serial_mode;
extern const char *const mode_names[MODE_COUNT];

enum { NO_LIMIT = -1, EARLIER_MAX = 32 };

typedef struct {
    numbering scheme;
    char zone[64];
    serial_mode mode;
    bool ordered;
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
} serial_type;

/* What a type is until it is defined. */
extern const serial_type plain_serial;

/* A stored definition also has `earlier`, which maps the name of each numbering that the type has
 * issued under to the digits that its plain number had reached; `scramble_key`; and `pruned`. */
bool serial_type_from_json(const json_t *object, serial_type *parsed, fault *why);
json_t *serial_type_to_json(const serial_type *type); /* without those */

/* Refuses a type whose values are not just its one counter's numbers. */
bool serial_type_check_numeric(const serial_type *type, const char *its_name, fault *why);

/* `owns_split_rows`, of a stored definition or of NULL. */
bool serial_type_splits_rows(const json_t *stored);

/* The present numbering of a stored definition, and then its earlier ones. Returns how many. */
size_t serial_type_numberings(const json_t *stored, numbering all[1 + EARLIER_MAX]);

/* numbering_add_spans, over all of those. */
json_t *serial_type_spans(const json_t *stored);

bool serial_type_period_holds(const serial_type *type, const char *period, int day);

/* False if the period is not among the spans. */
bool serial_type_span_of(const json_t *spans, const char *period, int *first, int *last);
