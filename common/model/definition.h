/* What pk_definition holds: serial types, rules, layouts, and notices for every daemon. */
#pragma once

#include "common/model/format.h"
#include "common/model/layout.h"
#include "common/model/rule.h"

typedef enum {
    KIND_SERIAL,
    KIND_RULE,
    KIND_LAYOUT,
    KIND_RAISED, /* a counter was raised by hand: drop what is cached below it */
    KIND_RESET,  /* a counter was started again, which is no rewind; the body is a rising stamp */
    KIND_SWEEP,  /* compare every remembered counter with the store */
    KIND_COUNT
} definition_kind;

extern const char *const kind_names[KIND_COUNT];

/* The name of a KIND_RAISED notice that is about every counter. */
#define EVERY_COUNTER "*"

typedef enum { MODE_CACHED, MODE_STRICT, MODE_GAPLESS, MODE_COUNT } serial_mode;

extern const char *const mode_names[MODE_COUNT];

typedef struct {
    format form;
    char zone[64];
    serial_mode mode;
    bool owns_split_rows; /* this format, or an earlier one, counts in rows named TYPE#... */
    int64_t start;
    int64_t step, max_step; /* 0 leaves them to the daemon's settings */
} serial_type;

/* What a type is until it is defined. */
extern const serial_type plain_serial;

bool serial_type_from_json(const json_t *object, serial_type *parsed, fault *why);
json_t *serial_type_to_json(const serial_type *type);

typedef union {
    serial_type serial;
    rule rule;
    layout layout;
} definition_body;

definition_kind kind_from_name(const char *name); /* KIND_COUNT if it is unknown */
bool definition_read(definition_kind kind, const json_t *body, definition_body *parsed);
