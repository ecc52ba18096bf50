/* --store: sqlite:PATH or mysql://USER@HOST[:PORT][,HOST[:PORT]...]/DB[?NAME=VALUE&...]. */
#pragma once

#include "common/base/text.h"

enum { URL_HOSTS = 9, URL_LENGTH = 2048 };

/* The pointers lead into `storage`, so a parsed URL is not copied. */
typedef struct {
    bool mysql;
    const char *path; /* SQLite */
    const char *user;
    const char *database;
    struct {
        const char *name;
        unsigned port;
    } hosts[URL_HOSTS];
    int host_count;
    const char *socket;
    const char *tls;
    const char *tls_ca;
    const char *tls_cert;
    const char *tls_key;
    const char *server_key;
    char storage[URL_LENGTH + 1];
} store_url;

/* The message never quotes the URL, which may hold a password by mistake. */
bool url_parse(const char *text, store_url *url, fault *why);
