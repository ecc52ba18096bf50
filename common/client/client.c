#include "common/client/client.h"

#include "common/base/clock.h"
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

enum {
    ENDPOINTS_MAX = 16,
    ENDPOINT_SIZE = 256,
    KEY_SIZE = 41,
    CONNECT_SLICE_MS = 200,
    LAST_REPLY_MS = 20
};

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
    unsigned dialled;
    void (*waiting)(int seconds);
};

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

static bool read_endpoints(client_settings *settings, const char *list) {
    do {
        list += strspn(list, " ");
        size_t length = strcspn(list, ",");
        if (settings->count == ENDPOINTS_MAX || length >= ENDPOINT_SIZE)
            return fail(&last_fault, PKSEED_BAD_REQUEST, "at most %d endpoints, of %d bytes each",
                        ENDPOINTS_MAX, ENDPOINT_SIZE - 1);
        if (length <= 6 || (!text_starts(list, "ipc://") && !text_starts(list, "tcp://")))
            return fail(&last_fault, PKSEED_BAD_REQUEST,
                        "'%.*s' is not an endpoint: write ipc://PATH or tcp://HOST:PORT",
                        (int)length, list);
        char *endpoint = settings->endpoints[settings->count++];
        text_copy(endpoint, length + 1, list);
        text_trim(endpoint);
        list += length;
    } while (*list++);
    return true;
}

static pkseed_client *client_new(const client_settings *settings) {
    pkseed_client *client = calloc(1, sizeof *client);
    if (client)
        client->settings = *settings;
    else
        client_no_memory();
    return client;
}

pkseed_client *pkseed_open(const char *endpoints) {
    client_settings settings = {.total_ms = 5000, .connect_ms = INT_MAX};
    char fallback[PATH_MAX];
    if (!endpoints)
        endpoints = getenv("PKSEED_ENDPOINT");
    if (!endpoints || !*endpoints) {
        if (!default_endpoint(NULL, fallback)) {
            fault_set(&last_fault, PKSEED_BAD_REQUEST, "HOME is not set: name an endpoint");
            return NULL;
        }
        endpoints = fallback;
    }
    return read_endpoints(&settings, endpoints) ? client_new(&settings) : NULL;
}

pkseed_client *client_copy(const pkseed_client *client) {
    return client_new(&client->settings);
}

const char *client_endpoint(const pkseed_client *client) {
    return client->settings.endpoints[client->current];
}

static void drop_socket(pkseed_client *client, int index) {
    if (client->sockets[index]) {
        zmq_socket_monitor(client->sockets[index], NULL, 0);
        zmq_close(client->sockets[index]);
    }
    if (client->monitors[index])
        zmq_close(client->monitors[index]);
    client->sockets[index] = client->monitors[index] = NULL;
}

