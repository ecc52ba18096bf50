#include "daemon/password.h"

#include "common/base/lines.h"

#include <stdlib.h>

bool password_read(const char *file, char **text, fault *why) {
    if (file) {
        *text = lines_read_secret(file, why);
        return *text != NULL;
    }

    *text = NULL;
    const char *from_environment = getenv("PKSEED_DB_PASSWORD");
    if (from_environment)
        *text = duplicate(from_environment);

    return true;
}

void password_use(password *self, const char *text) {
    if (text_equal(text, self->current))
        return;

    char *kept = g_strdup(text); /* NULL gives NULL */
    self->all = g_slist_prepend(self->all, kept);
    self->current = kept;
}

void password_free(password *self) {
    g_slist_free_full(self->all, g_free);
}
