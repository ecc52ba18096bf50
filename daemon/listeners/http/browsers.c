#include "daemon/listeners/http/browsers.h"

#include <arpa/inet.h>
#include <string.h>
#include <strings.h>

enum { HOST_SIZE = 256 };

static const char *header(struct MHD_Connection *connection, const char *name) {
    return MHD_lookup_connection_value(connection, MHD_HEADER_KIND, name);
}

static bool is_own_origin(const char *origin, const char *host) {
    const char *scheme_end = strstr(origin, "://");
    if (!scheme_end || !host)
        return false;

    return strcasecmp(scheme_end + strlen("://"), host) == 0;
}

bool browser_is_unbidden(struct MHD_Connection *connection) {
    const char *origin = header(connection, "Origin");
    if (origin && !is_own_origin(origin, header(connection, "Host")))
        return true;

    if (header(connection, "Sec-Purpose")) /* a prefetch, as while an address is being typed */
        return true;

    const char *site = header(connection, "Sec-Fetch-Site");
    if (!site)
        return false;

    /* "none" is the user's own doing. "same-site" includes every other port of this host. */
    return !text_equal(site, "same-origin") && !text_equal(site, "none");
}

/* Without its port or its brackets, and in small letters. */
static void copy_host(const char *authority, char host[HOST_SIZE]) {
    const char *ends = ":";
    if (*authority == '[') {
        authority++;
        ends = "]";
    }

    size_t length = strcspn(authority, ends);
    text_fold(host, MIN(length + 1, HOST_SIZE), authority);
}

GStrv browser_read_hosts(const text_list *setting) {
    g_autoptr(GStrvBuilder) hosts = g_strv_builder_new();

    for (int i = 0; i < setting->count; i++) {
        g_auto(GStrv) words = g_strsplit_set(setting->items[i], ", \t", -1);
        for (char **word = words; *word; word++) {
            char host[HOST_SIZE];
            copy_host(*word, host);
            if (*host)
                g_strv_builder_add(hosts, host);
        }
    }

    return g_strv_builder_end(hosts);
}

static bool is_loopback(const char *host) {
    struct in_addr ipv4;
    if (inet_pton(AF_INET, host, &ipv4) == 1)
        return ntohl(ipv4.s_addr) >> 24 == IN_LOOPBACKNET;

    struct in6_addr ipv6;
    if (inet_pton(AF_INET6, host, &ipv6) == 1)
        return IN6_IS_ADDR_LOOPBACK(&ipv6);

    return text_equal(host, "localhost");
}

bool browser_host_is_known(struct MHD_Connection *connection, GStrv hosts) {
    const char *authority = header(connection, "Host");
    if (!authority) /* no browser leaves it out */
        return true;

    char host[HOST_SIZE];
    copy_host(authority, host);

    return is_loopback(host) || g_strv_contains((const char *const *)hosts, host);
}
