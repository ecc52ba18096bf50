/* Settings, from the config file, then the environment, and then flags. */
#pragma once

#include "daemon/listeners/loop.h"

#include <limits.h>

typedef struct {
    char *state_dir, *store, *node, *log_level;
    char *password_file, *option_file;
    int64_t drain_seconds;
    listener_settings listeners;
    engine_options engine;

    /* Worked out from the above. */
    store_url url;
    char store_label[URL_LENGTH + 32], host[HOST_NAME_MAX + 1];
    event_level level;
    int argc; /* to read them again */
    char **argv;
} settings;

typedef enum { SETTINGS_RUN, SETTINGS_DONE, SETTINGS_BAD } settings_outcome;

/* SETTINGS_DONE after --help, --version and the like have printed. */
settings_outcome settings_load(settings *all, int argc, char **argv, fault *why);
void settings_free(settings *all);
