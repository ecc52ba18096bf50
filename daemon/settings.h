/* Settings, from the config file and then from flags. */
#pragma once

#include "daemon/generators/engine.h"

#include <limits.h>

enum { LISTENERS_MAX = 16 };

typedef struct {
    char *items[LISTENERS_MAX];
    int count;
    bool from_flags;
} text_list;

typedef struct {
    char *state_dir, *store, *http, *node, *log_level;
    char *password_file, *option_file;
    char *http_token_file, *curve_key_file, *curve_clients_file;
    text_list listen;
    bool http_open;
    int64_t http_connections, http_idle_seconds;
    engine_options engine;

    /* Worked out from the above. */
    store_url url;
    char store_label[URL_LENGTH + 32], host[HOST_NAME_MAX + 1];
    event_level level;
} settings;

typedef enum { SETTINGS_RUN, SETTINGS_DONE, SETTINGS_BAD } settings_outcome;

/* SETTINGS_DONE after --help, --version and the like have printed. */
settings_outcome settings_load(settings *all, int argc, char **argv, fault *why);
void settings_free(settings *all);
