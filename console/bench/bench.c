/* pkseed bench: one thread keeps requests in flight on many connections. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <unistd.h>
#include <zmq.h>

#include "common/base/clock.h"
#include "console/bench/load_results.h"
#include "console/commands/command.h"

enum {
    PATIENCE_MS = 5000,
    EVENTS_AT_ONCE = 64,
    FIRST_TENANT = 1000000, /* so that all are as long as the first level of their rule */
    TYPE_STRIDE = 1000003   /* a prime: visits every type, in no easy order */
};

/* Travels in the envelope, since replies can overtake each other. */
typedef struct {
    int64_t sent_us, type;
} stamp;

/* Requests are put together as text, which is much faster than making JSON for each. */
typedef struct {
    buffer start;       /* of every request, up to the end of the type's name */
    const char *spread; /* what comes before the number of the type or tenant, if there is one */
    int64_t first_spread, spread_over;
    int64_t count;
    int64_t first_key; /* from the clock, so that no run repeats another's keys */
    bool typed, keys, tags;
} request_plan;

typedef struct {
    request_plan plan;
    void *context, **sockets;
    int clients, events;
    int64_t sent, in_flight, stop_us;
    buffer text; /* of the request or reply in hand */
    load_results received;
} load;

/* `serial` counts the requests, from 1. */
static void write_request(const request_plan *plan, int64_t type, int64_t serial, buffer *text) {
    buffer_cut(text, 0);
    buffer_add(text, plan->start.data, plan->start.length);

    if (plan->typed) {
        if (plan->spread) {
            buffer_add_text(text, plan->spread);
            buffer_add_number(text, plan->first_spread + type);
        }
        if (plan->keys) {
            buffer_add_text(text, "\",\"key\":\"");
            buffer_add_number(text, plan->first_key + serial);
        }
        buffer_add_text(text, "\"");
    }

    if (plan->tags) {
        buffer_add_text(text, ",\"tag\":");
        buffer_add_number(text, serial);
    }

    buffer_add_text(text, "}");
}

static void send_request(load *self, void *socket, int64_t now_us) {
    stamp mark = {now_us, self->sent * TYPE_STRIDE % self->plan.spread_over};
    self->sent++;
    write_request(&self->plan, mark.type, self->sent, &self->text);

    zmq_send(socket, &mark, sizeof mark, ZMQ_SNDMORE);
    zmq_send(socket, "", 0, ZMQ_SNDMORE);
    if (zmq_send(socket, self->text.data, self->text.length, 0) >= 0)
        self->in_flight++;
}

static int receive_all(load *self, void *socket) {
    zmq_msg_t frame;
    zmq_msg_init(&frame);

    stamp mark;
    int count = 0;
    while (zmq_recv(socket, &mark, sizeof mark, ZMQ_DONTWAIT) >= 0) {
        zmq_msg_recv(&frame, socket, 0); /* the empty frame that ends the envelope */
        zmq_msg_recv(&frame, socket, 0);
        int64_t took_us = steady_us() - mark.sent_us;

        buffer_cut(&self->text, 0);
        buffer_add(&self->text, zmq_msg_data(&frame), zmq_msg_size(&frame));

        int64_t type = self->plan.typed ? mark.type : 0;
        load_results_add(&self->received, self->text.data, self->text.length, self->plan.count,
                         type, took_us);
        count++;
    }

    zmq_msg_close(&frame);
    self->in_flight -= count;

    return count;
}

/* Ends on a receive that finds nothing, which is what re-arms the socket's descriptor. */
static void replace_answered(load *self, void *socket) {
    for (;;) {
        int answered = receive_all(self, socket);
        if (answered == 0)
            return;

        int64_t now_us = steady_us();
        for (int i = 0; i < answered && now_us < self->stop_us; i++)
            send_request(self, socket, now_us);
    }
}

static void plan_spread(request_plan *plan, const json_t *options, bool codes) {
    int64_t tenants = get_number(options, "tenants", 0);
    if (tenants) {
        plan->spread = codes ? "\",\"parent\":\"" : "\",\"scope\":\"";
        plan->spread_over = tenants;
        plan->first_spread = FIRST_TENANT;
        return;
    }

    plan->spread_over = get_number(options, "types", 1);
    if (plan->spread_over > 1)
        plan->spread = "-";
}

