/* A request, decoded once and checked against the table of operations. */
#pragma once

#include "common/protocol/protocol.h"

enum { ABSENT = -1, ARGUMENTS_ROOM = 160 };

/* A type or a scope as a client wrote it. The daemon compares only the names that these have. */
typedef struct {
    const char *given;
} spelling;

/* Text that was left out is NULL, and a number has its field's `absent`. */
typedef struct {
    const char *layout;
    const char *id;
    const json_t *fields;
} id_arguments;

typedef struct {
    const char *date;
    const char *key;
    const char *retry_key;
    const char *value;
    const char *reason;
    const char *period;
    const char *from;
    const char *to;
    const char *counter;
    const json_t *rows;
    bool by_counter;
    bool exempt;
    int64_t width;
    int64_t after;
    int64_t offset;
    int64_t limit;
} serial_arguments;

typedef struct {
    int64_t first;
    int64_t last;
    const char *reference;
    const char *valid_from;
    const char *valid_until;
} range_arguments;

typedef struct {
    const char *rule;
    const char *parent;
    const char *code;
    const char *key;
    const char *label;
    const char *text;
    const char *after;
    const json_t *codes;
    const json_t *labels;
    int64_t offset;
    int64_t limit;
    bool all_scopes;
} code_arguments;

typedef struct {
    const char *filter;
    const char *sort;
    const char *after;
    const char *within;
    int64_t offset;
    int64_t limit;
    bool reverse;
    bool grouped;
    bool all;
} list_arguments;

enum { GROUP_FOLDED_ABOVE = 8 };

/* A search shows what it finds. */
static inline bool list_is_grouped(const list_arguments *page) {
    bool is_search = page->filter && *page->filter;
    if (is_search || page->within)
        return false;

    return page->grouped;
}

typedef struct {
    const char *row;
    const char *source;
    const char *table;
    int64_t value;
    int64_t version;
    int64_t margin;
    const json_t *rows;
    bool every_site;
    bool all;
    bool lift;
    bool accept_missing;
} seed_arguments;

typedef struct {
    const char *table;
    const char *stage;
    const json_t *after;
    const json_t *rows;
    int64_t stamp;
    int64_t move; /* which of a scope's moves the file is; 0 for a copy */
    int64_t margin;
    int64_t format;
    bool now;
} transfer_arguments;

/* Points into itself, so it is not copied. */
typedef struct {
    operation_id op; /* OP_COUNT until it is known */
    int64_t count;
    bool dry_run;
    const char *confirm;
    spelling type;
    spelling scope;
    spelling new_type; /* that a tree is copied to */
    union {
        id_arguments id;
        serial_arguments serial;
        range_arguments range;
        code_arguments code;
        list_arguments list;
        seed_arguments seed;
        transfer_arguments transfer;
    };
    const char *tag; /* as JSON, or NULL */

    /* The whole request, if it was read as a JSON tree. A definition is a document: its fields are
     * laid over the stored ones, and the whole is then read by its own parser. */
    json_t *given;

    /* What the pointers lead into. */
    json_t *kept;
    size_t used;
    char room[ARGUMENTS_ROOM];
} arguments;

void arguments_init(arguments *args);
void arguments_free(arguments *args);

/* From one JSON object. `op` is the operation if the way that it came in names one, else NULL. */
bool arguments_decode(arguments *args, const char *text, size_t size, const char *op, fault *why);

/* Or a field at a time, each as text, for protocols other than JSON. */
void arguments_begin(arguments *args, operation_id op);
bool arguments_set(arguments *args, const char *name, const char *text, size_t size, fault *why);
bool arguments_end(const arguments *args, fault *why);

/* The text of the field with this name, or NULL if it is absent or the operation has none. */
const char *arguments_text(const arguments *args, const char *name);

/* Whether the daemon would take this request. Trims its names in place. */
bool arguments_check(json_t *request, fault *why);

/* Trims a name that did not come in a request, and checks it as a `type` is. NULL if it is bad. */
char *arguments_clean_name(char *name, fault *why);

/* For scan.c: decodes a plain issuing request without building a tree. False, with no message, for
 * anything else. */
bool arguments_scan(arguments *args, const char *text, size_t size);
char *arguments_keep(arguments *args, const char *text, size_t size);
bool arguments_set_field(arguments *args, const field *spec, const char *text, size_t size,
                         fault *why);
