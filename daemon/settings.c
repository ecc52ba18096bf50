#include "daemon/settings.h"

#include "common/base/paths.h"
#include "common/base/version.h"
#include "daemon/runtime/files.h"
#include "daemon/settings_file.h"
#include "daemon/settings_table.h"
#include "daemon/store/drivers/schemes/schemes.h"
#include "daemon/store/schema/migrations.h"

#include <glib.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/param.h>
#include <unistd.h>

#define BAD(...) fail(why, PKSEED_BAD_REQUEST, __VA_ARGS__)

static void clear_list(text_list *list) {
    for (int i = 0; i < list->count; i++)
        free(list->items[i]);

    list->count = 0;
}

static bool apply_flag(settings *all, const char *name, const char *value, fault *why) {
    const setting *which = setting_find(name);

    /* The first such flag replaces the list, and later ones add to it. */
    if (which->type == SETTING_LIST) {
        text_list *list = setting_member(all, which);
        if (!list->from_flags)
            clear_list(list);
        list->from_flags = true;
    }

    return setting_apply(all, which, value, why);
}

/* A list's items have blanks or commas between them. */
static bool apply_variable(settings *all, const setting *which, const char *value, fault *why) {
    if (which->type != SETTING_LIST)
        return setting_apply(all, which, value, why);

    clear_list(setting_member(all, which));

    g_auto(GStrv) items = g_strsplit_set(value, ", \t", -1);
    for (char **item = items; *item; item++) {
        if (**item == '\0')
            continue;

        if (!setting_apply(all, which, *item, why))
            return false;
    }

    return true;
}

/* An empty variable is an unset one, which is how templates leave a setting out. */
static bool read_environment(settings *all, fault *why) {
    for (const setting *known = setting_table; known->name; known++) {
        g_autofree char *capitals = g_ascii_strup(known->name, -1);
        g_autofree char *name = g_strconcat("PKSEED_", capitals, NULL);
        g_autofree char *value = g_strdup(getenv(name));
        if (!value)
            continue;

        g_strstrip(value);
        if (*value == '\0')
            continue;

        fault problem;
        if (!apply_variable(all, known, value, &problem))
            return BAD("%s: %.400s", name, problem.message);
    }

    return true;
}

typedef struct {
    char name[64];
    const char *value;
} flag;

/* Reads --NAME=VALUE or --NAME VALUE at argument `*at`, and moves that past it. */
static bool read_flag(const settings *all, int *at, flag *found, fault *why) {
    const char *argument = all->argv[*at];
    if (!text_starts(argument, "--"))
        return BAD("argument %d is not a flag; see pkseedd --help", *at);
    (*at)++;

    const char *name = argument + strlen("--");
    size_t length = strcspn(name, "=");
    text_copy(found->name, MIN(length + 1, sizeof found->name), name);
    if (!text_equal(found->name, "config") && !setting_find(found->name))
        return BAD("unknown flag --%s; see pkseedd --help", found->name);

    if (name[length] == '=') {
        found->value = name + length + 1;
        return true;
    }

    if (*at == all->argc)
        return BAD("--%s needs a value", found->name);

    found->value = all->argv[*at];
    (*at)++;
    return true;
}

static bool read_config_files(settings *all, fault *why) {
    int at = 1;
    while (at < all->argc) {
        flag found;
        if (!read_flag(all, &at, &found, why))
            return false;
        if (!text_equal(found.name, "config"))
            continue;

        if (!settings_read_file(all, found.value, why))
            return false;
    }

    return true;
}

/* In a pass of their own, so that they win wherever --config stands among them. */
static bool read_other_flags(settings *all, fault *why) {
    int at = 1;
    while (at < all->argc) {
        flag found;
        if (!read_flag(all, &at, &found, why))
            return false;
        if (text_equal(found.name, "config"))
            continue;

        if (!apply_flag(all, found.name, found.value, why))
            return false;
    }

    return true;
}

/* N, or A-B. */
static bool parse_nodes(const char *text, int64_t *first, int64_t *last) {
    size_t length = strcspn(text, "-");
    if (!text_digits(text, length, first))
        return false;

    *last = *first;
    if (text[length] == '-') {
        if (!text_number(text + length + 1, last))
            return false;
    }

    return *first <= *last && *last <= NODE_MAX;
}

static bool resolve_node(settings *all, fault *why) {
    int64_t first = 1;
    int64_t last = NODE_USUAL_MAX;

    if (all->node) {
        if (!parse_nodes(all->node, &first, &last))
            return BAD("node must be N or A-B, from 0 to %d (10 bits), not '%.40s'", NODE_MAX,
                       all->node);
    }

    all->engine.node_given = all->node != NULL;
    all->engine.node_first = (int)first;
    all->engine.node_last = (int)last;

    return true;
}

static bool resolve_state_dir(settings *all, fault *why) {
    if (all->state_dir)
        return true;

    char path[PATH_MAX];
    if (!default_state_dir(path))
        return BAD("neither XDG_STATE_HOME nor HOME is set: give --state-dir");

    all->state_dir = duplicate(path);
    return true;
}

