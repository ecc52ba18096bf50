#include "common/protocol.h"

#include <stdlib.h>
#include <string.h>

const field *operation_field(const operation *op, const char *name) {
    for (const field *known = op->fields; known->name; known++)
        if (strcmp(known->name, name) == 0)
            return known;
    return NULL;
}

static void trim_in_place(json_t *value) {
    const char *text = json_string_value(value);
    size_t length = json_string_length(value);
    if (length == 0 || (text[0] != ' ' && text[length - 1] != ' '))
        return;
    char *copy = duplicate(text);
    json_string_set(value, text_trim(copy));
    free(copy);
}

static bool check_text(const field *spec, json_t *value, fault *why) {
    if (!json_is_string(value))
        return fail(why, PKSEED_BAD_REQUEST, "'%s' must be a string", spec->name);
    if (spec->type == FIELD_GRAMMAR)
        return true;
    if (spec->type == FIELD_NAME)
        trim_in_place(value);
    const char *text = json_string_value(value);
    if (!*text && (spec->type == FIELD_NAME || spec->min > 0))
        return fail(why, PKSEED_BAD_REQUEST, "'%s' is empty", spec->name);
    if (json_string_length(value) > (size_t)spec->max && text_characters(text) > (size_t)spec->max)
        return fail(why, PKSEED_BAD_REQUEST, "'%s' is longer than %jd characters", spec->name,
                    spec->max);
    if (text_has_control(text))
        return fail(why, PKSEED_BAD_REQUEST, "'%s' has a control character", spec->name);
    return true;
}

static bool all_integers(const json_t *list) {
    for (size_t i = 0; i < json_array_size(list); i++)
        if (!json_is_integer(json_array_get(list, i)))
            return false;
    return json_is_array(list);
}

static bool check_value(const field *spec, json_t *value, fault *why) {
    switch (spec->type) {
    case FIELD_NUMBER:
        return (json_is_integer(value) && json_integer_value(value) >= spec->min &&
                json_integer_value(value) <= spec->max) ||
               fail(why, PKSEED_BAD_REQUEST, "'%s' must be a whole number from %jd to %jd",
                    spec->name, spec->min, spec->max);
    case FIELD_FLAG:
        return json_is_boolean(value) ||
               fail(why, PKSEED_BAD_REQUEST, "'%s' must be true or false", spec->name);
    case FIELD_NUMBERS:
        return all_integers(value) ||
               fail(why, PKSEED_BAD_REQUEST, "'%s' must be a list of whole numbers", spec->name);
    case FIELD_OBJECT:
        return json_is_object(value) ||
               fail(why, PKSEED_BAD_REQUEST, "'%s' must be an object", spec->name);
    case FIELD_LIST:
        return (json_is_array(value) && json_array_size(value) <= (size_t)spec->max) ||
               fail(why, PKSEED_BAD_REQUEST, "'%s' must be a list of at most %jd items", spec->name,
                    spec->max);
    default:
        return check_text(spec, value, why);
    }
}

static bool find_operation(const json_t *request, operation_id *id, fault *why) {
    if (!json_is_object(request))
        return fail(why, PKSEED_BAD_REQUEST, "a request is one JSON object");
    const char *name = get_text(request, "op", NULL);
    if (!name)
        return fail(why, PKSEED_BAD_REQUEST, "'op' is missing, or not a string");
    for (operation_id known = 0; known < OP_COUNT; known++)
        if (strcmp(name, operations[known].name) == 0) {
            *id = known;
            return true;
        }
    return fail(why, PKSEED_BAD_REQUEST, "unknown operation '%.80s'", name);
}

bool protocol_check(json_t *request, operation_id *id, fault *why) {
    if (!find_operation(request, id, why))
        return false;
    const operation *op = &operations[*id];
    const char *name;
    json_t *value;
    json_object_foreach (request, name, value) {
        if (strcmp(name, "op") == 0 || strcmp(name, "tag") == 0)
            continue;
        const field *spec = operation_field(op, name);
        if (!spec)
            return fail(why, PKSEED_BAD_REQUEST, "unknown field '%.80s' for %s", name, op->name);
        if (!check_value(spec, value, why))
            return false;
    }
    for (const field *spec = op->fields; spec->name; spec++)
        if (spec->required && !json_object_get(request, spec->name))
            return fail(why, PKSEED_BAD_REQUEST, "'%s' is missing", spec->name);
    return true;
}

static const struct {
    const char *name;
    unsigned grants;
} right_names[] = {{"issue", RIGHT_ISSUE}, {"read", RIGHT_READ}, {"admin", RIGHTS_ALL}};

bool rights_parse(const char *text, unsigned *rights, fault *why) {
    *rights = 0;
    do {
        size_t length = strcspn(text, "+,"), i = 0;
        while (i < COUNT_OF(right_names) &&
               (strlen(right_names[i].name) != length || !text_starts(text, right_names[i].name)))
            i++;
        if (i == COUNT_OF(right_names))
            return fail(why, PKSEED_BAD_REQUEST, "a right is issue, read or admin");
        *rights |= right_names[i].grants;
        text += length;
    } while (*text++);
    return true;
}

const char *rights_needed(const operation *op) {
    size_t i = 0;
    while (i + 1 < COUNT_OF(right_names) && !(op->rights & right_names[i].grants))
        i++;
    return right_names[i].name;
}
