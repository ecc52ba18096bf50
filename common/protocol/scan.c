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

static bool skip(scanner *in, char mark) {
    while (in->at < in->end && *in->at == ' ')
        in->at++;
    if (in->at == in->end || *in->at != mark)
        return false;
    in->at++;
    return true;
}

static bool scan_value(scanner *in, token *out) {
    out->quoted = skip(in, '"');
    out->text = in->at;

    if (out->quoted)
        while (in->at < in->end && *in->at != '"' && *in->at != '\\' && (uint8_t)*in->at >= ' ')
            in->at++;
    else
        while (in->at < in->end && *in->at >= '0' && *in->at <= '9')
            in->at++;
    out->size = (size_t)(in->at - out->text);

    if (out->quoted)
        return in->at < in->end && *in->at++ == '"';
    return out->size > 0 && out->size <= DIGITS_MAX && (*out->text != '0' || out->size == 1);
}

static bool scan_pair(scanner *in, token *name, token *value) {
    return scan_value(in, name) && name->quoted && skip(in, ':') && scan_value(in, value);
}

static bool is(token found, const char *word) {
    return *found.text == *word && strncmp(found.text, word, found.size) == 0 && !word[found.size];
}

static bool take_tag(arguments *args, token value) {
    size_t size = value.size + (value.quoted ? 2 : 0);
    if (args->tag || size > TAG_BYTES || u8_check((const uint8_t *)value.text, value.size))
        return false;

    args->tag = arguments_keep(args, value.text - value.quoted, size);
    return true;
}

static bool take_field(arguments *args, token name, token value, uint64_t *seen) {
    const field *fields = operations[args->op].fields, *spec = fields;
    while (spec->name && !is(name, spec->name))
        spec++;

    fault ignored;
    uint64_t bit = UINT64_C(1) << (spec - fields);
    if (!spec->name || *seen & bit || value.quoted == (spec->type == FIELD_NUMBER))
        return false;
    *seen |= bit;
    return arguments_set_field(args, spec, value.text, value.size, &ignored);
}

bool arguments_scan(arguments *args, const char *text, size_t size) {
    scanner in = {text, size ? text + size : text};
    token name, value;
    if (!skip(&in, '{') || !scan_pair(&in, &name, &value) || !is(name, "op"))
        return false;

    int op = 0;
    while (op < GENERATORS && !is(value, operations[op].name))
        op++;
    if (op == GENERATORS)
        return false;
    arguments_begin(args, (operation_id)op);

    for (uint64_t seen = 0; skip(&in, ',');)
        if (!scan_pair(&in, &name, &value) ||
            !(is(name, "tag") ? take_tag(args, value) : take_field(args, name, value, &seen)))
            return false;

    fault ignored;
    return skip(&in, '}') && in.at == in.end && arguments_end(args, &ignored);
}
