/* Sending a request and waiting for its reply, from one endpoint after another. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>
#include <zmq.h>

#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/client/connection.h"

enum { CONNECT_SLICE_MS = 200, LAST_REPLY_MS = 20 };

/* Gives up early if `monitor`, which may be NULL, tells of a lost connection. */
static bool wait_for(void *socket, short event, void *monitor, int64_t until_ms) {
    zmq_pollitem_t items[] = {{.socket = socket, .events = event},
                              {.socket = monitor, .events = ZMQ_POLLIN}};
    int count = monitor ? 2 : 1;

    int ready;
    do {
        int64_t left_ms = MAX(until_ms - steady_ms(), 0); /* a negative one would wait for ever */
        ready = zmq_poll(items, count, (long)left_ms);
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
    long sent = TEMP_FAILURE_RETRY(zmq_send(socket, text, strlen(text), flags | ZMQ_DONTWAIT));

    return sent >= 0;
}

static bool send_request(void *socket, const char *request) {
    if (!send_frame(socket, "", ZMQ_SNDMORE))
        return false;

    return send_frame(socket, request, 0);
}

/* The reply is the message's last frame. NULL with errno at ENOMEM if memory ran out. */
static json_t *receive(void *socket) {
    zmq_msg_t frame;
    zmq_msg_init(&frame);

    long size;
    do
        size = TEMP_FAILURE_RETRY(zmq_msg_recv(&frame, socket, ZMQ_DONTWAIT));
    while (size >= 0 && zmq_msg_more(&frame));

    errno = 0;
    json_t *reply = json_loadb(zmq_msg_data(&frame), zmq_msg_size(&frame), 0, NULL);
    zmq_msg_close(&frame);

    /* The parser can go on after a failed allocation, with a character missing from a value. */
    if (errno == ENOMEM) {
        json_decref(reply);
        return NULL;
    }

    return reply;
}

void client_on_waiting(pkseed_client *client, void (*waiting)(int seconds)) {
    client->waiting = waiting;
}

static bool wait_for_reply(const pkseed_client *client, int64_t until_ms) {
    void *socket = client->sockets[client->current];
    void *monitor = client->monitors[client->current];
    if (!client->waiting)
        return wait_for(socket, ZMQ_POLLIN, monitor, until_ms);

    for (int seconds = 1;; seconds++) {
        int64_t slice_ms = MIN(until_ms, steady_ms() + 1000);
        if (wait_for(socket, ZMQ_POLLIN, monitor, slice_ms))
            return true;

        bool connection_lost = steady_ms() < slice_ms;
        if (connection_lost || slice_ms == until_ms)
            return false;

        client->waiting(seconds);
    }
}

static pkseed_status give_up_connecting(pkseed_client *client) {
    /* After a refused handshake, libzmq never dials again. */
    if (forget_losses(client->monitors[client->current]))
        client_drop_socket(client, client->current);

    const char *endpoint = client_endpoint(client);
    const char *hint = "";
    if (text_starts(endpoint, "tcp://"))
        hint = " there, and are the CURVE keys right";

    return REFUSE(PKSEED_UNREACHABLE, "no daemon accepts connections at %s: is pkseedd running%s?",
                  endpoint, hint);
}

static pkseed_status give_up_waiting(pkseed_client *client, int64_t reply_by) {
    client_drop_socket(client, client->current); /* a late reply dies with its connection */

    const char *how = " in time";
    if (steady_ms() < reply_by)
        how = ", which has gone";

    return REFUSE(PKSEED_NO_REPLY, "no reply from %s%s; the outcome is unknown",
                  client_endpoint(client), how);
}

static pkseed_status read_status(const json_t *reply) {
    if (get_flag(reply, "ok"))
        return PKSEED_OK;

    pkseed_status status = status_from_name(get_text(reply, "error", NULL));
    return REFUSE(status, "%s", get_text(reply, "message", "refused"));
}

/* Once, at the endpoint in use. */
static pkseed_status attempt(pkseed_client *client, const char *request, int64_t connect_by,
                             int64_t reply_by, json_t **reply) {
    void *socket = client_current_socket(client);
    if (!socket)
        return client_fault()->status;

    if (!wait_for(socket, ZMQ_POLLOUT, NULL, connect_by))
        return give_up_connecting(client);
    forget_losses(client->monitors[client->current]);

    if (!send_request(socket, request))
        return give_up_waiting(client, reply_by);
    if (!wait_for_reply(client, reply_by))
        return give_up_waiting(client, reply_by);

    *reply = receive(socket);
    if (*reply)
        return read_status(*reply);

    if (errno == ENOMEM) {
        client_drop_socket(client, client->current);
        return client_no_memory();
    }

    return give_up_waiting(client, reply_by);
}

/* How far one request has got through the endpoints. */
typedef struct {
    bool repeatable;
    int endpoints;
    int64_t deadline, connect_by;
    int64_t share_ms; /* the most that one attempt may take */
    int tried, refusals;
} retry_state;

static retry_state start_retries(const client_settings *settings, unsigned flags) {
    int64_t now = steady_ms();
    retry_state retries = {
        .repeatable = flags & PKSEED_REPEATABLE,
        .endpoints = settings->count,
        .deadline = now + settings->total_ms,
        .connect_by = now + MIN(settings->total_ms, settings->connect_ms),
        .share_ms = settings->total_ms,
    };

    /* A silent daemon may use only its share of the time, so that the others get theirs. */
    if (retries.repeatable)
        retries.share_ms = MAX(settings->total_ms / settings->count, 1);

    return retries;
}

static bool may_try_again(const retry_state *retries, pkseed_status last) {
    bool was_sent = last != PKSEED_UNREACHABLE;
    if (was_sent && !retries->repeatable)
        return false;

    int64_t now = steady_ms();
    if (now >= retries->deadline || retries->refusals == retries->endpoints)
        return false;

    return now < retries->connect_by || retries->tried < retries->endpoints;
}

pkseed_status client_ask_text(pkseed_client *client, const char *request, unsigned flags,
                              json_t **reply) {
    retry_state retries = start_retries(&client->settings, flags);
    fault outcome = {PKSEED_UNREACHABLE, ""};
    pkseed_status status;
    *reply = NULL;

    do {
        int64_t now = steady_ms();
        int64_t reply_by = MIN(retries.deadline, now + retries.share_ms);
        int64_t connect_by = MIN(reply_by, now + CONNECT_SLICE_MS);

        json_t *answer = NULL;
        status = attempt(client, request, connect_by, reply_by, &answer);

        /* That a daemon is unreachable says less than whatever came of another. */
        if (status != PKSEED_UNREACHABLE || outcome.status == PKSEED_UNREACHABLE) {
            json_decref(*reply);
            *reply = answer;
            outcome = *client_fault();
            outcome.status = status;
        }

        if (!status_allows_retry(status))
            return status;

        retries.tried++;
        if (answer)
            retries.refusals++;
        client->current = (client->current + 1) % retries.endpoints;
    } while (may_try_again(&retries, status));

    *client_fault() = outcome;
    return outcome.status;
}

/* Only errno tells if memory ran out, since jansson may go on and leave something out. */
static pkseed_status dump(const json_t *value, char **text) {
    errno = 0;
    *text = json_dumps(value, JSON_COMPACT);

    if (errno == ENOMEM) {
        free(*text);
        *text = NULL;
        return client_no_memory();
    }

    return PKSEED_OK;
}

pkseed_status client_ask(pkseed_client *client, const json_t *request, unsigned flags,
                         json_t **reply) {
    *reply = NULL;

    char *text;
    pkseed_status status = dump(request, &text);
    if (status != PKSEED_OK)
        return status;
    if (!text)
        return REFUSE(PKSEED_BAD_REQUEST, "a required argument is NULL, or text is not UTF-8");

    status = client_ask_text(client, text, flags, reply);
    free(text);

    return status;
}

pkseed_status pkseed_call(pkseed_client *client, const char *request, unsigned flags,
                          char **reply) {
    json_auto_t *answer = NULL;
    pkseed_status status = client_ask_text(client, request, flags, &answer);

    pkseed_status dumped = dump(answer, reply);
    if (dumped != PKSEED_OK)
        return dumped;

    return status;
}
