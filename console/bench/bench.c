/* pkseed bench: one thread keeps requests in flight on many connections. */
#include "common/base/clock.h"
#include "console/bench/load_results.h"
#include "console/commands/command.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <unistd.h>
#include <zmq.h>

enum {
    PATIENCE_MS = 5000,
    FIRST_TENANT = 1000000, /* so that all are as long as the first level of their rule */
    TYPE_STRIDE = 1000003   /* a prime: visits every type, in no easy order */
};

/* Travels in the envelope, since replies can overtake each other. */
typedef struct {
    int64_t sent_us, type;
} stamp;

typedef struct {
    buffer start; /* of every request, up to the end of the type's name */
    buffer text;
    int64_t count, types, sent, in_flight, stop_us, run;
    const char *spread; /* what comes before the number of the type or tenant, if there is one */
    bool keys, tags, typed;
    tally received;
} load;

static void send_request(load *self, void *socket, int64_t now_us) {
    stamp mark = {now_us, self->sent++ * TYPE_STRIDE % self->types};
    buffer *text = &self->text;
    buffer_cut(text, 0);
    buffer_add(text, self->start.data, self->start.length);
    if (self->typed && self->spread) {
        buffer_add_text(text, self->spread);
        buffer_add_number(text, mark.type + (*self->spread == '-' ? 0 : FIRST_TENANT));
    }
    if (self->typed && self->keys) {
        buffer_add_text(text, "\",\"key\":\"");
        buffer_add_number(text, self->run + self->sent);
    }
    buffer_add_text(text, self->typed ? "\"" : "");
    if (self->tags) {
        buffer_add_text(text, ",\"tag\":");
        buffer_add_number(text, self->sent);
    }
    buffer_add_text(text, "}");

    zmq_send(socket, &mark, sizeof mark, ZMQ_SNDMORE);
    zmq_send(socket, "", 0, ZMQ_SNDMORE);
    self->in_flight += zmq_send(socket, text->data, text->length, 0) >= 0;
}

static int receive_all(load *self, void *socket) {
    stamp mark;
    zmq_msg_t frame;
    int count = 0;
    zmq_msg_init(&frame);

    for (; zmq_recv(socket, &mark, sizeof mark, ZMQ_DONTWAIT) >= 0; count++) {
        zmq_msg_recv(&frame, socket, 0);
        zmq_msg_recv(&frame, socket, 0);
        int64_t took_us = steady_us() - mark.sent_us;
        buffer_cut(&self->text, 0);
        buffer_add(&self->text, zmq_msg_data(&frame), zmq_msg_size(&frame));
        tally_reply(&self->received, self->text.data, self->text.length, self->count,
                    self->typed ? mark.type : 0, took_us);
    }

    zmq_msg_close(&frame);
    self->in_flight -= count;
    return count;
}

/* Ends on a receive that finds nothing, which is what re-arms the socket's descriptor. */
static void drain(load *self, void *socket) {
    for (int count; (count = receive_all(self, socket));)
        for (int64_t now_us = steady_us(); count > 0 && now_us < self->stop_us; count--)
            send_request(self, socket, now_us);
}

static bool describe(const invocation *call, load *self, fault *why) {
    const char *generator = get_text(call->options, "generator", "serial");
    bool code = text_equal(generator, "code");
    self->typed = code || text_equal(generator, "serial");
    if (!self->typed && !text_equal(generator, "id"))
        return fail(why, PKSEED_BAD_REQUEST, "'generator' is serial, id or code");

    self->count = get_number(call->options, "count", 1);
    int64_t tenants = get_number(call->options, "tenants", 0);
    self->types = tenants ? tenants : get_number(call->options, "types", 1);
    self->spread = !tenants ? (self->types > 1 ? "-" : NULL)
                   : code   ? "\",\"parent\":\""
                            : "\",\"scope\":\"";
    self->tags = get_flag(call->options, "tags");
    self->keys = get_flag(call->options, "keys");
    self->run = clock_us(CLOCK_REALTIME) * 1000;

    json_auto_t *request =
        json_pack("{ss so* ss* ss*}", "op", generator, "count",
                  self->count > 1 ? json_integer(self->count) : NULL, "rule",
                  !code     ? NULL
                  : tenants ? "7|11"
                            : "12",
                  "type", self->typed ? get_text(call->options, "type", "pkseed-bench") : NULL);
    char *text = must_have(json_dumps(request, JSON_COMPACT));

    buffer_add(&self->start, text, strlen(text) - (self->typed ? 2 : 1));
    free(text);
    return true;
}

static bool dial_all(const invocation *call, void *context, void **sockets, int clients,
                     int events) {
    for (int i = 0; i < clients; i++) {
        int fd;
        if (!(sockets[i] = client_dial(call->client, context)))
            return false;
        zmq_setsockopt(sockets[i], ZMQ_SNDTIMEO, &(int){PATIENCE_MS}, sizeof(int));
        zmq_getsockopt(sockets[i], ZMQ_FD, &fd, &(size_t){sizeof fd});
        epoll_ctl(events, EPOLL_CTL_ADD, fd, &(struct epoll_event){EPOLLIN, {.ptr = sockets[i]}});
        if (zmq_poll(&(zmq_pollitem_t){sockets[i], 0, ZMQ_POLLOUT, 0}, 1, PATIENCE_MS) < 1)
            return fail(client_fault(), PKSEED_UNREACHABLE, "no daemon accepts connections at %s",
                        client_endpoint(call->client));
    }
    return true;
}

static json_t *measure(const invocation *call, load *self, void **sockets, int clients,
                       int events) {
    int64_t began_us = steady_us();
    self->stop_us = began_us + get_number(call->options, "seconds", 5) * 1000000;
    for (int i = 0; i < clients; i++) {
        for (int64_t sent = 0; sent < get_number(call->options, "pipeline", 1); sent++)
            send_request(self, sockets[i], steady_us());
        drain(self, sockets[i]);
    }

    struct epoll_event ready[64];
    for (int count; self->in_flight > 0 && (count = epoll_wait(events, ready, 64, PATIENCE_MS));)
        for (int i = 0; i < count; i++)
            drain(self, ready[i].data.ptr);

    self->received.errors += self->in_flight; /* never answered */
    return tally_report(&self->received, (double)(steady_us() - began_us) / 1e6);
}

int run_bench(invocation *call) {
    int clients = (int)get_number(call->options, "clients", 1),
        events = epoll_create1(EPOLL_CLOEXEC);
    void *context = zmq_ctx_new(), **sockets = allocate((size_t)clients * sizeof *sockets);
    load *self = allocate(sizeof *self);
    fault why;
    int status;

    if (!describe(call, self, &why)) {
        status = command_usage_error(call, &why);
    } else if (!dial_all(call, context, sockets, clients, events)) {
        status = command_fail(call, client_fault());
    } else {
        json_auto_t *report = measure(call, self, sockets, clients, events);
        print_reply(call, report);
        status = get_flag(report, "ok") ? EXIT_DONE : EXIT_REFUSED;
    }

    for (int i = 0; i < clients && sockets[i]; i++)
        zmq_close(sockets[i]);
    zmq_ctx_term(context);
    close(events);
    buffer_free(&self->start);
    buffer_free(&self->text);
    free(sockets);
    free(self);
    return status;
}
