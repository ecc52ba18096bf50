#include "daemon/settings_table.h"

#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

// clang-format off
#define TEXT(name, argument, initial) #name, argument, SETTING_TEXT, offsetof(settings, name), initial, 0, 0
#define LISTENER_TEXT(name, argument, initial) #name, argument, SETTING_TEXT, offsetof(settings, listeners.name), initial, 0, 0
#define NUMBER(name, member, initial, min, max) name, "N", SETTING_NUMBER, offsetof(settings, member), initial, min, max
#define TUNING(name, initial, min, max) NUMBER(#name, engine.name, initial, min, max)
#define SWITCH(name, member, initial) name, "yes|no", SETTING_SWITCH, offsetof(settings, member), initial, 0, 0

const setting setting_table[] = {
    {TEXT(state_dir, "DIR", NULL), "The embedded store and the daemon's own files ($XDG_STATE_HOME/pkseed)"},
    {TEXT(store, "URL", NULL), "sqlite:PATH, mysql://USER@HOST[:PORT][,HOST...]/DB, or likewise postgresql://... (pkseed.db in the state dir)"},
    {"listen", "ENDPOINT", SETTING_LIST, offsetof(settings, listeners.listen), NULL, 0, 0,
        "ipc://PATH or tcp://HOST:PORT; repeatable (pkseed.sock in $XDG_RUNTIME_DIR or the state dir)"},
    {LISTENER_TEXT(http, "HOST:PORT", NULL), "The HTTP listener (off)"},
    {"http_hosts", "NAME", SETTING_LIST, offsetof(settings, listeners.http_hosts), NULL, 0, 0,
        "Names besides localhost that HTTP on loopback answers to without a token; repeatable"},
    {LISTENER_TEXT(redis, "HOST:PORT|PATH", NULL), "The Redis port, or a socket file for it (off)"},
    {TEXT(node, "N|A-B", NULL), "The snowflake node, up to 1023, or a range to lease the lowest free one from (1-127)"},
    {TEXT(password_file, "FILE", NULL), "Holds the database password; else PKSEED_DB_PASSWORD does"},
    {TEXT(option_file, "FILE", NULL), "A MySQL option file, whose [client] group may hold the password"},
    {LISTENER_TEXT(curve_key_file, "FILE", NULL), "The daemon's secret key; turns CURVE on for every tcp:// listener"},
    {LISTENER_TEXT(curve_clients_file, "FILE", NULL), "Lines of PUBLIC-KEY RIGHTS NAME [LIMIT...]: the clients that may connect"},
    {LISTENER_TEXT(http_token_file, "FILE", NULL), "Holds the bearer token that HTTP clients must send"},
    {LISTENER_TEXT(http_cert_file, "FILE", NULL), "A PEM certificate with its chain; turns HTTP into HTTPS"},
    {LISTENER_TEXT(http_key_file, "FILE", NULL), "That certificate's PEM key"},
    {LISTENER_TEXT(tokens_file, "FILE", NULL), "Lines of TOKEN RIGHTS NAME [LIMIT...]: a token for each application"},
    {SWITCH("http_open", listeners.http_open, "no"), "Serve HTTP and the Redis port off loopback without a token"},
    {NUMBER("http_connections", listeners.http_connections, "1000", 1, 100000), "HTTP connections at once"},
    {NUMBER("http_idle_seconds", listeners.http_idle_seconds, "30", 1, 3600), "How long an HTTP connection may idle, or take to send a request"},
    {NUMBER("zeromq_connections", listeners.zeromq_connections, "10000", 1, 1000000), "ZeroMQ connections at once"},
    {NUMBER("redis_connections", listeners.redis_connections, "10000", 1, 1000000), "Redis connections at once"},
    {LISTENER_TEXT(redis_group, "GROUP", NULL), "A group that may use the Redis port's socket file"},
    {NUMBER("drain_seconds", drain_seconds, "0", 0, 3600), "How long to go on serving after SIGTERM, while /readyz gives 503"},
    {TUNING(deadline_ms, "3000", 10, 600000), "How long a request may wait for the store"},
    {TUNING(step, "200", 1, INT32_MAX), "The first and smallest segment of a cached serial"},
    {TUNING(max_step, "1000000000", 1, INT32_MAX), "The largest segment"},
    {TUNING(outage_seconds, "60", 0, 3600), "How long caches should last without the store"},
    {TUNING(clock_tolerance_ms, "10000", 0, 60000), "The largest step back of the clock that is ridden out"},
    {TUNING(lease_seconds, "90", 2, 86400), "How long a silent daemon keeps its node"},
    {TUNING(key_days, "7", 1, 36500), "How long keys of strict serials and grade codes are kept"},
    {SWITCH("auto_create", engine.auto_create, "yes"), "Let first use create a type that is not defined"},
    {SWITCH("synchronous_failover", engine.synchronous_failover, "no"), "The database fails over only to a server that has every commit"},
    {SWITCH("sole_writer", engine.sole_writer, "no"), "No other service writes to an adopted pk_seed any more"},
    {SWITCH("upgrade_now", engine.upgrade_now, "no"), "Migrate the store even while older daemons run, which stops them"},
    {TUNING(max_counters, "10000000", 0, INT64_MAX), "Counters that requests may create in the store"},
    {TUNING(max_cached, "500000", 1, INT32_MAX), "Counters in memory"},
    {TUNING(max_waiting, "20000", 1, 10000000), "Requests waiting for the store; one client may have a quarter"},
    {TEXT(log_level, "LEVEL", "info"), "error, warning or info"},
    {0},
};
// clang-format on

