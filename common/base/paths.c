#include "common/base/paths.h"

#include <stdio.h>
#include <stdlib.h>

/* The XDG specification has relative and empty values ignored. */
static const char *folder_from(const char *variable) {
    const char *folder = getenv(variable);
    return folder && folder[0] == '/' ? folder : NULL;
}

bool default_state_dir(char path[PATH_MAX]) {
    const char *state = folder_from("XDG_STATE_HOME"), *home = folder_from("HOME");
    if (state)
        return snprintf(path, PATH_MAX, "%s/pkseed", state) < PATH_MAX;
    return home && snprintf(path, PATH_MAX, "%s/.local/state/pkseed", home) < PATH_MAX;
}

bool default_endpoint(const char *state_dir, char endpoint[PATH_MAX]) {
    char fallback[PATH_MAX];
    const char *folder = folder_from("XDG_RUNTIME_DIR");
    if (!folder)
        folder = state_dir;
    if (!folder && default_state_dir(fallback))
        folder = fallback;
    return folder && snprintf(endpoint, PATH_MAX, "ipc://%s/pkseed.sock", folder) < PATH_MAX;
}
