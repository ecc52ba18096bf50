#include "daemon/store/drivers/mysql/parts.h"

#include <microhttpd.h>
#include <string.h>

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
            return URL_REFUSE("an IPv6 host is written [::1]:3306");

        port = strchr(end, ':');
        *end = '\0';
    }

    int64_t number = 3306;
    if (port) {
        *port = '\0';
        bool is_number = text_number(port + 1, &number);
        if (!is_number || number < 1 || number > UINT16_MAX)
            return URL_REFUSE("a port is 1 to 65535");
    }
    if (!*text)
        return URL_REFUSE("a host is empty");
    if (url->host_count == URL_HOSTS)
        return URL_REFUSE("more than %d hosts", URL_HOSTS);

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
            return URL_REFUSE("'%s' has no value", name);

        *known[i].value = unescaped(value);
        return true;
    }

    return URL_REFUSE(
        "unknown parameter '%.20s'; known are socket, tls, tls_ca, tls_cert, tls_key and "
        "server_key",
        name);
}

bool mysql_read_url(char *rest, store_url *url, fault *why) {
    if (url_has_password(rest))
        return URL_REFUSE("it must not hold a password, which ps would show. Use password_file, "
                          "option_file or PKSEED_DB_PASSWORD");

    char *database = strsep(&rest, "?");
    char *user = strsep(&database, "/");
    char *hosts = strrchr(user, '@');
    if (!hosts || hosts == user)
        return URL_REFUSE("the user is missing: write mysql://USER@HOST/DB");
    if (!database || !*database)
        return URL_REFUSE("the database is missing: write mysql://USER@HOST/DB");

    *hosts = '\0';
    hosts++;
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
        return URL_REFUSE("the one value of 'tls' is verify");

    if (url->tls_ca || url->tls_cert || url->tls_key)
        url->tls = "verify";

    if (url->socket && url->host_count != 1)
        return URL_REFUSE("'socket' goes with one host only");

    return true;
}
