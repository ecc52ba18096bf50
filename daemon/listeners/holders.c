#include "daemon/listeners/holders.h"

#include <string.h>

#define BLANKS " \t"

static bool is_quote(char mark) {
    return mark == '"' || mark == '\'';
}

/* Takes the name off the front of `*words`. NULL if it is missing or badly quoted. */
static const char *take_name(char **words) {
    char *name = *words + strspn(*words, BLANKS);
    if (*name == '#')
        return NULL;
    if (!is_quote(*name))
        return strtok_r(name, BLANKS, words);

    char *end = strchr(name + 1, *name);
    if (!end || end == name + 1)
        return NULL;
    if (end[1] && !strchr(BLANKS, end[1]))
        return NULL;

    *end = '\0';
    *words = end + 1;

    return name + 1;
}

grant *holder_read(char *words, const char *kind, fault *why) {
    char *rest;
    const char *rights_text = strtok_r(words, BLANKS, &rest);
    const char *name = take_name(&rest);
    if (!rights_text || !name) {
        fault_set(why, PKSEED_BAD_REQUEST,
                  "after the %s write RIGHTS NAME [LIMIT...], and quote a name that has blanks",
                  kind);
        return NULL;
    }

    unsigned rights;
    if (!rights_parse(rights_text, &rights, why))
        return NULL;

    SCOPED_BUFFER who = {0};
    buffer_printf(&who, "%s %.64s", kind, name);

    return grant_new(rights, who.data, rest, why);
}
