/* What pk_definition holds: serial types, rules, layouts, and broadcasts for every daemon. */
#pragma once

#include "common/model/codes/rule.h"
#include "common/model/layout.h"
#include "common/model/serial/serial_type.h"

typedef enum {
    KIND_SERIAL,
    KIND_RULE,
    KIND_LAYOUT,
    KIND_RAISED, /* a counter was raised by hand: drop what is cached below it */
    KIND_RESET,  /* a counter was started again, which is no rewind; the body is a rising stamp */
    KIND_REWIND_CHECK, /* compare every remembered counter with the store */
    KIND_CLOSED,  /* the days that a serial type, or one scope of it, is closed and pruned before */
    KIND_TAKEN,   /* the service with this name has been taken over */
    KIND_RETIRED, /* whether a type is, or counts `elsewhere`, and the groups of its rows */
    KIND_PRINTED, /* a type that printed a scope in a spelling of its own before format 3 */
    KIND_MISSING, /* a gapless series that has lost ledger rows: see records/holds.h */
    KIND_SERIES,  /* one scope's own definition of a type, and its ranges: see timeline.h */
    KIND_ADDED,   /* a scope that has been added */
    KIND_SCOPE,   /* whether a scope is `retired`, and whether it is `erased` or has `moved` */
    KIND_COUNT
} definition_kind;

extern const char *const kind_names[KIND_COUNT];

/* The name of a KIND_RAISED broadcast that is about every counter. */
#define EVERY_COUNTER "*"

typedef union {
    serial_type serial;
    rule rule;
    layout layout;
} definition_body;

definition_kind kind_from_name(const char *name); /* KIND_COUNT if it is unknown */

/* Whether a daemon keeps it, to put it back. The others are broadcasts, or are worked out afresh.
 */
bool kind_is_lasting(definition_kind kind);

bool definition_read(definition_kind kind, const json_t *body, definition_body *parsed);

/* Brings a body that was stored in format 1 or 2 to the present one, in place. */
void definition_migrate(definition_kind kind, json_t *body);
