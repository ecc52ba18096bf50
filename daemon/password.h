/* The database password, which a reload may replace while workers are connecting with it. */
#pragma once

#include "common/base/fault.h"
#include "common/base/text.h"

#include <glib.h>

typedef struct {
    _Atomic(const char *) current; /* NULL if there is none */
    GSList *all;                   /* every one so far, since a worker may still be reading it */
} password;

/* From the file if there is one, and else from the environment. `*text` is the caller's. */
bool password_read(const char *file, char **text, fault *why);
void password_use(password *self, const char *text);
void password_free(password *self);
