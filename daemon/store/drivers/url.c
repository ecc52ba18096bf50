#include "daemon/store/drivers/url.h"

#include <microhttpd.h>
#include <string.h>

#define BAD(...) fail(why, PKSEED_BAD_REQUEST, "store URL: " __VA_ARGS__)

static const char *unescaped(char *text) {
    MHD_http_unescape(text);
    return text;
}

static bool read_host(char *text, store_url *url, fault *why) {
    char *port = strchr(text, ':');
    if (*text == '[') {
        text++;
        char *end = strchr(text, ']');
        if (!end || (end[1] && end[1] != ':'))
            return BAD("an IPv6 host is written [::1]:3306");

        port = strchr(end, ':');
        *end = '\0';
    }

    int64_t number = 3306;
    if (port) {
        *port = '\0';
        bool is_number = text_number(port + 1, &number);
        if (!is_number || number < 1 || number > UINT16_MAX)
            return BAD("a port is 1 to 65535");
    }
    if (!*text)
        return BAD("a host is empty");
    if (url->host_count == URL_HOSTS)
        return BAD("more than %d hosts", URL_HOSTS);

    url->hosts[url->host_count].name = text;
    url->hosts[url->host_count].port = (unsigned)number;
    url->host_count++;
    return true;
}

static bool read_parameter(char *value, store_url *url, fault *why) {
    const struct {
        const char *name;
        const char **value;
    } known[] = {{"socket", &url->socket},   {"tls", &url->tls},
                 {"tls_ca", &url->tls_ca},   {"tls_cert", &url->tls_cert},
                 {"tls_key", &url->tls_key}, {"server_key", &url->server_key}};
    const char *name = strsep(&value, "=");

    for (size_t i = 0; i < COUNT_OF(known); i++) {
        if (!text_equal(name, known[i].name))
            continue;
        if (!value || !*value)
            return BAD("'%s' has no value", name);

        *known[i].value = unescaped(value);
        return true;
    }

    return BAD("unknown parameter '%.20s'; known are socket, tls, tls_ca, tls_cert, tls_key and "
               "server_key",
               name);
}

static bool has_password(const char *text) {
    const char *colon = strchr(text, ':');
    const char *at = strchr(text, '@');
    if (!colon || !at)
        return false;

    return colon < at;
}

static bool read_mysql(char *rest, store_url *url, fault *why) {
    if (has_password(rest))
        return BAD("it must not hold a password, which ps would show. Use password_file, "
                   "option_file or PKSEED_DB_PASSWORD");

    char *database = strsep(&rest, "?");
    char *user = strsep(&database, "/");
    char *hosts = strrchr(user, '@');
    if (!hosts || hosts == user)
        return BAD("the user is missing: write mysql://USER@HOST/DB");
    if (!database || !*database)
        return BAD("the database is missing: write mysql://USER@HOST/DB");

    *hosts = '\0';
    hosts++;
    url->mysql = true;
    url->user = unescaped(user);
    url->database = unescaped(database);

    while (hosts) {
        char *host = strsep(&hosts, ",");
        if (!read_host(host, url, why))
            return false;
    }

    while (rest) {
        char *parameter = strsep(&rest, "&");
        if (!read_parameter(parameter, url, why))
            return false;
    }

    if (url->tls && !text_equal(url->tls, "verify"))
        return BAD("the one value of 'tls' is verify");

    if (url->tls_ca || url->tls_cert || url->tls_key)
        url->tls = "verify";

    if (url->socket && url->host_count != 1)
        return BAD("'socket' goes with one host only");

    return true;
}

bool url_parse(const char *text, store_url *url, fault *why) {
    memset(url, 0, sizeof *url);
    if (strlen(text) > URL_LENGTH)
        return BAD("longer than %d bytes", URL_LENGTH);

    text_copy(url->storage, sizeof url->storage, text);
    if (text_starts(text, "mysql://"))
        return read_mysql(url->storage + strlen("mysql://"), url, why);
    if (!text_starts(text, "sqlite:"))
        return BAD("write sqlite:PATH or mysql://USER@HOST[:PORT]/DB");

    url->path = url->storage + strlen("sqlite:");
    if (!*url->path || text_equal(url->path, ":memory:") || text_starts(url->path, "file:"))
        return BAD("sqlite: needs the path of a file, since counters must outlive the daemon");
    return true;
}
