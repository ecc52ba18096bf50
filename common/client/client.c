/* Opening a client, and keeping its sockets. */
#include "common/client/connection.h"

#include "common/base/paths.h"
#include "common/base/text.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>
#include <zmq.h>

static _Thread_local fault last_fault;

fault *client_fault(void) {
    return &last_fault;
}

const char *pkseed_message(void) {
    return last_fault.message;
}

pkseed_status client_no_memory(void) {
    return REFUSE(PKSEED_NO_MEMORY, "out of memory");
}

static bool add_endpoint(client_settings *settings, const char *text, size_t length) {
    if (settings->count == ENDPOINTS_MAX || length >= ENDPOINT_SIZE)
        return fail(&last_fault, PKSEED_BAD_REQUEST, "at most %d endpoints, of %d bytes each",
                    ENDPOINTS_MAX, ENDPOINT_SIZE - 1);

    bool has_scheme = text_starts(text, "ipc://") || text_starts(text, "tcp://");
    if (!has_scheme || length <= strlen("ipc://"))
        return fail(&last_fault, PKSEED_BAD_REQUEST,
                    "'%.*s' is not an endpoint: write ipc://PATH or tcp://HOST:PORT", (int)length,
                    text);

    char *endpoint = settings->endpoints[settings->count];
    text_copy(endpoint, length + 1, text);
    text_trim(endpoint);
    settings->count++;

    return true;
}

static bool read_endpoints(client_settings *settings, const char *list) {
    for (;;) {
        list += strspn(list, " ");
        size_t length = strcspn(list, ",");
        if (!add_endpoint(settings, list, length))
            return false;

        if (list[length] == '\0')
            return true;
        list += length + 1;
    }
}

static pkseed_client *client_new(const client_settings *settings) {
    pkseed_client *client = calloc(1, sizeof *client);
    if (!client) {
        client_no_memory();
        return NULL;
    }

    client->settings = *settings;
    return client;
}

pkseed_client *pkseed_open(const char *endpoints) {
    if (!endpoints)
        endpoints = getenv("PKSEED_ENDPOINT");

    char fallback[PATH_MAX];
    if (!endpoints || !*endpoints) {
        if (!default_endpoint(NULL, fallback)) {
            fault_set(&last_fault, PKSEED_BAD_REQUEST, "HOME is not set: name an endpoint");
            return NULL;
        }
        endpoints = fallback;
    }

    client_settings settings = {.total_ms = 5000, .connect_ms = INT_MAX};
    if (!read_endpoints(&settings, endpoints))
        return NULL;

    return client_new(&settings);
}

pkseed_client *client_copy(const pkseed_client *client) {
    return client_new(&client->settings);
}

const char *client_endpoint(const pkseed_client *client) {
    return client->settings.endpoints[client->current];
}

void client_drop_socket(pkseed_client *client, int index) {
    if (client->sockets[index]) {
        zmq_socket_monitor(client->sockets[index], NULL, 0);
        zmq_close(client->sockets[index]);
    }
    if (client->monitors[index])
        zmq_close(client->monitors[index]);

    client->sockets[index] = NULL;
    client->monitors[index] = NULL;
}

/* A child must not touch its parent's sockets, even to close them. */
static void disconnect(pkseed_client *client) {
    if (client->context && client->process == getpid()) {
        for (int i = 0; i < client->settings.count; i++)
            client_drop_socket(client, i);

        TEMP_FAILURE_RETRY(zmq_ctx_term(client->context));
    }

    client->context = NULL;
    memset(client->sockets, 0, sizeof client->sockets);
    memset(client->monitors, 0, sizeof client->monitors);
}

void pkseed_close(pkseed_client *client) {
    if (!client)
        return;

    disconnect(client);
    explicit_bzero(client, sizeof *client);
    free(client);
}

void pkseed_set_deadline(pkseed_client *client, int total_ms, int connect_ms) {
    client->settings.total_ms = MAX(total_ms, 1);
    client->settings.connect_ms = MAX(connect_ms, 1);
}

/* Works out the client's public key too. */
static bool read_keys(const char *server_key, const char *secret_key, char public_key[KEY_SIZE]) {
    if (strlen(server_key) != KEY_SIZE - 1 || strlen(secret_key) != KEY_SIZE - 1)
        return false;

    uint8_t decoded[32];
    if (!zmq_z85_decode(decoded, server_key))
        return false;

    return zmq_curve_public(public_key, secret_key) == 0;
}

pkseed_status pkseed_set_keys(pkseed_client *client, const char *server_public_key,
                              const char *client_secret_key) {
    client_settings *settings = &client->settings;
    if (!read_keys(server_public_key, client_secret_key, settings->public_key))
        return REFUSE(PKSEED_BAD_REQUEST, "a key is 40 characters of Z85, from pkseed keygen");

    text_copy(settings->server_key, KEY_SIZE, server_public_key);
    text_copy(settings->secret_key, KEY_SIZE, client_secret_key);
    disconnect(client);

    return PKSEED_OK;
}