static bool resolve_endpoints(settings *all, fault *why) {
    text_list *endpoints = &all->listeners.listen;
    if (endpoints->count > 0)
        return true;

    char endpoint[PATH_MAX];
    if (!default_endpoint(all->state_dir, endpoint))
        return BAD("state_dir is too long");

    endpoints->items[0] = duplicate(endpoint);
    endpoints->count = 1;

    return true;
}

static bool resolve_store(settings *all, fault *why) {
    if (!all->store) {
        buffer url = {0};
        buffer_printf(&url, "sqlite:%s/pkseed.db", all->state_dir);
        all->store = url.data;
    }

    if (!url_parse(all->store, &all->url, why))
        return false;

    text_copy(all->store_label, sizeof all->store_label, all->store);
    if (all->url.driver->remote) /* without its options */
        all->store_label[strcspn(all->store_label, "?")] = '\0';
    all->engine.store_label = all->store_label;

    return true;
}

static bool resolve_level(settings *all, fault *why) {
    for (event_level level = 0; level < LEVEL_COUNT; level++) {
        if (strcasecmp(all->log_level, level_names[level]) == 0) {
            all->level = level;
            return true;
        }
    }

    return BAD("log_level must be error, warning or info, not '%.40s'", all->log_level);
}

static bool only_one_given(const char *one, const char *other) {
    return (one == NULL) != (other == NULL);
}

static bool check_settings(const settings *all, fault *why) {
    const listener_settings *listeners = &all->listeners;

    if (all->engine.max_step < all->engine.step)
        return BAD("max_step is below step");
    if (only_one_given(listeners->curve_key_file, listeners->curve_clients_file))
        return BAD("curve_key_file and curve_clients_file go together");
    if (only_one_given(listeners->http_cert_file, listeners->http_key_file))
        return BAD("http_cert_file and http_key_file go together");
    if (all->option_file && access(all->option_file, R_OK) != 0)
        return BAD("cannot read option_file %.300s", all->option_file);

    return true;
}

/* Each of these files says who is let in, or whom the daemon trusts. */
static bool check_files(settings *all, fault *why) {
    for (const setting *known = setting_table; known->name; known++) {
        if (!text_equal(known->argument, "FILE"))
            continue;

        char **path = setting_member(all, known);
        if (!files_check_protected(*path, why))
            return false;
    }

    const store_url *url = &all->url;
    const char *in_url[] = {url->tls_ca, url->tls_cert, url->tls_key, url->server_key};
    for (size_t i = 0; i < COUNT_OF(in_url); i++)
        if (!files_check_protected(in_url[i], why))
            return false;

    return true;
}

static bool resolve(settings *all, fault *why) {
    gethostname(all->host, sizeof all->host - 1);
    all->engine.host = all->host;

    if (!resolve_level(all, why))
        return false;
    if (!check_settings(all, why))
        return false;
    if (!resolve_node(all, why))
        return false;
    if (!resolve_state_dir(all, why))
        return false;
    if (!resolve_endpoints(all, why))
        return false;
    if (!resolve_store(all, why))
        return false;

    return check_files(all, why);
}

/* False if there is no such database. */
static bool print_schema(const char *database) {
    const db_driver *driver = url_driver_named(database);
    if (!driver)
        return false;

    SCOPED_BUFFER schema = {0};
    migrations_add_schema(&schema, driver);
    fputs(schema.data, stdout);
    return true;
}

/* False if the argument asks for none of these. */
static bool print_if_asked(const char *argument) {
    if (text_equal(argument, "--help") || text_equal(argument, "-h"))
        settings_print_help();
    else if (text_equal(argument, "--version"))
        puts("pkseedd " PKSEED_VERSION);
    else if (text_equal(argument, "--print-config"))
        settings_print_config();
    else if (text_equal(argument, "--print-schema"))
        return print_schema("mysql");
    else if (text_starts(argument, "--print-schema="))
        return print_schema(strchr(argument, '=') + 1);
    else
        return false;

    return true;
}

settings_outcome settings_load(settings *all, int argc, char **argv, fault *why) {
    *all = (settings){.argc = argc, .argv = argv};

    for (int i = 1; i < argc; i++)
        if (print_if_asked(argv[i]))
            return SETTINGS_DONE;

    for (const setting *known = setting_table; known->name; known++)
        if (known->initial)
            setting_apply(all, known, known->initial, why);

    if (!read_config_files(all, why))
        return SETTINGS_BAD;
    if (!read_environment(all, why))
        return SETTINGS_BAD;
    if (!read_other_flags(all, why))
        return SETTINGS_BAD;
    if (!resolve(all, why))
        return SETTINGS_BAD;

    return SETTINGS_RUN;
}

void settings_free(settings *all) {
    for (const setting *known = setting_table; known->name; known++) {
        void *member = setting_member(all, known);
        if (known->type == SETTING_TEXT)
            free(*(char **)member);
        else if (known->type == SETTING_LIST)
            clear_list(member);
    }
}