/* A child must not touch its parent's sockets, even to close them. */
static void disconnect(pkseed_client *client) {
    if (client->context && client->process == getpid()) {
        for (int i = 0; i < client->settings.count; i++)
            drop_socket(client, i);
        while (zmq_ctx_term(client->context) != 0 && errno == EINTR)
            continue;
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

pkseed_status pkseed_set_keys(pkseed_client *client, const char *server_public_key,
                              const char *client_secret_key) {
    uint8_t decoded[32];
    client_settings *settings = &client->settings;
    if (strlen(server_public_key) != KEY_SIZE - 1 || strlen(client_secret_key) != KEY_SIZE - 1 ||
        !zmq_z85_decode(decoded, server_public_key) ||
        zmq_curve_public(settings->public_key, client_secret_key) != 0)
        return REFUSE(PKSEED_BAD_REQUEST, "a key is 40 characters of Z85, from pkseed keygen");

    text_copy(settings->server_key, KEY_SIZE, server_public_key);
    text_copy(settings->secret_key, KEY_SIZE, client_secret_key);
    disconnect(client);
    return PKSEED_OK;
}

static bool set_option(void *socket, int option, int value) {
    return zmq_setsockopt(socket, option, &value, sizeof value) == 0;
}

/* So that a host that has died is given up in seconds, however long the request may take, and is
 * found again as soon as it is back. Keepalives stop while anything sent is unacknowledged. */
static bool keep_alive(void *socket) {
    return set_option(socket, ZMQ_TCP_KEEPALIVE, 1) &&
           set_option(socket, ZMQ_TCP_KEEPALIVE_IDLE, 10) &&
           set_option(socket, ZMQ_TCP_KEEPALIVE_INTVL, 2) &&
           set_option(socket, ZMQ_TCP_KEEPALIVE_CNT, 5) &&
           set_option(socket, ZMQ_TCP_MAXRT, 20000) &&
           set_option(socket, ZMQ_CONNECT_TIMEOUT, 2000);
}

static bool secure(void *socket, const client_settings *settings) {
    return zmq_setsockopt(socket, ZMQ_CURVE_SERVERKEY, settings->server_key, KEY_SIZE) == 0 &&
           zmq_setsockopt(socket, ZMQ_CURVE_PUBLICKEY, settings->public_key, KEY_SIZE) == 0 &&
           zmq_setsockopt(socket, ZMQ_CURVE_SECRETKEY, settings->secret_key, KEY_SIZE) == 0;
}

void *client_dial(const pkseed_client *client, void *context) {
    const char *endpoint = client_endpoint(client);
    bool curve = client->settings.server_key[0] && text_starts(endpoint, "tcp://");
    void *socket = zmq_socket(context, ZMQ_DEALER);

    /* With IMMEDIATE a request is taken only by a live connection, so we know if it left. */
    if (socket && set_option(socket, ZMQ_LINGER, 0) && set_option(socket, ZMQ_IMMEDIATE, 1) &&
        set_option(socket, ZMQ_RECONNECT_IVL, 50) && keep_alive(socket) &&
        set_option(socket, ZMQ_IPV6, strchr(endpoint, '[') != NULL) &&
        (!curve || secure(socket, &client->settings)) && zmq_connect(socket, endpoint) == 0)
        return socket;

    fault_set(&last_fault, errno == ENOMEM ? PKSEED_NO_MEMORY : PKSEED_BAD_REQUEST,
              "cannot use %s: %s", endpoint, zmq_strerror(errno));
    if (socket)
        zmq_close(socket);
    return NULL;
}

static void *watch_for_loss(pkseed_client *client, void *socket) {
    char address[32];
    snprintf(address, sizeof address, "inproc://loss-%u", client->dialled++);

    void *monitor = zmq_socket(client->context, ZMQ_PAIR);
    if (monitor && set_option(monitor, ZMQ_LINGER, 0) && set_option(monitor, ZMQ_RCVHWM, 0) &&
        zmq_socket_monitor(socket, address, ZMQ_EVENT_DISCONNECTED) == 0 &&
        zmq_connect(monitor, address) == 0)
        return monitor;

    fault_set(&last_fault, PKSEED_NO_MEMORY, "cannot make a socket: %s", zmq_strerror(errno));
    if (monitor)
        zmq_close(monitor);
    return NULL;
}

/* Setting a socket up does not wait, yet libzmq gives it up if a signal comes. */
static void open_socket(pkseed_client *client, int index) {
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);

    if ((client->sockets[index] = client_dial(client, client->context)) &&
        !(client->monitors[index] = watch_for_loss(client, client->sockets[index])))
        drop_socket(client, index);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static void *current_socket(pkseed_client *client) {
    int index = client->current;
    if (client->process != getpid()) {
        disconnect(client);
        client->process = getpid();
    }

    if (!client->context && !(client->context = zmq_ctx_new())) {
        client_no_memory();
        return NULL;
    }

    if (!client->sockets[index])
        open_socket(client, index);
    return client->sockets[index];
}

/* Gives up early if `monitor`, which may be NULL, tells of a lost connection. */
static bool wait_for(void *socket, short event, void *monitor, int64_t until_ms) {
    zmq_pollitem_t items[] = {{.socket = socket, .events = event},
                              {.socket = monitor, .events = ZMQ_POLLIN}};
    int ready;
    do {
        int64_t left_ms = MAX(until_ms - steady_ms(), 0); /* a negative one would wait for ever */
        ready = zmq_poll(items, monitor ? 2 : 1, (long)left_ms);
    } while (ready < 0 && errno == EINTR);

    /* A daemon that stops sends its last reply just before it goes. */
    if (ready > 0 && !items[0].revents)
        ready = (int)TEMP_FAILURE_RETRY(zmq_poll(items, 1, LAST_REPLY_MS));
    return ready > 0;
}

/* True if there were any. */
static bool forget_losses(void *monitor) {
    char ignored;
    bool any = false;
    while (TEMP_FAILURE_RETRY(zmq_recv(monitor, &ignored, 0, ZMQ_DONTWAIT)) >= 0)
        any = true;
    return any;
}

static bool send_frame(void *socket, const char *text, int flags) {
    return TEMP_FAILURE_RETRY(zmq_send(socket, text, strlen(text), flags | ZMQ_DONTWAIT)) >= 0;
}

static json_t *receive(void *socket) {
    zmq_msg_t frame;
    zmq_msg_init(&frame);
    while (TEMP_FAILURE_RETRY(zmq_msg_recv(&frame, socket, ZMQ_DONTWAIT)) >= 0 &&
           zmq_msg_more(&frame))
        continue;

    errno = 0;
    json_t *reply = json_loadb(zmq_msg_data(&frame), zmq_msg_size(&frame), 0, NULL);
    zmq_msg_close(&frame);

    /* The parser can go on after a failed allocation, with a character missing from a value. */
    if (errno != ENOMEM)
        return reply;
    json_decref(reply);
    return NULL;
}

void client_on_waiting(pkseed_client *client, void (*waiting)(int seconds)) {
    client->waiting = waiting;
}

static bool wait_for_reply(const pkseed_client *client, int64_t until_ms) {
    void *socket = client->sockets[client->current], *monitor = client->monitors[client->current];
    for (int seconds = 1;; seconds++) {
        int64_t slice_ms = client->waiting ? MIN(until_ms, steady_ms() + 1000) : until_ms;
        if (wait_for(socket, ZMQ_POLLIN, monitor, slice_ms))
            return true;
        if (!client->waiting || slice_ms == until_ms || steady_ms() < slice_ms)
            return false;
        client->waiting(seconds);
    }
}

static pkseed_status attempt(pkseed_client *client, const char *request, int64_t connect_by,
                             int64_t reply_by, json_t **reply) {
    void *socket = current_socket(client);
    const char *endpoint = client_endpoint(client);
    void *monitor = client->monitors[client->current];
    if (!socket)
        return last_fault.status;
    if (!wait_for(socket, ZMQ_POLLOUT, NULL, connect_by)) {
        if (forget_losses(monitor)) /* after a refused handshake, libzmq never dials again */
            drop_socket(client, client->current);
        return REFUSE(PKSEED_UNREACHABLE,
                      "no daemon accepts connections at %s: is pkseedd running%s?", endpoint,
                      text_starts(endpoint, "tcp://") ? " there, and are the CURVE keys right"
                                                      : "");
    }

    forget_losses(monitor);
    bool answered = send_frame(socket, "", ZMQ_SNDMORE) && send_frame(socket, request, 0) &&
                    wait_for_reply(client, reply_by);
    errno = 0;
    if (!answered || !(*reply = receive(socket))) {
        bool starved = errno == ENOMEM;
        drop_socket(client, client->current); /* a late reply dies with its connection */
        if (starved)
            return client_no_memory();
        return REFUSE(PKSEED_NO_REPLY, "no reply from %s%s; the outcome is unknown", endpoint,
                      steady_ms() < reply_by ? ", which has gone" : " in time");
    }

    if (get_flag(*reply, "ok"))
        return PKSEED_OK;
    fault_set(&last_fault, status_from_name(get_text(*reply, "error", NULL)), "%s",
              get_text(*reply, "message", "refused"));
    return last_fault.status;
}

pkseed_status client_ask_text(pkseed_client *client, const char *request, unsigned flags,
                              json_t **reply) {
    const client_settings *settings = &client->settings;
    bool repeatable = flags & PKSEED_REPEATABLE;
    int64_t started = steady_ms(), deadline = started + settings->total_ms;
    int64_t connect_by = MIN(deadline, started + settings->connect_ms);

    /* A silent daemon may use only its share of the time, so that the others get theirs. */
    int64_t share = repeatable ? MAX(settings->total_ms / settings->count, 1) : settings->total_ms;
    fault outcome = {PKSEED_UNREACHABLE, ""};
    int refusals = 0;
    *reply = NULL;

    for (int tried = 1;; tried++) {
        int64_t now = steady_ms();
        json_t *answer = NULL;
        pkseed_status status =
            attempt(client, request, MIN(deadline, now + MIN(share, CONNECT_SLICE_MS)),
                    MIN(deadline, now + share), &answer);
        if (status != PKSEED_UNREACHABLE || outcome.status == PKSEED_UNREACHABLE) {
            json_decref(*reply);
            *reply = answer;
            outcome = last_fault;
            outcome.status = status;
        }
        if (!status_allows_retry(status))
            return status;
        client->current = (client->current + 1) % settings->count;
        refusals += answer != NULL;
        now = steady_ms();
        if (now >= deadline || refusals == settings->count ||
            (status != PKSEED_UNREACHABLE && !repeatable) ||
            (now >= connect_by && tried >= settings->count))
            break;
    }

    last_fault = outcome;
    return outcome.status;
}

pkseed_status client_ask(pkseed_client *client, const json_t *request, unsigned flags,
                         json_t **reply) {
    errno = 0;
    char *text = json_dumps(request, JSON_COMPACT);
    *reply = NULL;
    if (errno == ENOMEM) {
        free(text);
        return client_no_memory();
    }
    if (!text)
        return REFUSE(PKSEED_BAD_REQUEST, "a required argument is NULL, or text is not UTF-8");

    pkseed_status status = client_ask_text(client, text, flags, reply);
    free(text);
    return status;
}

pkseed_status pkseed_call(pkseed_client *client, const char *request, unsigned flags,
                          char **reply) {
    json_auto_t *answer = NULL;
    pkseed_status status = client_ask_text(client, request, flags, &answer);

    errno = 0;
    *reply = json_dumps(answer, JSON_COMPACT);
    if (errno != ENOMEM)
        return status;
    free(*reply);
    *reply = NULL;
    return client_no_memory();
}