static void plan_start(request_plan *plan, const json_t *options, const char *generator) {
    json_auto_t *request = json_pack("{ss}", "op", generator);
    if (plan->count > 1)
        json_object_set_new(request, "count", json_integer(plan->count));

    if (text_equal(generator, "code")) {
        const char *rule = json_object_get(options, "tenants") ? "7|11" : "12";
        json_object_set_new(request, "rule", json_string(rule));
    }

    /* The type comes last and is left open, so that a number can be added to its name. */
    const char *ending = "}";
    if (plan->typed) {
        const char *type = get_text(options, "type", "pkseed-bench");
        json_object_set_new(request, "type", json_string(type));
        ending = "\"}";
    }

    char *text = must_have(json_dumps(request, JSON_COMPACT));
    buffer_add(&plan->start, text, strlen(text) - strlen(ending));
    free(text);
}

static bool plan_requests(request_plan *plan, const json_t *options, fault *why) {
    const char *generator = get_text(options, "generator", "serial");
    bool codes = text_equal(generator, "code");

    plan->typed = codes || text_equal(generator, "serial");
    if (!plan->typed && !text_equal(generator, "id"))
        return fail(why, PKSEED_BAD_REQUEST, "'generator' is serial, id or code");

    plan->count = get_number(options, "count", 1);
    plan->tags = get_flag(options, "tags");
    plan->keys = get_flag(options, "keys");
    plan->first_key = clock_us(CLOCK_REALTIME) * 1000;

    plan_spread(plan, options, codes);
    plan_start(plan, options, generator);

    return true;
}

static void watch_socket(const load *self, void *socket) {
    int descriptor;
    size_t size = sizeof descriptor;
    zmq_getsockopt(socket, ZMQ_FD, &descriptor, &size);

    struct epoll_event readable = {.events = EPOLLIN, .data.ptr = socket};
    epoll_ctl(self->events, EPOLL_CTL_ADD, descriptor, &readable);
}

/* A failure is left in client_fault. */
static bool dial_all(load *self, const pkseed_client *client) {
    for (int i = 0; i < self->clients; i++) {
        void *socket = client_dial(client, self->context);
        if (!socket)
            return false;
        self->sockets[i] = socket;

        int patience_ms = PATIENCE_MS;
        zmq_setsockopt(socket, ZMQ_SNDTIMEO, &patience_ms, sizeof patience_ms);
        watch_socket(self, socket);

        zmq_pollitem_t connected = {.socket = socket, .events = ZMQ_POLLOUT};
        if (zmq_poll(&connected, 1, PATIENCE_MS) < 1)
            return fail(client_fault(), PKSEED_UNREACHABLE, "no daemon accepts connections at %s",
                        client_endpoint(client));
    }

    return true;
}

static json_t *measure(load *self, const json_t *options) {
    int64_t pipeline = get_number(options, "pipeline", 1);
    int64_t began_us = steady_us();
    self->stop_us = began_us + get_number(options, "seconds", 5) * 1000000;

    for (int i = 0; i < self->clients; i++) {
        for (int64_t sent = 0; sent < pipeline; sent++)
            send_request(self, self->sockets[i], steady_us());
        replace_answered(self, self->sockets[i]);
    }

    while (self->in_flight > 0) {
        struct epoll_event ready[EVENTS_AT_ONCE];
        int count = epoll_wait(self->events, ready, EVENTS_AT_ONCE, PATIENCE_MS);
        if (count == 0)
            break;

        for (int i = 0; i < count; i++)
            replace_answered(self, ready[i].data.ptr);
    }

    self->received.errors += self->in_flight; /* never answered */

    double seconds = (double)(steady_us() - began_us) / 1e6;
    return load_results_report(&self->received, seconds);
}

static int run_load(load *self, const invocation *call) {
    fault why;
    if (!plan_requests(&self->plan, call->options, &why))
        return command_usage_error(call, &why);

    if (!dial_all(self, call->client))
        return command_fail(call, client_fault());

    json_auto_t *report = measure(self, call->options);
    print_reply(call, report);

    return get_flag(report, "ok") ? EXIT_DONE : EXIT_REFUSED;
}

static load *load_new(int clients) {
    load *self = allocate(sizeof *self);
    self->clients = clients;
    self->sockets = allocate((size_t)clients * sizeof *self->sockets);
    self->context = zmq_ctx_new();
    self->events = epoll_create1(EPOLL_CLOEXEC);

    return self;
}

static void load_free(load *self) {
    for (int i = 0; i < self->clients && self->sockets[i]; i++)
        zmq_close(self->sockets[i]);
    zmq_ctx_term(self->context);
    close(self->events);

    buffer_free(&self->plan.start);
    buffer_free(&self->text);
    free(self->sockets);
    free(self);
}

int run_bench(invocation *call) {
    load *self = load_new((int)get_number(call->options, "clients", 1));
    int status = run_load(self, call);
    load_free(self);

    return status;
}
