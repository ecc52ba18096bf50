/* Building a JSON tree costs more than all the rest of serving a cached value. This reads the usual
 * issuing request directly: "op" first, then strings without escapes and plain whole numbers. It
 * only ever accepts; whatever else there is, errors included, is left to the JSON library. */
#include "common/protocol/arguments.h"

#include <string.h>
#include <unistr.h>

typedef struct {
    const char *at, *end;
} scanner;

typedef struct {
    const char *text;
    size_t size;
    bool quoted;
} token;

/* Passes blanks, and then the mark if it is next. */
static bool skip(scanner *in, char mark) {
    while (in->at < in->end && *in->at == ' ')
        in->at++;

    if (in->at == in->end || *in->at != mark)
        return false;

    in->at++;
    return true;
}

static bool is_plain_in_string(char byte) {
    if (byte == '"' || byte == '\\')
        return false;

    return (uint8_t)byte >= ' ';
}

/* After its opening quote. */
static bool scan_string(scanner *in, token *out) {
    const char *at = in->at;
    while (at < in->end && is_plain_in_string(*at))
        at++;

    if (at == in->end || *at != '"')
        return false;

    *out = (token){.text = in->at, .size = (size_t)(at - in->at), .quoted = true};
    in->at = at + 1;
    return true;
}

static bool scan_number(scanner *in, token *out) {
    const char *at = in->at;
    while (at < in->end && *at >= '0' && *at <= '9')
        at++;

    size_t size = (size_t)(at - in->at);
    if (size == 0 || size > DIGITS_MAX)
        return false;
    if (size > 1 && *in->at == '0') /* JSON allows no leading zero */
        return false;

    *out = (token){.text = in->at, .size = size};
    in->at = at;
    return true;
}

static bool scan_pair(scanner *in, token *name, token *value) {
    if (!skip(in, '"'))
        return false;
    if (!scan_string(in, name))
        return false;
    if (!skip(in, ':'))
        return false;

    if (skip(in, '"'))
        return scan_string(in, value);

    return scan_number(in, value);
}

static bool is(token found, const char *word) {
    if (*found.text != *word) /* which spares most calls */
        return false;

    return strncmp(found.text, word, found.size) == 0 && word[found.size] == '\0';
}

/* A tag is kept as its JSON, quotes and all. */
static bool take_tag(arguments *args, token value) {
    const char *json = value.text;
    size_t size = value.size;
    if (value.quoted) {
        json--;
        size += 2;
    }

    if (args->tag || size > TAG_BYTES)
        return false;
    if (u8_check((const uint8_t *)value.text, value.size) != NULL)
        return false;

    args->tag = arguments_keep(args, json, size);
    return true;
}

/* `seen` has a bit for each of the operation's fields that has been taken. */
static bool take_field(arguments *args, token name, token value, uint64_t *seen) {
    const field *fields = operations[args->op].fields;
    const field *spec = fields;
    while (spec->name && !is(name, spec->name))
        spec++;
    if (!spec->name)
        return false;

    bool wants_quotes = spec->type != FIELD_NUMBER;
    if (value.quoted != wants_quotes)
        return false;

    uint64_t bit = UINT64_C(1) << (spec - fields);
    if (*seen & bit)
        return false;
    *seen |= bit;

    fault ignored;
    return arguments_set_field(args, spec, value.text, value.size, &ignored);
}

static bool take_operation(scanner *in, arguments *args) {
    token name, value;
    if (!scan_pair(in, &name, &value))
        return false;
    if (!is(name, "op"))
        return false;

    for (int op = 0; op < GENERATORS; op++) {
        if (is(value, operations[op].name)) {
            arguments_begin(args, (operation_id)op);
            return true;
        }
    }

    return false;
}

static bool take_pair(scanner *in, arguments *args, uint64_t *seen) {
    token name, value;
    if (!scan_pair(in, &name, &value))
        return false;

    if (is(name, "tag"))
        return take_tag(args, value);

    return take_field(args, name, value, seen);
}

bool arguments_scan(arguments *args, const char *text, size_t size) {
    if (size == 0) /* then `text` may be NULL */
        return false;

    scanner in = {.at = text, .end = text + size};
    if (!skip(&in, '{'))
        return false;
    if (!take_operation(&in, args))
        return false;

    uint64_t seen = 0;
    while (skip(&in, ','))
        if (!take_pair(&in, args, &seen))
            return false;

    if (!skip(&in, '}'))
        return false;
    if (in.at != in.end)
        return false;

    fault ignored;
    return arguments_end(args, &ignored);
}
