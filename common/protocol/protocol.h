/* The one table of operations. The daemon checks requests against it, and `pkseed` makes its
 * commands, flags and help from it. */
#pragma once

#include "common/base/text.h"

enum {
    REQUEST_BYTES = 256 * 1024,
    TAG_BYTES = 256,
    COUNT_MAX = 100000,
    LEASE_MAX = 100000000,
    PAGE_MAX = 1000,
    PAGE_DEFAULT = 100,
    IMPORT_MAX = 2000, /* codes or rows in one request */
};

/* The one format that a daemon serves, and that its exports have. */
enum { STORE_FORMAT = 3 };

/* How the embedded store compares names. An export names any other. */
#define EMBEDDED_COLLATION "NOCASE"

enum {
    RIGHT_ISSUE = 1,
    RIGHT_READ = 2,
    RIGHT_MANAGE = 4,
    RIGHT_CONFIGURE = 8,
    RIGHT_ADMIN = 16,
    RIGHTS_ALL = 31
};

/* Ends the refusal of what cannot be undone, before the text that `confirm` must have. */
#define CONFIRM_ADVICE "To go ahead, give 'confirm' as "

typedef enum {
    FIELD_NAME,    /* text that is trimmed, and then not empty */
    FIELD_TEXT,    /* `max` is its length in characters, for both kinds */
    FIELD_GRAMMAR, /* text that a parser of its own will judge */
    FIELD_NUMBER,
    FIELD_FLAG,
    FIELD_NUMBERS,
    FIELD_OBJECT,
    FIELD_LIST,
    FIELD_TEXTS, /* one text, or a list */
} field_type;

typedef struct {
    const char *name;
    field_type type;
    bool required;
    int64_t min, max;
    const char *help;
    size_t offset;  /* of its place in `arguments`; 0 for a field of a definition */
    int64_t absent; /* what a number is when it is left out */

    const char *instead; /* another field, which can stand in for a required one */
} field;

typedef enum {
    OP_ID,
    OP_SERIAL,
    OP_CODE, /* the generators, in the order of their statistics */
    OP_PING,
    OP_DECODE,
    OP_SERIAL_LEASE,
    OP_CODE_CLAIM,
    OP_CODE_EXPLAIN,
    OP_CODE_CHILDREN,
    OP_CODE_FIND,
    OP_CODE_LABEL,
    OP_CODE_RETIRE,
    OP_CODE_RESTORE,
    OP_CODE_MOVE,
    OP_CODE_EXPORT,
    OP_CODE_WIDEN,
    OP_SERIAL_DEFINE,
    OP_RULE_DEFINE,
    OP_LAYOUT_DEFINE,
    OP_DEFINITIONS_APPLY,
    OP_TYPE_RETIRE,
    OP_TYPE_RESTORE,
    OP_SCOPE_ADD,
    OP_SCOPE_SHOW,
    OP_SCOPE_RETIRE,
    OP_SCOPE_RESTORE,
    OP_SCOPE_ERASE,
    OP_RANGE_ADD,
    OP_SERIAL_SKIP,
    OP_SERIAL_VOID,
    OP_SERIAL_UNVOID,
    OP_SERIAL_AUDIT,
    OP_SERIAL_PEEK,
    OP_SERIAL_LOOKUP,
    OP_SERIAL_CONTINUE,
    OP_SERIAL_IMPORT,
    OP_SERIAL_RESTORE,
    OP_SERIAL_CLOSE,
    OP_SERIAL_PRUNE,
    OP_SERIAL_LAST,
    OP_SERIAL_START,
    OP_SEEDS,
    OP_SEGMENTS,
    OP_RULES,
    OP_SERIALS,
    OP_LAYOUTS,
    OP_CLOSINGS,
    OP_SCOPES,
    OP_SCOPE_SERIALS,
    OP_RANGES,
    OP_DAEMONS,
    OP_LOG,
    OP_EVENTS,
    OP_STATUS,
    OP_STATS,
    OP_DOCTOR,
    OP_SEED_RAISE,
    OP_SEED_RECOVER,
    OP_SEED_RESET,
    OP_NODE_RAISE,
    OP_CODE_IMPORT,
    OP_SEED_IMPORT,
    OP_TABLE_WIDEN,
    OP_STORE_EXPORT,
    OP_STORE_IMPORT,
    OP_STORE_UPGRADE,
    OP_COUNT
} operation_id;

enum { GENERATORS = OP_CODE + 1 };

enum {
    TRAIT_REPEATABLE = 1,     /* sending it twice costs at most a gap */
    TRAIT_SLOW = 2,           /* may take as long as SLOW_DEADLINE_MS */
    TRAIT_ISSUES = 4,         /* hands values out */
    TRAIT_DEFINES = 8,        /* its arguments are a definition */
    TRAIT_LOOKS = 16,         /* changes nothing, though the right to read is not enough */
    TRAIT_TELLS_NO_TYPE = 32, /* so a client that is limited to some types may send it */
    TRAIT_NAMES_A_ROW = 64,   /* in its `type` */
    TRAIT_FINDS_SCOPES = 128, /* without `scope`, it keeps to those that the client may see */
    TRAIT_OF_SCOPES = 256, /* it covers every type, but only the scopes that the client may see */
    TRAIT_KEYED = 512,     /* sent again with the same `key`, it gives the same reply */
    SLOW_DEADLINE_MS = 600000,
};

typedef struct {
    const char *name, *command;
    unsigned rights; /* any one of these will do */
    unsigned traits;
    const char *summary;
    const field *fields; /* ends with a NULL name */
} operation;

extern const operation operations[OP_COUNT];

operation_id operation_find(const char *name); /* OP_COUNT if there is none */
const field *operation_field(const operation *op, const char *name);

/* The first field that is required and is not in the request, or NULL. */
const field *operation_missing_field(const field *fields, const json_t *request);

/* Names of rights, joined by '+' or ','. "admin" includes the others. */
bool rights_parse(const char *text, unsigned *rights, fault *why);
const char *rights_needed(const operation *op);
