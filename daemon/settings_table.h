/* The one table of settings. Each is a key in the config file and, with dashes, a flag. */
#pragma once

#include "daemon/settings.h"

typedef enum { SETTING_TEXT, SETTING_LIST, SETTING_NUMBER, SETTING_SWITCH } setting_type;

typedef struct {
    const char *name, *argument;
    setting_type type;
    size_t offset; /* in `settings` */
    const char *initial;
    int64_t min, max;
    const char *help;
} setting;

extern const setting setting_table[]; /* ends with a NULL name */

/* Names match in any letter case, and with dashes for underscores. */
const setting *setting_find(const char *name);
void *setting_member(settings *all, const setting *which); /* of the setting's type */
bool setting_apply(settings *all, const setting *which, const char *value, fault *why);
void settings_print_help(void);
void settings_print_config(void);
