#include "console/transfer/likeness.h"

#include "common/model/name.h"
#include "common/protocol/protocol.h"

#include <string.h>

static char *without_accents(const char *text) {
    g_autofree char *folded = name_fold(text);
    g_autofree char *parted = g_utf8_normalize(folded, -1, G_NORMALIZE_NFD);
    GString *kept = g_string_new(NULL);

    for (const char *at = parted; at && *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        if (g_unichar_type(character) != G_UNICODE_NON_SPACING_MARK)
            g_string_append_unichar(kept, character);
    }
    return g_string_free(kept, false);
}

/* Folding takes 'ß' for "ss", and a collation that minds accents does not. */
static char *fold_but_sharp_s(const char *text) {
    g_autofree char *lower = g_utf8_strdown(text, -1);
    g_autoptr(GString) kept = g_string_new(lower);
    g_string_replace(kept, "ß", "\x01", 0);
    return name_fold(kept->str);
}

char *likeness_key(likeness level, const char *text) {
    switch (level) {
    case ALIKE_IN_ASCII_CASE:
        return g_ascii_strdown(text, -1);
    case ALIKE_IN_CASE:
        return g_utf8_strdown(text, -1);
    case ALIKE_WHEN_FOLDED:
        return fold_but_sharp_s(text);
    case ALIKE_WITHOUT_ACCENTS:
        return without_accents(text);
    default:
        return g_strdup(text);
    }
}

bool likeness_ignores_accents(const char *collation) {
    return strstr(collation, "_ci") && !strstr(collation, "_as_");
}

likeness likeness_of_collation(const char *collation) {
    if (!*collation)
        return ALIKE_WHEN_FOLDED;
    if (text_equal(collation, EMBEDDED_COLLATION))
        return ALIKE_IN_ASCII_CASE;
    if (!strstr(collation, "_ci"))
        return ALIKE_EXACTLY;

    bool follows_unicode =
        strstr(collation, "_uca") || strstr(collation, "_0900") || strstr(collation, "_unicode");
    return follows_unicode ? ALIKE_WHEN_FOLDED : ALIKE_IN_CASE;
}

static bool keeps_apart(likeness level, const GPtrArray *rows) {
    g_autoptr(GHashTable) keys = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < rows->len; i++) {
        bool is_first = g_hash_table_add(keys, likeness_key(level, rows->pdata[i]));
        if (!is_first)
            return false;
    }
    return true;
}

likeness likeness_of_store(const char *collation, const GPtrArray *rows) {
    likeness level = likeness_of_collation(collation);
    while (level > ALIKE_EXACTLY && !keeps_apart(level, rows))
        level--;
    return level;
}
