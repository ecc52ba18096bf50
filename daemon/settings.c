#include "daemon/settings.h"

#include "common/base/lines.h"
#include "common/base/paths.h"
#include "common/base/version.h"
#include "daemon/settings_table.h"
#include "daemon/store/schema/migrations.h"

#include <glib.h>
#include <ini.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/param.h>
#include <unistd.h>

#define BAD(...) fail(why, PKSEED_BAD_REQUEST, __VA_ARGS__)

enum { CONFIG_LINE = 190 }; /* inih would cut a longer one silently */

typedef struct {
    settings *all;
    fault why;
    const json_t *lines;
    size_t line;
} config_reader;

/* Indentation is dropped, because inih would read it as continuing the line before. */
static char *next_line(char *out, int size, void *context) {
    config_reader *reader = context;
    const char *line = json_string_value(json_array_get(reader->lines, reader->line));
    if (!line || reader->why.status)
        return NULL;

    reader->line++;
    line += strspn(line, " \t");
    if (strlen(line) > CONFIG_LINE && !strchr("#;", *line))
        fault_set(&reader->why, PKSEED_BAD_REQUEST, "it is longer than %d bytes", CONFIG_LINE);
    text_copy(out, (size_t)size, reader->why.status ? "" : line);

    for (char *at = out; (at = strstr(at, NO_BREAK_SPACE));) /* from text pasted off a web page */
        memset(at, ' ', strlen(NO_BREAK_SPACE));
    for (char *at = out; (at = strchr(at, '#')); at++) /* inih knows only ';' after a value */
        if (at > out && (at[-1] == ' ' || at[-1] == '\t'))
            *at = ';';
    return out;
}

static bool apply_key(settings *all, const char *section, const char *name, const char *value,
                      fault *why) {
    const setting *which = setting_find(name);
    if (*section && strcasecmp(section, "pkseedd") != 0)
        return BAD("unknown section [%.40s]; the only one is [pkseedd]", section);
    if (!which)
        return BAD("unknown setting '%.40s'%s", name,
                   strcasestr(name, "password") ? "; use password_file" : "");

    char bare[CONFIG_LINE + 1];
    size_t length = strlen(value);
    bool quoted = length >= 2 && strchr("\"'", value[0]) && value[length - 1] == value[0];
    text_copy(bare, quoted ? length - 1 : sizeof bare, value + quoted);
    return setting_apply(all, which, bare, why);
}

static int on_key(void *context, const char *section, const char *name, const char *value) {
    config_reader *reader = context;
    return apply_key(reader->all, section, name, value, &reader->why);
}

static bool read_config(settings *all, const char *path, fault *why) {
    json_auto_t *lines = lines_read(path, why);
    if (!lines)
        return false;
    config_reader reader = {.all = all, .lines = lines};
    int bad_line = ini_parse_stream(next_line, &reader, on_key, &reader);
    if (reader.why.status && (bad_line == 0 || (size_t)bad_line == reader.line))
        return BAD("%.200s, line %zu: %.300s", path, reader.line, reader.why.message);
    return bad_line == 0 || BAD("%.200s, line %d: write NAME = VALUE", path, bad_line);
}

static void clear_list(text_list *list) {
    while (list->count > 0)
        free(list->items[--list->count]);
}

static bool apply_flag(settings *all, const char *name, const char *value, fault *why) {
    const setting *which = setting_find(name);
    if (which->type == SETTING_LIST && !all->listeners.listen.from_flags) {
        clear_list(&all->listeners.listen);
        all->listeners.listen.from_flags = true;
    }
    return setting_apply(all, which, value, why);
}

/* A list's items have blanks or commas between them. */
static bool apply_variable(settings *all, const setting *which, const char *value, fault *why) {
    if (which->type != SETTING_LIST)
        return setting_apply(all, which, value, why);

    g_auto(GStrv) items = g_strsplit_set(value, ", \t", -1);
    clear_list(&all->listeners.listen);
    for (char **item = items; *item; item++)
        if (**item && !setting_apply(all, which, *item, why))
            return false;
    return true;
}

/* An empty variable is an unset one, which is how templates leave a setting out. */
static bool read_environment(settings *all, fault *why) {
    for (const setting *known = setting_table; known->name; known++) {
        g_autofree char *capitals = g_ascii_strup(known->name, -1);
        g_autofree char *name = g_strconcat("PKSEED_", capitals, NULL);
        g_autofree char *value = g_strdup(getenv(name));
        fault problem;
        if (value && *g_strstrip(value) && !apply_variable(all, known, value, &problem))
            return BAD("%s: %.400s", name, problem.message);
    }
    return true;
}

