#include "daemon/counters/grant_reach.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

bool grant_is_pattern(const char *limit) {
    return strpbrk(limit, "*?[\\");
}

static bool fold_alike(const char *a, const char *b) {
    char digest_a[NAME_DIGEST_SIZE];
    char digest_b[NAME_DIGEST_SIZE];
    name_digest(a, digest_a);
    name_digest(b, digest_b);
    return text_equal(digest_a, digest_b);
}

/* A limit that is a new name had nothing like it in the store. If the other folds alike, it is
 * either new too or has been recorded since, and they are one. */
static bool is_name_of(const name_cache *names, name_kind kind, const char *limit, name other) {
    char key[NAME_SIZE];
    if (name_equal(name_cache_guess(names, kind, limit, key), other))
        return true;

    const cached_name *known = name_cache_find(names, kind, limit);
    bool folds = kind == NAME_SCOPE || names->ignores_case;
    if (!known || known->state != NAME_NEW || !folds)
        return false;

    return fold_alike(limit, other.text);
}

static bool matches_pattern(const name_cache *names, const char *pattern, name type) {
    if (!names->ignores_case)
        return fnmatch(pattern, type.text, 0) == 0;
    if (g_str_is_ascii(pattern) && g_str_is_ascii(type.text))
        return fnmatch(pattern, type.text, FNM_CASEFOLD) == 0;

    char *folded_pattern = name_fold(pattern);
    char *folded_type = name_fold(type.text);
    bool matches = fnmatch(folded_pattern, folded_type, 0) == 0;
    free(folded_pattern);
    free(folded_type);
    return matches;
}

bool grant_reaches_type(const grant *grant, const name_cache *names, name type) {
    if (!grant || !grant->types)
        return true;

    for (size_t i = 0; i < json_array_size(grant->types); i++) {
        const char *limit = json_string_value(json_array_get(grant->types, i));
        bool is_pattern = grant_is_pattern(limit);
        if (is_pattern && matches_pattern(names, limit, type))
            return true;
        if (!is_pattern && is_name_of(names, NAME_TYPE, limit, type))
            return true;
    }

    return false;
}

bool grant_reaches_scope(const grant *grant, const name_cache *names, name scope, bool exact) {
    if (!grant || !grant->scopes)
        return true;

    for (size_t i = 0; scope.text && i < json_array_size(grant->scopes); i++) {
        const char *limit = json_string_value(json_array_get(grant->scopes, i));
        char marked[NAME_SIZE];
        if (exact) {
            name_mark_exact(limit, marked);
            limit = marked;
        }

        if (is_name_of(names, NAME_SCOPE, limit, scope))
            return true;
    }

    return false;
}
