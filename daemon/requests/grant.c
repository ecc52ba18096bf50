#include "daemon/requests/grant.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

static void add_limit(json_t **list, const char *text) {
    if (!*list)
        *list = json_array();
    json_array_append_new(*list, text_json(text));
}

static bool has_label(const char *word, const char *label) {
    return strncasecmp(word, label, strlen(label)) == 0;
}

/* False if the word is no limit. */
static bool read_limit(grant *grant, const char *word) {
    json_t **list = &grant->types;
    const char *text = word;

    if (has_label(word, "scope=")) {
        list = &grant->scopes;
        text += strlen("scope=");
    } else if (has_label(word, "type=")) {
        text += strlen("type=");
    } else if (strchr(word, '=')) {
        return false;
    }
    if (!*text)
        return false;

    add_limit(list, text);
    return true;
}

grant *grant_new(unsigned rights, const char *name, const char *limits, fault *why) {
    grant *made = allocate(sizeof *made);
    *made = (grant){.holders = 1, .rights = rights, .name = duplicate(name)};

    SCOPED_BUFFER copy = {0};
    buffer_add_text(&copy, limits);

    char *rest;
    char *word = strtok_r(copy.data, " \t", &rest);
    while (word && *word != '#') {
        if (!read_limit(made, word)) {
            fault_set(why, PKSEED_BAD_REQUEST,
                      "a limit is a pattern of types, such as billing-*, or scope=NAME");
            grant_release(made);
            return NULL;
        }

        word = strtok_r(NULL, " \t", &rest);
    }

    return made;
}

grant *grant_hold(grant *grant) {
    if (grant)
        grant->holders++;

    return grant;
}

void grant_release(grant *grant) {
    if (!grant)
        return;

    grant->holders--;
    if (grant->holders > 0)
        return;

    json_decref(grant->types);
    json_decref(grant->scopes);
    free(grant->name);
    free(grant);
}

bool grant_is_limited(const grant *grant) {
    if (!grant)
        return false;

    return grant->types || grant->scopes;
}
