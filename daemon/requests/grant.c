#include "daemon/requests/grant.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

static void add_limit(json_t **list, const char *text) {
    if (!*list)
        *list = json_array();
    json_array_append_new(*list, text_json(text));
}

grant *grant_new(unsigned rights, const char *name, const char *limits, fault *why) {
    grant *made = allocate(sizeof *made);
    *made = (grant){1, rights, .name = duplicate(name)};

    SCOPED_BUFFER copy = {0};
    buffer_add_text(&copy, limits);
    char *rest;
    for (char *word = strtok_r(copy.data, " \t", &rest); word && *word != '#';
         word = strtok_r(NULL, " \t", &rest)) {
        bool scope = strncasecmp(word, "scope=", strlen("scope=")) == 0;
        bool named = scope || strncasecmp(word, "type=", strlen("type=")) == 0;
        const char *text = named ? strchr(word, '=') + 1 : word;
        if (!*text || (!named && strchr(text, '='))) {
            fault_set(why, PKSEED_BAD_REQUEST,
                      "a limit is a pattern of types, such as billing-*, or scope=NAME");
            grant_release(made);
            return NULL;
        }
        add_limit(scope ? &made->scopes : &made->types, text);
    }
    return made;
}

grant *grant_hold(grant *grant) {
    if (grant)
        grant->holders++;
    return grant;
}

void grant_release(grant *grant) {
    if (!grant || --grant->holders > 0)
        return;

    json_decref(grant->types);
    json_decref(grant->scopes);
    free(grant->name);
    free(grant);
}

bool grant_is_limited(const grant *grant) {
    return grant && (grant->types || grant->scopes);
}
