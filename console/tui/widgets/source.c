#include "console/tui/widgets/source.h"

#include "common/base/clock.h"
#include "common/protocol/protocol.h"

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/eventfd.h>

enum { REFRESH_MS = 900, OVERDUE_MS = 2000, REPLY_MS = 10000, CONNECT_MS = 500, REST_FACTOR = 4 };

/* From `go` until `done`, the rest of this is the thread's alone. */
struct source_thread {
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
    news = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);

    return news;
}

static void *ask_for_ever(void *argument) {
    source_thread *self = argument;

    sigset_t all; /* signals are to wake the main thread */
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, NULL);

    while (sem_wait(&self->go) == 0) {
        pkseed_status status = client_ask(self->client, self->request, 0, &self->reply);
        if (status == PKSEED_OK)
            self->problem = (fault){0};
        else
            self->problem = *client_fault();

        self->done = true;
        eventfd_write(news, 1);
    }

    return NULL;
}

static source_thread *start_thread(void) {
    source_thread *self = allocate(sizeof *self);
    self->client = must_have(client_copy(settings));
    pkseed_set_deadline(self->client, REPLY_MS, CONNECT_MS);
    sem_init(&self->go, 0, 0);

    pthread_t thread;
    if (pthread_create(&thread, NULL, ask_for_ever, self) != 0)
        out_of_memory();
    pthread_detach(thread);

    return self;
}

bool source_send(source *self, json_t *request) {
    if (self->asking) {
        json_decref(request);
        return false;
    }

    if (!self->thread)
        self->thread = start_thread();

    json_decref(self->asked);
    self->asked = request;
    self->asked_ms = steady_ms();
    self->asking = true;

    self->thread->request = request;
    sem_post(&self->thread->go);

    return true;
}

static void keep_reply(source *self, json_t *TAKEN reply, int64_t now_ms) {
    json_decref(self->reply);
    self->reply = reply;
    self->reply_ms = now_ms;

    json_decref(self->answered);
    self->answered = json_incref(self->asked);

    /* A listing that is costly to the store is asked for less often. */
    int64_t took_ms = MIN(now_ms - self->asked_ms, OVERDUE_MS);
    self->due_ms = now_ms + MAX(REFRESH_MS, took_ms * REST_FACTOR);
    if (self->is_costly)
        self->due_ms = INT64_MAX;
}

bool source_collect(source *self) {
    if (!self->asking || !self->thread->done)
        return false;

    self->thread->done = false;
    self->asking = false;
    self->problem = self->thread->problem;

    if (self->problem.status == PKSEED_OK) {
        keep_reply(self, self->thread->reply, steady_ms());
    } else {
        json_decref(self->thread->reply);
        self->due_ms = steady_ms() + REFRESH_MS;
    }

    return true;
}

void source_follow(source *self, json_t *request) {
    source_collect(self);

    bool due = steady_ms() >= self->due_ms || self->asked_ms < changed_ms;
    if (due || !json_equal(request, self->asked))
        source_send(self, request);
    else
        json_decref(request);
}

void sources_hurry(void) {
    changed_ms = steady_ms();
}

bool source_is_stale(const source *self) {
    if (self->problem.status != PKSEED_OK)
        return true;

    return self->asking && !self->is_costly && steady_ms() - self->asked_ms > OVERDUE_MS;
}