static void respell(char *out, size_t size, const char *name, char from, char to) {
    text_fold(out, size, name);

    for (char *at = out; *at; at++)
        if (*at == from)
            *at = to;
}

const setting *setting_find(const char *name) {
    char plain[64];
    respell(plain, sizeof plain, name, '-', '_');
    for (const setting *known = setting_table; known->name; known++)
        if (text_equal(known->name, plain))
            return known;

    return NULL;
}

static bool set_switch(const setting *which, const char *value, bool *on, fault *why) {
    static const struct {
        const char *word;
        bool means;
    } words[] = {
        {"no", false},    {"yes", true},  {"off", false}, {"on", true},
        {"false", false}, {"true", true}, {"0", false},   {"1", true},
    };

    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (strcasecmp(value, words[i].word) == 0) {
            *on = words[i].means;
            return true;
        }
    }

    return fail(why, PKSEED_BAD_REQUEST, "%s must be yes or no, not '%.40s'", which->name, value);
}

static bool set_number(const setting *which, const char *value, int64_t *number, fault *why) {
    bool is_whole = text_number(value, number);
    if (!is_whole || *number < which->min || *number > which->max)
        return fail(why, PKSEED_BAD_REQUEST,
                    "%s must be a whole number from %jd to %jd, not '%.40s'", which->name,
                    which->min, which->max, value);

    return true;
}

static bool add_to_list(const setting *which, const char *value, text_list *list, fault *why) {
    if (list->count == ENDPOINTS_MAX)
        return fail(why, PKSEED_BAD_REQUEST, "%s is given over %d times", which->name,
                    ENDPOINTS_MAX);

    list->items[list->count] = duplicate(value);
    list->count++;
    return true;
}

static void set_text(const char *value, char **text) {
    free(*text);
    *text = duplicate(value);
}

void *setting_member(settings *all, const setting *which) {
    return (char *)all + which->offset;
}

bool setting_apply(settings *all, const setting *which, const char *value, fault *why) {
    if (!*value)
        return fail(why, PKSEED_BAD_REQUEST, "%s has no value", which->name);

    void *member = setting_member(all, which);
    switch (which->type) {
    case SETTING_TEXT:
        set_text(value, member);
        return true;
    case SETTING_LIST:
        return add_to_list(which, value, member, why);
    case SETTING_NUMBER:
        return set_number(which, value, member, why);
    default:
        return set_switch(which, value, member, why);
    }
}

void settings_print_help(void) {
    puts("Usage: pkseedd [--config FILE] [--SETTING VALUE]...\n"
         "Issue snowflake IDs, serial numbers and grade codes. Runs in the foreground.\n"
         "Each setting is also a variable, such as PKSEED_STATE_DIR. Flags beat those, which beat "
         "the file.\n\n"
         "  --config FILE\n      An INI file of the settings below, as state_dir = DIR");

    for (const setting *known = setting_table; known->name; known++) {
        char flag[64];
        respell(flag, sizeof flag, known->name, '_', '-');
        printf("  --%s %s\n      %s", flag, known->argument, known->help);
        if (known->initial)
            printf(" (%s)", known->initial);
        putchar('\n');
    }

    puts("  --reload\n      Have the daemon that runs with these settings read its secrets again\n"
         "  --print-config\n      Print a config file with every setting commented out\n"
         "  --print-schema[=postgresql]\n      Print the SQL that creates the tables on MySQL, or "
         "on PostgreSQL\n"
         "  --help, --version");
}

void settings_print_config(void) {
    puts("# Settings for pkseedd(8). Variables such as PKSEED_HTTP beat these, and flags beat "
         "both.\n[pkseedd]");
    for (const setting *known = setting_table; known->name; known++)
        printf("\n# %s.\n#%s = %s\n", known->help, known->name,
               known->initial ? known->initial : known->argument);
}
