#include "daemon/password.h"

#include "common/base/lines.h"

#include <stdlib.h>

bool password_read(const char *file, char **text, fault *why) {
    const char *from_environment = getenv("PKSEED_DB_PASSWORD");
    *text = file               ? lines_read_secret(file, why)
            : from_environment ? duplicate(from_environment)
                               : NULL;
    return *text || !file;
}

void password_use(password *self, const char *text) {
    if (text_equal(text, self->current))
        return;

    json_t *kept = text ? json_string_nocheck(text) : NULL;
    self->all = self->all ? self->all : json_array();
    json_array_append_new(self->all, kept);
    self->current = json_string_value(kept);
}

void password_free(password *self) {
    json_decref(self->all);
}
