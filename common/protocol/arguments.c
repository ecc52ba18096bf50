#include "common/protocol/arguments.h"

#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <unistr.h>

#define BAD(...) fail(why, PKSEED_BAD_REQUEST, __VA_ARGS__)

void arguments_init(arguments *args) {
    memset(args, 0, offsetof(arguments, room));
    args->op = OP_COUNT;
    args->count = 1;
}

void arguments_free(arguments *args) {
    json_decref(args->kept);
    args->kept = NULL;
}

static void keep_json(arguments *args, json_t *TAKEN value) {
    if (!args->kept)
        args->kept = json_array();
    json_array_append_new(args->kept, must_have(value));
}

char *arguments_keep(arguments *args, const char *text, size_t size) {
    if (size >= ARGUMENTS_ROOM - args->used) {
        json_t *copy = json_stringn_nocheck(text, size);
        keep_json(args, copy);
        return (char *)json_string_value(copy);
    }

    char *copy = memcpy(args->room + args->used, text, size);
    copy[size] = '\0';
    args->used += size + 1;
    return copy;
}

static void store(arguments *args, const field *spec, const void *value, size_t size) {
    if (spec->offset)
        memcpy((char *)args + spec->offset, value, size);
}

void arguments_begin(arguments *args, operation_id op) {
    args->op = op;
    for (const field *spec = operations[op].fields; spec->name; spec++)
        if (spec->type == FIELD_NUMBER)
            store(args, spec, &spec->absent, sizeof spec->absent);
}

static bool check_text(const field *spec, const char *text, fault *why) {
    if (spec->type == FIELD_GRAMMAR)
        return true;
    if (!*text && (spec->type == FIELD_NAME || spec->min > 0))
        return BAD("'%s' is empty", spec->name);
    if (strlen(text) > (size_t)spec->max && text_characters(text) > (size_t)spec->max)
        return BAD("'%s' is longer than %jd characters", spec->name, spec->max);
    if (text_has_control(text))
        return BAD("'%s' has a control character", spec->name);

    return true;
}

char *arguments_clean_name(char *name, fault *why) {
    const field *spec = operation_field(&operations[OP_SERIAL], "type");
    name = text_trim(name);
    if (u8_check((const uint8_t *)name, strlen(name))) {
        fault_set(why, PKSEED_BAD_REQUEST, "it is not UTF-8");
        return NULL;
    }
    if (!check_text(spec, name, why))
        return NULL;

    return name;
}

static bool set_number(arguments *args, const field *spec, bool whole, int64_t number, fault *why) {
    if (!whole || number < spec->min || number > spec->max)
        return BAD("'%s' must be a whole number from %jd to %jd", spec->name, spec->min, spec->max);

    store(args, spec, &number, sizeof number);
    return true;
}

/* Of the fields that are neither text nor numbers, only an object can be given as text. */
static bool set_object(arguments *args, const field *spec, const char *text, size_t size,
                       fault *why) {
    json_t *object = NULL;
    if (spec->type == FIELD_OBJECT)
        object = json_loadb(text, size, 0, NULL);
    if (object)
        keep_json(args, object);

    store(args, spec, &object, sizeof(json_t *));
    if (!json_is_object(object))
        return BAD("'%s' must be given as JSON", spec->name);

    return true;
}

bool arguments_set_field(arguments *args, const field *spec, const char *text, size_t size,
                         fault *why) {
    if (spec->type == FIELD_NUMBER) {
        int64_t number = 0;
        bool whole = text_digits(text, size, &number);
        return set_number(args, spec, whole, number, why);
    }
    if (spec->type > FIELD_NUMBER)
        return set_object(args, spec, text, size, why);

    if (memchr(text, '\0', size))
        return BAD("'%s' has a control character", spec->name);
    if (u8_check((const uint8_t *)text, size))
        return BAD("'%s' is not UTF-8", spec->name);

    char *copy = arguments_keep(args, text, size);
    if (spec->type == FIELD_NAME)
        copy = text_trim(copy);

    store(args, spec, &copy, sizeof copy);
    return check_text(spec, copy, why);
}

static const field *find_field(const arguments *args, const char *name, fault *why) {
    const field *spec = operation_field(&operations[args->op], name);
    if (!spec)
        fault_set(why, PKSEED_BAD_REQUEST, "unknown field '%.80s' for %s", name,
                  operations[args->op].name);

    return spec;
}

bool arguments_set(arguments *args, const char *name, const char *text, size_t size, fault *why) {
    const field *spec = find_field(args, name, why);
    if (!spec)
        return false;

    return arguments_set_field(args, spec, text, size, why);
}

static const char *stored_text(const arguments *args, const field *spec) {
    const void *member = (const char *)args + spec->offset;
    return *(const char *const *)member;
}

/* Only text can be required of an operation that is not sent as JSON. */
bool arguments_end(const arguments *args, fault *why) {
    for (const field *spec = operations[args->op].fields; spec->name; spec++) {
        if (!spec->required || stored_text(args, spec))
            continue;
        if (!spec->instead || !arguments_text(args, spec->instead))
            return BAD("'%s' is missing", spec->name);
    }

    return true;
}

