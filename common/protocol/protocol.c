#include "common/protocol/protocol.h"

#include <string.h>
#include <strings.h>

const field *operation_field(const operation *op, const char *name) {
    for (const field *known = op->fields; known->name; known++)
        if (strcmp(known->name, name) == 0)
            return known;

    return NULL;
}

const field *operation_missing_field(const field *fields, const json_t *request) {
    for (const field *spec = fields; spec->name; spec++) {
        if (!spec->required || json_object_get(request, spec->name))
            continue;
        if (!spec->instead || !json_object_get(request, spec->instead))
            return spec;
    }

    return NULL;
}

operation_id operation_find(const char *name) {
    for (operation_id id = 0; id < OP_COUNT; id++)
        if (strcmp(name, operations[id].name) == 0)
            return id;

    return OP_COUNT;
}

static const struct {
    const char *name;
    unsigned grants;
} right_names[] = {{"issue", RIGHT_ISSUE},
                   {"read", RIGHT_READ},
                   {"manage", RIGHT_MANAGE},
                   {"configure", RIGHT_CONFIGURE},
                   {"admin", RIGHTS_ALL}};

/* 0 if these `length` bytes name no right. */
static unsigned right_named(const char *text, size_t length) {
    for (size_t i = 0; i < COUNT_OF(right_names); i++) {
        const char *name = right_names[i].name;
        if (strlen(name) == length && strncasecmp(text, name, length) == 0)
            return right_names[i].grants;
    }

    return 0;
}

bool rights_parse(const char *text, unsigned *rights, fault *why) {
    *rights = 0;

    for (;;) {
        size_t length = strcspn(text, "+,");
        unsigned grants = right_named(text, length);
        if (!grants)
            return fail(why, PKSEED_BAD_REQUEST,
                        "a right is issue, read, manage, configure or admin");

        *rights |= grants;
        if (text[length] == '\0')
            return true;

        text += length + 1;
    }
}

const char *rights_needed(const operation *op) {
    size_t last = COUNT_OF(right_names) - 1;
    for (size_t i = 0; i < last; i++)
        if (op->rights & right_names[i].grants)
            return right_names[i].name;

    return right_names[last].name;
}