/* Two passes, so that flags win wherever --config stands among them. */
static bool read_flags(settings *all, int argc, char **argv, bool config_pass, fault *why) {
    for (int i = 1; i < argc; i++) {
        char name[64];
        const char *flag = argv[i], *value = strchr(flag, '=');
        if (!text_starts(flag, "--"))
            return BAD("argument %d is not a flag; see pkseedd --help", i);
        text_copy(name, MIN(strcspn(flag + 2, "=") + 1, sizeof name), flag + 2);
        bool config = text_equal(name, "config");
        if (!config && !setting_find(name))
            return BAD("unknown flag --%s; see pkseedd --help", name);
        if (!value && i + 1 == argc)
            return BAD("--%s needs a value", name);
        value = value ? value + 1 : argv[++i];
        if (config == config_pass &&
            !(config ? read_config(all, value, why) : apply_flag(all, name, value, why)))
            return false;
    }
    return true;
}

static bool resolve_node(settings *all, fault *why) {
    int64_t first = 1, last = NODE_USUAL_MAX;
    const char *text = all->node, *dash = text ? strchr(text, '-') : NULL;
    if (text && (!text_digits(text, strcspn(text, "-"), &first) ||
                 !text_number(dash ? dash + 1 : text, &last) || first > last || last > NODE_MAX))
        return BAD("node must be N or A-B, from 0 to %d (10 bits), not '%.40s'", NODE_MAX, text);

    all->engine.node_given = text != NULL;
    all->engine.node_first = (int)first;
    all->engine.node_last = (int)last;
    return true;
}

static bool resolve_places(settings *all, fault *why) {
    char path[PATH_MAX];
    if (!all->state_dir && !default_state_dir(path))
        return BAD("neither XDG_STATE_HOME nor HOME is set: give --state-dir");

    if (!all->state_dir)
        all->state_dir = duplicate(path);
    if (all->listeners.listen.count == 0 && !default_endpoint(all->state_dir, path))
        return BAD("state_dir is too long");

    if (all->listeners.listen.count == 0)
        all->listeners.listen.items[all->listeners.listen.count++] = duplicate(path);
    if (!all->store) {
        buffer url = {0};
        buffer_printf(&url, "sqlite:%s/pkseed.db", all->state_dir);
        all->store = url.data;
    }

    if (!url_parse(all->store, &all->url, why))
        return false;

    text_copy(all->store_label, sizeof all->store_label, all->store);
    if (all->url.mysql)
        *strchrnul(all->store_label, '?') = '\0';
    return true;
}

static bool resolve(settings *all, fault *why) {
    while (all->level < LEVEL_COUNT && strcasecmp(all->log_level, level_names[all->level]) != 0)
        all->level++;
    if (all->level == LEVEL_COUNT)
        return BAD("log_level must be error, warning or info, not '%.40s'", all->log_level);
    if (all->engine.max_step < all->engine.step)
        return BAD("max_step is below step");
    if (!all->listeners.curve_key_file != !all->listeners.curve_clients_file)
        return BAD("curve_key_file and curve_clients_file go together");
    if (!all->listeners.http_cert_file != !all->listeners.http_key_file)
        return BAD("http_cert_file and http_key_file go together");
    if (all->option_file && access(all->option_file, R_OK) != 0)
        return BAD("cannot read option_file %.300s", all->option_file);

    gethostname(all->host, sizeof all->host - 1);
    all->engine.host = all->host;
    all->engine.store_label = all->store_label;
    return resolve_node(all, why) && resolve_places(all, why);
}

static void print_schema(void) {
    SCOPED_BUFFER schema = {0};
    migrations_add_schema(&schema);
    fputs(schema.data, stdout);
}

static bool printed_something(const char *flag) {
    if (text_equal(flag, "--help") || text_equal(flag, "-h"))
        settings_print_help();
    else if (text_equal(flag, "--version"))
        puts("pkseedd " PKSEED_VERSION);
    else if (text_equal(flag, "--print-config"))
        settings_print_config();
    else if (text_equal(flag, "--print-schema"))
        print_schema();
    else
        return false;
    return true;
}

settings_outcome settings_load(settings *all, int argc, char **argv, fault *why) {
    *all = (settings){.argc = argc, .argv = argv};
    for (int i = 1; i < argc; i++)
        if (printed_something(argv[i]))
            return SETTINGS_DONE;

    for (const setting *known = setting_table; known->name; known++)
        if (known->initial)
            setting_apply(all, known, known->initial, why);

    return read_flags(all, argc, argv, true, why) && read_environment(all, why) &&
                   read_flags(all, argc, argv, false, why) && resolve(all, why)
               ? SETTINGS_RUN
               : SETTINGS_BAD;
}

void settings_free(settings *all) {
    for (const setting *known = setting_table; known->name; known++)
        if (known->type == SETTING_TEXT)
            free(*(char **)((char *)all + known->offset));
    clear_list(&all->listeners.listen);
}