const char *arguments_text(const arguments *args, const char *name) {
    const field *spec = operation_field(&operations[args->op], name);
    if (!spec || !spec->offset || spec->type >= FIELD_NUMBER)
        return NULL;

    return stored_text(args, spec);
}

static bool take_text(arguments *args, const field *spec, json_t *value, fault *why) {
    if (!json_is_string(value))
        return BAD("'%s' must be a string", spec->name);

    if (spec->type == FIELD_NAME) {
        char *copy = duplicate(json_string_value(value));
        json_string_set(value, text_trim(copy));
        free(copy);
    }

    const char *text = json_string_value(value);
    store(args, spec, &text, sizeof text);
    return check_text(spec, text, why);
}

static bool all_integers(const json_t *list) {
    for (size_t i = 0; i < json_array_size(list); i++)
        if (!json_is_integer(json_array_get(list, i)))
            return false;

    return json_is_array(list);
}

static bool take_flag(arguments *args, const field *spec, const json_t *value, fault *why) {
    bool on = json_is_true(value);
    store(args, spec, &on, sizeof on);

    if (!json_is_boolean(value))
        return BAD("'%s' must be true or false", spec->name);

    return true;
}

static bool check_json(const field *spec, const json_t *value, fault *why) {
    switch (spec->type) {
    case FIELD_NUMBERS:
        if (!all_integers(value))
            return BAD("'%s' must be a list of whole numbers", spec->name);

        break;
    case FIELD_TEXTS:
        if (!json_is_string(value) && !json_is_array(value))
            return BAD("'%s' must be text, or a list of texts", spec->name);

        break;
    case FIELD_OBJECT:
        if (!json_is_object(value))
            return BAD("'%s' must be an object", spec->name);

        break;
    default:
        if (!json_is_array(value) || json_array_size(value) > (size_t)spec->max)
            return BAD("'%s' must be a list of at most %jd items", spec->name, spec->max);
    }

    return true;
}

static bool take_value(arguments *args, const field *spec, json_t *value, fault *why) {
    if (spec->type < FIELD_NUMBER)
        return take_text(args, spec, value, why);
    if (spec->type == FIELD_NUMBER)
        return set_number(args, spec, json_is_integer(value), json_integer_value(value), why);
    if (spec->type == FIELD_FLAG)
        return take_flag(args, spec, value, why);

    store(args, spec, &value, sizeof(json_t *));
    return check_json(spec, value, why);
}

static bool take_tag(arguments *args, const json_t *tag, fault *why) {
    char text[TAG_BYTES];
    size_t size = json_dumpb(tag, text, sizeof text,
                             JSON_COMPACT | JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
    if (size > sizeof text)
        return BAD("'tag' is longer than %d bytes", TAG_BYTES);

    args->tag = NULL;
    if (tag)
        args->tag = arguments_keep(args, text, size);

    return true;
}

static bool take_operation(arguments *args, const json_t *request, const char *name, fault *why) {
    const char *given = get_text(request, "op", NULL);
    if (name && json_object_get(request, "op") && !text_equal(given, name))
        return BAD("'op' differs from the path");

    if (!name)
        name = given;
    if (!name)
        return BAD("'op' is missing, or not a string");

    operation_id op = operation_find(name);
    if (op == OP_COUNT)
        return BAD("unknown operation '%.80s'", name);

    arguments_begin(args, op);
    return true;
}

static bool take_object(arguments *args, json_t *request, const char *op, fault *why) {
    if (!json_is_object(request))
        return BAD("a request is one JSON object");
    if (!take_tag(args, json_object_get(request, "tag"), why))
        return false;
    if (!take_operation(args, request, op, why))
        return false;

    const char *name;
    json_t *value;
    void *next;
    json_object_foreach_safe (request, next, name, value) {
        if (text_equal(name, "op") || text_equal(name, "tag"))
            continue;

        const field *spec = find_field(args, name, why);
        if (!spec)
            return false;

        if (json_is_null(value)) {
            json_object_del(request, name);
            continue;
        }

        if (!take_value(args, spec, value, why))
            return false;
    }

    const field *missing = operation_missing_field(operations[args->op].fields, request);
    if (missing)
        return BAD("'%s' is missing", missing->name);

    args->given = request;
    return true;
}

bool arguments_check(json_t *request, fault *why) {
    arguments args;
    arguments_init(&args);
    bool taken = take_object(&args, request, NULL, why);
    arguments_free(&args);
    return taken;
}

bool arguments_decode(arguments *args, const char *text, size_t size, const char *op, fault *why) {
    if (size > REQUEST_BYTES)
        return BAD("the request is too large: over %d bytes", REQUEST_BYTES);

    if (!op) {
        bool was_plain = arguments_scan(args, text, size);
        if (was_plain)
            return true;
    }

    /* The scan may have got part of the way. */
    arguments_free(args);
    arguments_init(args);

    json_error_t error;
    json_t *request =
        json_loadb(size ? text : "", size, JSON_REJECT_DUPLICATES | JSON_DECODE_ANY, &error);
    if (!request && json_error_code(&error) == json_error_null_character)
        return BAD("a string has the control character \\u0000");
    if (!request)
        return BAD("not valid JSON at byte %d: %s", error.position, error.text);

    keep_json(args, request);
    return take_object(args, request, op, why);
}
