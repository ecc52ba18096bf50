/* --store: sqlite:PATH, mysql://USER@HOST[:PORT][,HOST[:PORT]...]/DB[?NAME=VALUE&...], or one of
 * libpq's postgresql:// URLs. */
#pragma once

#include "common/base/text.h"

enum { URL_HOSTS = 9, URL_LENGTH = 2048 };

typedef struct db_driver db_driver;

/* The pointers lead into `storage`, so a parsed URL is not copied. */
typedef struct {
    const db_driver *driver;
    const char *path;  /* SQLite */
    const char *whole; /* PostgreSQL, whose library reads it */
    const char *user;
    const char *database;
    struct {
        const char *name;
        unsigned port;
    } hosts[URL_HOSTS];
    int host_count;
    const char *socket;
    const char *tls;

    /* Files, which others must not be able to write. */
    const char *tls_ca;
    const char *tls_cert;
    const char *tls_key;
    const char *server_key;

    char storage[2 * (URL_LENGTH + 1)];
} store_url;

/* For drivers. */
#define URL_REFUSE(...) fail(why, PKSEED_BAD_REQUEST, "store URL: " __VA_ARGS__)
bool url_has_password(const char *after_scheme);
