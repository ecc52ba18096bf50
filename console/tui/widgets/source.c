#include "console/tui/widgets/source.h"

#include "common/base/clock.h"
#include "common/protocol/protocol.h"

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/eventfd.h>

enum { REFRESH_MS = 900, OVERDUE_MS = 2000, REPLY_MS = 10000, CONNECT_MS = 500, REST_FACTOR = 4 };

struct courier {
    pkseed_client *client;
    sem_t go;
    atomic_bool done;
    const json_t *request;
    json_t *reply;
    fault problem;
};

static const pkseed_client *settings;
static int news;
static int64_t changed_ms;

int sources_prepare(const pkseed_client *client) {
    settings = client;
    return news = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
}

static void *carry(void *argument) {
    courier *self = argument;
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, NULL);

    while (sem_wait(&self->go) == 0) {
        pkseed_status status = client_ask(self->client, self->request, 0, &self->reply);
        self->problem = status ? *client_fault() : (fault){0};
        self->done = true;
        eventfd_write(news, 1);
    }
    return NULL;
}

static courier *hire(void) {
    courier *self = allocate(sizeof *self);
    pthread_t thread;
    self->client = must_have(client_copy(settings));
    pkseed_set_deadline(self->client, REPLY_MS, CONNECT_MS);
    sem_init(&self->go, 0, 0);
    must_have(pthread_create(&thread, NULL, carry, self) == 0 ? self : NULL);
    pthread_detach(thread);
    return self;
}

bool source_send(source *self, json_t *request) {
    if (self->asking) {
        json_decref(request);
        return false;
    }

    if (!self->runner)
        self->runner = hire();
    json_decref(self->asked);
    self->runner->request = self->asked = request;
    self->asking = true;
    self->asked_ms = steady_ms();
    sem_post(&self->runner->go);
    return true;
}

bool source_collect(source *self) {
    if (!self->asking || !atomic_exchange(&self->runner->done, false))
        return false;

    int64_t now = steady_ms();
    self->asking = false;
    self->problem = self->runner->problem;
    if (self->problem.status) {
        json_decref(self->runner->reply);
        self->due_ms = now + REFRESH_MS;
        return true;
    }

    json_decref(self->reply);
    json_decref(self->answered);
    self->reply = self->runner->reply;
    self->answered = json_incref(self->asked);
    self->reply_ms = now;

    /* A listing that is costly to the store is asked for less often. */
    self->due_ms = now + MAX(REFRESH_MS, MIN(now - self->asked_ms, OVERDUE_MS) * REST_FACTOR);
    return true;
}

void source_follow(source *self, json_t *request) {
    source_collect(self);
    if (steady_ms() >= self->due_ms || self->asked_ms < changed_ms ||
        !json_equal(request, self->asked))
        source_send(self, request);
    else
        json_decref(request);
}

void sources_hurry(void) {
    changed_ms = steady_ms();
}

bool source_is_stale(const source *self) {
    return self->problem.status || (self->asking && steady_ms() - self->asked_ms > OVERDUE_MS);
}
