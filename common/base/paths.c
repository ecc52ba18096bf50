#include "common/base/paths.h"

#include <stdio.h>
#include <stdlib.h>

/* The XDG specification has relative and empty values ignored. */
static const char *folder_from(const char *variable) {
    const char *folder = getenv(variable);
    if (!folder || folder[0] != '/')
        return NULL;

    return folder;
}

bool default_state_dir(char path[PATH_MAX]) {
    const char *state = folder_from("XDG_STATE_HOME");
    const char *home = folder_from("HOME");

    int length;
    if (state)
        length = snprintf(path, PATH_MAX, "%s/pkseed", state);
    else if (home)
        length = snprintf(path, PATH_MAX, "%s/.local/state/pkseed", home);
    else
        return false;

    return length < PATH_MAX;
}

bool default_endpoint(const char *state_dir, char endpoint[PATH_MAX]) {
    const char *folder = folder_from("XDG_RUNTIME_DIR");
    if (!folder)
        folder = state_dir;

    char fallback[PATH_MAX];
    if (!folder) {
        if (!default_state_dir(fallback))
            return false;
        folder = fallback;
    }

    int length = snprintf(endpoint, PATH_MAX, "ipc://%s/pkseed.sock", folder);
    return length < PATH_MAX;
}
