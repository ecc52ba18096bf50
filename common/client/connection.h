/* A client's settings and sockets. For client.c and ask.c alone. */
#pragma once

#include <sys/types.h>

#include "common/client/client.h"

enum { ENDPOINTS_MAX = 16, ENDPOINT_SIZE = 256, KEY_SIZE = 41 };

typedef struct {
    char endpoints[ENDPOINTS_MAX][ENDPOINT_SIZE];
    int count, total_ms, connect_ms;
    char server_key[KEY_SIZE], public_key[KEY_SIZE], secret_key[KEY_SIZE];
} client_settings;

struct pkseed_client {
    client_settings settings;
    int current;
    pid_t process; /* that the context and sockets belong to */
    void *context, *sockets[ENDPOINTS_MAX];
    void *monitors[ENDPOINTS_MAX]; /* each tells when its socket loses the daemon */
    unsigned dialled;              /* sockets so far, to give each monitor a name of its own */
    void (*waiting)(int seconds);
};

/* The socket to the endpoint in use, made if need be. NULL with the reason in client_fault. */
void *client_current_socket(pkseed_client *client);
void client_drop_socket(pkseed_client *client, int index);
