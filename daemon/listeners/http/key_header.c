#include "daemon/listeners/http/key_header.h"

#include <glib.h>
#include <string.h>

/* A string of RFC 8941, whose only escapes are \" and \\. */
static bool unquote(const char *quoted, buffer *out) {
    for (const char *at = quoted + 1; *at; at++) {
        if (*at == '"')
            return at[1] == '\0';

        if (*at == '\\') {
            at++;
            if (*at != '"' && *at != '\\')
                return false;
        }

        buffer_add(out, at, 1);
    }

    return false;
}

bool key_header_apply(const char *header, arguments *args, fault *why) {
    if (!(operations[args->op].traits & TRAIT_KEYED))
        return fail(why, PKSEED_BAD_REQUEST, "%s takes no " KEY_HEADER ": it cannot repeat a reply",
                    operations[args->op].name);

    g_autofree char *trimmed = g_strstrip(g_strdup(header));
    SCOPED_BUFFER key = {0};
    if (*trimmed != '"')
        buffer_add_text(&key, trimmed);
    else if (!unquote(trimmed, &key))
        return fail(why, PKSEED_BAD_REQUEST, KEY_HEADER " is not quoted rightly");

    const char *given = arguments_text(args, "key");
    if (given && !text_equal(given, buffer_text(&key)))
        return fail(why, PKSEED_BAD_REQUEST, "'key' differs from " KEY_HEADER);

    return arguments_set(args, "key", buffer_text(&key), key.length, why);
}
