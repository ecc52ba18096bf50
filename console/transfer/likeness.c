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

char *likeness_key(likeness level, const char *text) {
    switch (level) {
    case ALIKE_IN_ASCII_CASE:
        return g_ascii_strdown(text, -1);
    case ALIKE_IN_CASE:
        return g_utf8_strdown(text, -1);
    case ALIKE_WHEN_FOLDED:
        return name_fold(text);
    case ALIKE_WITHOUT_ACCENTS:
        return without_accents(text);
    default:
        return g_strdup(text);
    }
}

static likeness loosest_of(const char *collation) {
    if (!*collation)
        return ALIKE_WHEN_FOLDED;
    if (text_equal(collation, EMBEDDED_COLLATION))
        return ALIKE_IN_ASCII_CASE;
    if (!strstr(collation, "_ci"))
        return ALIKE_EXACTLY;
    if (strstr(collation, "_as_"))
        return ALIKE_WHEN_FOLDED;

    return ALIKE_WITHOUT_ACCENTS;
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
    likeness level = loosest_of(collation);
    while (level > ALIKE_EXACTLY && !keeps_apart(level, rows))
        level--;
    return level;
}
