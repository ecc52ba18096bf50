#include "daemon/requests/grant.h"

#include <fnmatch.h>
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

bool grant_reaches_type(const grant *grant, const char *type, bool ignores_case) {
    for (size_t i = 0; grant && i < json_array_size(grant->types); i++)
        if (fnmatch(json_string_value(json_array_get(grant->types, i)), type,
                    ignores_case ? FNM_CASEFOLD : 0) == 0)
            return true;
    return !grant || !grant->types;
}

static bool reaches_scope(const grant *grant, const char *scope, bool ignores_case) {
    for (size_t i = 0; scope && i < json_array_size(grant->scopes); i++)
        if ((ignores_case ? strcasecmp : strcmp)(
                json_string_value(json_array_get(grant->scopes, i)), scope) == 0)
            return true;
    return !grant->scopes;
}

bool grant_allows(const grant *grant, const arguments *args, bool ignores_case, fault *why) {
    const operation *op = &operations[args->op];
    if (!grant_is_limited(grant) || op->traits & TRAIT_TELLS_NO_TYPE)
        return true;

    const char *type = op->traits & TRAIT_NAMES_A_ROW ? NULL : arguments_text(args, "type");
    const char *other = args->op == OP_CODE_WIDEN ? args->code.to : type;
    if (!type)
        return fail(why, PKSEED_FORBIDDEN,
                    "%s covers every type, and this client is limited to some", op->name);
    if (!grant_reaches_type(grant, type, ignores_case) ||
        !grant_reaches_type(grant, other, ignores_case))
        return fail(why, PKSEED_FORBIDDEN, "this client is limited to other types");
    return reaches_scope(grant, arguments_text(args, "scope"), ignores_case) ||
           fail(why, PKSEED_FORBIDDEN, "this client is limited to its own scope, and must name it");
}
