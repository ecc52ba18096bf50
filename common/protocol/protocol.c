#include "common/protocol/protocol.h"

#include <string.h>
#include <strings.h>

const field *operation_field(const operation *op, const char *name) {
    for (const field *known = op->fields; known->name; known++)
        if (strcmp(known->name, name) == 0)
            return known;
    return NULL;
}

operation_id operation_find(const char *name) {
    operation_id id = 0;
    while (id < OP_COUNT && strcmp(name, operations[id].name) != 0)
        id++;
    return id;
}

static const struct {
    const char *name;
    unsigned grants;
} right_names[] = {
    {"issue", RIGHT_ISSUE}, {"read", RIGHT_READ}, {"manage", RIGHT_MANAGE}, {"admin", RIGHTS_ALL}};

bool rights_parse(const char *text, unsigned *rights, fault *why) {
    *rights = 0;
    do {
        size_t length = strcspn(text, "+,"), i = 0;
        while (i < COUNT_OF(right_names) && (strlen(right_names[i].name) != length ||
                                             strncasecmp(text, right_names[i].name, length) != 0))
            i++;
        if (i == COUNT_OF(right_names))
            return fail(why, PKSEED_BAD_REQUEST, "a right is issue, read, manage or admin");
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
