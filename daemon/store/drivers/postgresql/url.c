/* libpq reads the URL. We only keep passwords out of it, and take its hosts one at a time. */
#include "daemon/store/drivers/postgresql/parts.h"

#include <glib.h>
#include <string.h>

static const char *value_of(const PQconninfoOption *options, const char *keyword) {
    for (const PQconninfoOption *each = options; each->keyword; each++) {
        if (text_equal(each->keyword, keyword))
            return each->val;
    }

    return NULL;
}

static int count_items(const char *list) {
    int count = 1;
    for (; list && *list; list++)
        count += *list == ',';

    return count;
}

static bool refuse_password(fault *why) {
    return URL_REFUSE("it must not hold a password, which ps would show. Use password_file, "
                      "PKSEED_DB_PASSWORD, or libpq's own passfile. Write any other '@' as %%40");
}

/* They are parts of the URL, so they fit in the room after it. */
static void note_files(const PQconninfoOption *options, store_url *url) {
    const struct {
        const char *keyword;
        const char **path;
    } files[] = {
        {"sslrootcert", &url->tls_ca}, {"sslcert", &url->tls_cert}, {"sslkey", &url->tls_key}};
    char *room = url->storage + URL_LENGTH + 1;

    for (size_t i = 0; i < COUNT_OF(files); i++) {
        const char *path = value_of(options, files[i].keyword);
        if (!path)
            continue;

        *files[i].path = room;
        room = stpcpy(room, path) + 1;
    }
}

static bool take_options(const PQconninfoOption *options, store_url *url, fault *why) {
    if (value_of(options, "password") || value_of(options, "sslpassword"))
        return refuse_password(why);

    url->host_count =
        MAX(count_items(value_of(options, "host")), count_items(value_of(options, "hostaddr")));
    if (url->host_count > URL_HOSTS)
        return URL_REFUSE("more than %d hosts", URL_HOSTS);

    note_files(options, url);
    return true;
}

// NOLINTNEXTLINE(readability-non-const-parameter): other drivers cut theirs up
bool pg_read_url(char *rest, store_url *url, fault *why) {
    url->whole = url->storage;
    if (url_has_password(rest))
        return refuse_password(why);

    /* libpq's own message would quote the URL. */
    PQconninfoOption *options = PQconninfoParse(url->whole, NULL);
    if (!options)
        return URL_REFUSE("libpq cannot read it. Check each parameter's name and each %%, and "
                          "write postgresql://USER@HOST[:PORT]/DB?NAME=VALUE");

    bool taken = take_options(options, url, why);
    PQconninfoFree(options);
    return taken;
}

typedef struct {
    GPtrArray *keywords;
    GPtrArray *values;
} parameters;

/* A later one overrides an earlier, unless it is NULL. */
static void add_parameter(parameters *all, const char *keyword, const char *value) {
    g_ptr_array_add(all->keywords, g_strdup(keyword));
    g_ptr_array_add(all->values, g_strdup(value));
}

static void add_for_host(parameters *all, const PQconninfoOption *option, int host, int hosts) {
    static const char *const lists[] = {"host", "hostaddr", "port", NULL};
    if (!g_strv_contains(lists, option->keyword) || count_items(option->val) != hosts) {
        add_parameter(all, option->keyword, option->val);
        return;
    }

    g_auto(GStrv) items = g_strsplit(option->val, ",", -1);
    add_parameter(all, option->keyword, items[host]);
}

PGconn *pg_dial(const db_options *options, int host) {
    parameters all = {g_ptr_array_new_with_free_func(g_free),
                      g_ptr_array_new_with_free_func(g_free)};
    add_parameter(&all, "fallback_application_name", "pkseedd");

    PQconninfoOption *given = must_have(PQconninfoParse(options->url->whole, NULL));
    for (const PQconninfoOption *each = given; each->keyword; each++) {
        if (each->val)
            add_for_host(&all, each, host, options->url->host_count);
    }
    PQconninfoFree(given);

    add_parameter(&all, "client_encoding", "UTF8"); /* quoting depends on it */
    add_parameter(&all, "password", options->password ? *options->password : NULL);
    add_parameter(&all, NULL, NULL);

    PGconn *connection = PQconnectStartParams((const char *const *)all.keywords->pdata,
                                              (const char *const *)all.values->pdata, false);
    g_ptr_array_unref(all.keywords);
    g_ptr_array_unref(all.values);
    return must_have(connection);
}
