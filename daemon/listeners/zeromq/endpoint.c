/* A listening socket's address, options and rights. */
#include "daemon/listeners/zeromq/server.h"

#include "daemon/listeners/address.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool is_ipc(const endpoint *self) {
    return text_starts(self->address, "ipc://");
}

/* What follows ipc:// or tcp://, which are equally long. */
static const char *place_of(const endpoint *self) {
    return self->address + strlen("ipc://");
}

static bool read_option(endpoint *self, char *option, const char **group, fault *why) {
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

static bool read_options(endpoint *self, char *options, const char **group, fault *why) {
    while (options) {
        char *option = strsep(&options, "&");
        if (!read_option(self, option, group, why))
            return false;
    }

    return true;
}

static int bind_endpoint(endpoint *self, const char *group, fault *why) {
    if (is_ipc(self)) {
        int fd = address_bind_ipc(place_of(self), group, &self->lock, why);
        self->has_file = fd >= 0;
        return fd;
    }

    if (self->keys)
        return address_bind_tcp(place_of(self), NULL, why);

    if (self->rights & RIGHT_ADMIN) {
        fault_set(why, PKSEED_BAD_REQUEST, "listen: tcp:// cannot administer without CURVE");
        return -1;
    }

    const char *exposed = "tcp:// there needs CURVE (curve_key_file, curve_clients_file)";
    return address_bind_tcp(place_of(self), exposed, why);
}

bool endpoint_open(endpoint *self, const char *text, const keys *keys, fault *why) {
    self->socket = -1;
    self->lock = -1;
    self->rights = RIGHTS_ALL;
    self->address = duplicate(text);

    char *options = self->address;
    strsep(&options, "?");

    if (text_starts(text, "tcp://")) {
        self->keys = keys;
        if (!keys)
            self->rights = RIGHT_ISSUE | RIGHT_READ;
    } else if (!is_ipc(self)) {
        return fail(why, PKSEED_BAD_REQUEST,
                    "listen: '%.200s' is not ipc://PATH or tcp://HOST:PORT", text);
    }

    const char *group = NULL;
    if (!read_options(self, options, &group, why))
        return false;

    self->socket = bind_endpoint(self, group, why);
    return self->socket >= 0;
}

void endpoint_unlink(endpoint *self) {
    if (self->has_file)
        unlink(place_of(self));

    self->has_file = false;
}

void endpoint_close(endpoint *self) {
    endpoint_unlink(self);

    if (self->socket >= 0)
        close(self->socket);
    if (self->lock >= 0)
        close(self->lock);

    free(self->address);
}