static const struct {
    int option, value;
} socket_options[] = {
    {ZMQ_LINGER, 0},
    {ZMQ_RECONNECT_IVL, 50},

    /* A request is taken only by a live connection, so we know if it left. */
    {ZMQ_IMMEDIATE, 1},

    /* So that a host that has died is given up in seconds, however long the request may take, and
     * is found again as soon as it is back. Keepalives stop while anything sent is unacknowledged.
     */
    {ZMQ_TCP_KEEPALIVE, 1},
    {ZMQ_TCP_KEEPALIVE_IDLE, 10},
    {ZMQ_TCP_KEEPALIVE_INTVL, 2},
    {ZMQ_TCP_KEEPALIVE_CNT, 5},
    {ZMQ_TCP_MAXRT, 20000},
    {ZMQ_CONNECT_TIMEOUT, 2000},
};

static bool set_option(void *socket, int option, int value) {
    return zmq_setsockopt(socket, option, &value, sizeof value) == 0;
}

static bool set_key(void *socket, int option, const char key[KEY_SIZE]) {
    return zmq_setsockopt(socket, option, key, KEY_SIZE) == 0;
}

static bool set_keys(void *socket, const client_settings *settings) {
    if (!set_key(socket, ZMQ_CURVE_SERVERKEY, settings->server_key))
        return false;
    if (!set_key(socket, ZMQ_CURVE_PUBLICKEY, settings->public_key))
        return false;

    return set_key(socket, ZMQ_CURVE_SECRETKEY, settings->secret_key);
}

static bool set_options(void *socket, const client_settings *settings, const char *endpoint) {
    for (size_t i = 0; i < COUNT_OF(socket_options); i++)
        if (!set_option(socket, socket_options[i].option, socket_options[i].value))
            return false;

    bool ipv6 = strchr(endpoint, '[');
    if (!set_option(socket, ZMQ_IPV6, ipv6))
        return false;

    if (settings->server_key[0] && text_starts(endpoint, "tcp://"))
        return set_keys(socket, settings);

    return true;
}

static void note_unusable(const char *endpoint) {
    pkseed_status status = errno == ENOMEM ? PKSEED_NO_MEMORY : PKSEED_BAD_REQUEST;
    fault_set(&last_fault, status, "cannot use %s: %s", endpoint, zmq_strerror(errno));
}

static bool connect_socket(const pkseed_client *client, void *socket) {
    const char *endpoint = client_endpoint(client);
    if (set_options(socket, &client->settings, endpoint)) {
        if (zmq_connect(socket, endpoint) == 0)
            return true;
    }

    note_unusable(endpoint);
    return false;
}

static void *make_socket(const pkseed_client *client, void *context) {
    void *socket = zmq_socket(context, ZMQ_DEALER);
    if (!socket)
        note_unusable(client_endpoint(client));

    return socket;
}

void *client_dial(const pkseed_client *client, void *context) {
    void *socket = make_socket(client, context);
    if (!socket)
        return NULL;
    if (connect_socket(client, socket))
        return socket;

    zmq_close(socket);
    return NULL;
}

static bool connect_monitor(void *monitor, void *socket, const char *address) {
    if (!set_option(monitor, ZMQ_LINGER, 0))
        return false;
    if (!set_option(monitor, ZMQ_RCVHWM, 0))
        return false;

    if (zmq_socket_monitor(socket, address, ZMQ_EVENT_DISCONNECTED) != 0)
        return false;

    return zmq_connect(monitor, address) == 0;
}

static void *watch_for_loss(pkseed_client *client, void *socket) {
    char address[32];
    snprintf(address, sizeof address, "inproc://loss-%u", client->dialled);
    client->dialled++;

    void *monitor = zmq_socket(client->context, ZMQ_PAIR);
    if (monitor) {
        if (connect_monitor(monitor, socket, address))
            return monitor;
    }

    fault_set(&last_fault, PKSEED_NO_MEMORY, "cannot make a socket: %s", zmq_strerror(errno));

    if (monitor)
        zmq_close(monitor);
    return NULL;
}

/* The monitor comes first, or it could miss a quick refusal, after which libzmq never dials. */
static bool watch_and_dial(pkseed_client *client, int index) {
    client->sockets[index] = make_socket(client, client->context);
    if (!client->sockets[index])
        return false;

    client->monitors[index] = watch_for_loss(client, client->sockets[index]);
    if (!client->monitors[index])
        return false;

    return connect_socket(client, client->sockets[index]);
}

/* Setting a socket up does not wait, yet libzmq gives it up if a signal comes. */
static void open_socket(pkseed_client *client, int index) {
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);

    if (!watch_and_dial(client, index))
        client_drop_socket(client, index);

    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void *client_current_socket(pkseed_client *client) {
    if (client->process != getpid()) {
        disconnect(client);
        client->process = getpid();
    }

    if (!client->context)
        client->context = zmq_ctx_new();
    if (!client->context) {
        client_no_memory();
        return NULL;
    }

    if (!client->sockets[client->current])
        open_socket(client, client->current);

    return client->sockets[client->current];
}
