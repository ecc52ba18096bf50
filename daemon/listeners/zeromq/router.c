/* A ROUTER socket's endpoint, options and rights. */
#include "daemon/listeners/zeromq/router.h"

#include "daemon/listeners/address.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zmq.h>

enum {
    /* libzmq hangs up on more, so this is well past what we refuse politely. */
    FRAME_BYTES = 32 << 20,

    REQUESTS_QUEUED = 256,
    REPLIES_QUEUED = 20000,
    LINGER_MS = 200,
};

static bool is_ipc(const router *self) {
    return text_starts(self->endpoint, "ipc://");
}

/* What follows ipc:// or tcp://, which are equally long. */
static const char *address_of(const router *self) {
    return self->endpoint + strlen("ipc://");
}

static bool read_option(router *self, char *option, const char **group, fault *why) {
    char *value = option;
    const char *name = strsep(&value, "=");

    if (value && text_equal(name, "rights"))
        return rights_parse(value, &self->rights, why);

    if (value && text_equal(name, "group") && is_ipc(self)) {
        *group = value;
        return true;
    }

    return fail(why, PKSEED_BAD_REQUEST,
                "listen: unknown option '%.40s'; known are rights=, and group= for ipc://", name);
}

static bool read_options(router *self, char *options, const char **group, fault *why) {
    while (options) {
        char *option = strsep(&options, "&");
        if (!read_option(self, option, group, why))
            return false;
    }

    return true;
}

static int bind_endpoint(router *self, const char *group, fault *why) {
    if (is_ipc(self)) {
        int fd = address_bind_ipc(address_of(self), group, &self->lock, why);
        self->has_file = fd >= 0;
        return fd;
    }

    if (self->curve)
        return address_bind_tcp(address_of(self), NULL, why);

    if (self->rights & RIGHT_ADMIN) {
        fault_set(why, PKSEED_BAD_REQUEST, "listen: tcp:// cannot administer without CURVE");
        return -1;
    }

    const char *exposed = "tcp:// there needs CURVE (curve_key_file, curve_clients_file)";
    return address_bind_tcp(address_of(self), exposed, why);
}

static void set_number(void *socket, int option, int value) {
    zmq_setsockopt(socket, option, &value, sizeof value);
}

/* Has libzmq serve a descriptor that already listens. If it fails, errno says why. */
static bool start_socket(router *self, void *context, int fd) {
    self->socket = must_have(zmq_socket(context, ZMQ_ROUTER));
    self->may_have_input = true;

    set_number(self->socket, ZMQ_USE_FD, fd);
    set_number(self->socket, ZMQ_LINGER, LINGER_MS);
    set_number(self->socket, ZMQ_RCVHWM, REQUESTS_QUEUED);
    set_number(self->socket, ZMQ_SNDHWM, REPLIES_QUEUED);
    set_number(self->socket, ZMQ_TCP_KEEPALIVE, 1);
    zmq_setsockopt(self->socket, ZMQ_MAXMSGSIZE, &(int64_t){FRAME_BYTES}, sizeof(int64_t));

    /* A client with a fixed routing ID comes back before its old connection is known to be dead. */
    set_number(self->socket, ZMQ_ROUTER_HANDOVER, 1);

    if (self->curve) {
        if (!keys_protect(self->curve, self->socket))
            return false;
    }

    int status = zmq_bind(self->socket, self->endpoint);
    return status == 0;
}

bool router_open(router *self, void *context, const char *text, const keys *curve, fault *why) {
    self->lock = -1;
    self->rights = RIGHTS_ALL;
    self->endpoint = duplicate(text);

    char *options = self->endpoint;
    strsep(&options, "?");

    if (text_starts(text, "tcp://")) {
        self->curve = curve;
        if (!curve)
            self->rights = RIGHT_ISSUE | RIGHT_READ;
    } else if (!is_ipc(self)) {
        return fail(why, PKSEED_BAD_REQUEST,
                    "listen: '%.200s' is not ipc://PATH or tcp://HOST:PORT", text);
    }

    const char *group = NULL;
    if (!read_options(self, options, &group, why))
        return false;

    int fd = bind_endpoint(self, group, why);
    if (fd < 0)
        return false;

    if (!start_socket(self, context, fd))
        return fail(why, PKSEED_UNAVAILABLE, "cannot listen on %.300s: %s", self->endpoint,
                    zmq_strerror(errno));

    return true;
}

void router_unlink(router *self) {
    if (self->has_file)
        unlink(address_of(self));

    self->has_file = false;
}

void router_close(router *self) {
    router_unlink(self);
    router_flush(self);

    if (self->socket)
        zmq_close(self->socket);
    if (self->lock >= 0)
        close(self->lock);

    buffer_free(&self->outbox);
    buffer_free(&self->reply);
    free(self->endpoint);
}
