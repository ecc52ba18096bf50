/* The HTTP listener's state, for this folder alone. */
#pragma once

#include "daemon/listeners/http/certificate.h"
#include "daemon/listeners/http/lingering.h"
#include "daemon/listeners/http/routes.h"
#include "daemon/listeners/loop.h"

/* Connections past http_connections are let in this many at a time, each for one request, so that
 * health checks are still answered. */
enum { SPARE_CONNECTIONS = 64 };

typedef struct http http;

/* One connection, and the request that it is on. */
typedef struct client client;
struct client {
    client *prev, *next;
    http *owner;
    struct MHD_Connection *connection;
    int64_t since_ms; /* when it connected or was last answered */
    bool spare, cut_off, suspended, answered;
    bool is_sending; /* its request has not been read to its end */
    certificate *certificate;
    const route *route;
    unsigned code;
    buffer body, reply;
    size_t body_size; /* as sent, which may be more than was kept */
    size_t unread;    /* bytes of its reply, until that has been sent */
};

struct http {
    loop *loop;
    runtime *runtime;
    struct MHD_Daemon *daemon;
    certificate *certificate, *reread; /* NULL without HTTPS */
    struct MHD_Response *description;  /* of /openapi.json, once it has been asked for */
    int socket;
    bool on_loopback;
    char **hosts; /* http_hosts */
    watcher arrivals, traffic;
    bool accepting;
    bool needs_run; /* libmicrohttpd may have something to do */
    int64_t idle_ms, checked_ms;

    client *clients, *spares;
    int64_t client_count;
    int spare_count, spares_waiting;
    lingering lingering;
    limit *connections;
    size_t unread; /* by all clients */
};

/* exchange.c: libmicrohttpd's callbacks for a request. */
enum MHD_Result exchange_advance(void *context, struct MHD_Connection *connection, const char *path,
                                 const char *method, const char *version, const char *upload,
                                 size_t *upload_size, void **state);
void exchange_end(void *context, struct MHD_Connection *connection, void **state,
                  enum MHD_RequestTerminationCode code);
