#include "daemon/listeners/loop.h"

#include "common/base/clock.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { KINDS_MAX = 8, EVENTS_A_TURN = 256 };

typedef struct {
    const listener_kind *kind;
    void *self;
} listener;

struct loop {
    engine *engine;
    int epoll;
    tokens *tokens;
    unsigned generation;
    listener listeners[KINDS_MAX];
    int count;
};

loop *loop_new(engine *engine, const listener_settings *settings, fault *why) {
    loop *made = allocate(sizeof *made);
    made->engine = engine;

    made->epoll = epoll_create1(EPOLL_CLOEXEC);
    if (made->epoll < 0) {
        fault_set(why, PKSEED_UNAVAILABLE, "cannot start the event loop: %s", strerror(errno));
        loop_free(made);
        return NULL;
    }

    made->tokens = tokens_read(settings->http_token_file, settings->tokens_file, why);
    if (!made->tokens) {
        loop_free(made);
        return NULL;
    }

    return made;
}

const tokens *loop_tokens(const loop *loop) {
    return loop->tokens;
}

unsigned loop_generation(const loop *loop) {
    return loop->generation;
}

bool loop_listen(loop *loop, const listener_kind *kind, const listener_settings *settings,
                 buffer *label, fault *why) {
    void *self = NULL;
    bool opened = kind->open(loop, settings, &self, label, why);

    if (self) { /* even if it failed, so that it is closed */
        loop->listeners[loop->count] = (listener){kind, self};
        loop->count++;
    }

    return opened;
}

static bool reread_listeners(loop *loop, const listener_settings *settings, fault *why) {
    for (int i = 0; i < loop->count; i++) {
        const listener *each = &loop->listeners[i];
        if (!each->kind->reread)
            continue;

        if (!each->kind->reread(each->self, settings, why))
            return false;
    }

    return true;
}

static void settle_listeners(loop *loop, bool keep) {
    for (int i = 0; i < loop->count; i++) {
        const listener *each = &loop->listeners[i];
        if (each->kind->settle)
            each->kind->settle(each->self, keep);
    }
}

bool loop_reload(loop *loop, const listener_settings *settings, fault *why) {
    tokens *fresh = tokens_read(settings->http_token_file, settings->tokens_file, why);
    if (!fresh)
        return false;

    if (tokens_required(loop->tokens) && !tokens_required(fresh)) {
        tokens_free(fresh);
        return fail(why, PKSEED_BAD_REQUEST, "doing without tokens needs a restart");
    }

    if (!reread_listeners(loop, settings, why)) {
        settle_listeners(loop, false);
        tokens_free(fresh);
        return false;
    }

    settle_listeners(loop, true);
    tokens_free(loop->tokens);
    loop->tokens = fresh;
    loop->generation++;

    return true;
}

engine *loop_engine(const loop *loop) {
    return loop->engine;
}

void loop_read_clock(loop *loop) {
    engine_set_time(loop->engine, wall_ms(), steady_us());
}

bool loop_watch(loop *loop, int fd, uint32_t events, watcher *watcher, fault *why) {
    struct epoll_event wanted = {.events = events, .data.ptr = watcher};

    int status = epoll_ctl(loop->epoll, EPOLL_CTL_ADD, fd, &wanted);
    if (status != 0 && errno == EEXIST)
        status = epoll_ctl(loop->epoll, EPOLL_CTL_MOD, fd, &wanted);
    if (status != 0)
        return fail(why, PKSEED_UNAVAILABLE, "cannot watch a descriptor: %s", strerror(errno));

    return true;
}

void loop_turn(loop *loop, bool may_sleep, int timeout_ms) {
    if (!may_sleep)
        timeout_ms = 0;

    for (int i = 0; i < loop->count; i++) {
        const listener *each = &loop->listeners[i];
        bool has_more = each->kind->flush(each->self);
        if (has_more)
            timeout_ms = 0;
    }

    struct epoll_event ready[EVENTS_A_TURN];
    int count = epoll_wait(loop->epoll, ready, EVENTS_A_TURN, timeout_ms);
    loop_read_clock(loop);

    for (int i = 0; i < count; i++) {
        watcher *woken = ready[i].data.ptr;
        woken->ready(woken, ready[i].events);
    }

    for (int i = 0; i < loop->count; i++) {
        const listener *each = &loop->listeners[i];
        each->kind->serve(each->self);
    }
}

void loop_unlink(loop *loop) {
    for (int i = 0; i < loop->count; i++) {
        const listener *each = &loop->listeners[i];
        if (each->kind->unlink)
            each->kind->unlink(each->self);
    }
}

void loop_free(loop *loop) {
    for (int i = loop->count - 1; i >= 0; i--) {
        const listener *each = &loop->listeners[i];
        each->kind->close(each->self);
    }

    if (loop->epoll >= 0)
        close(loop->epoll);

    tokens_free(loop->tokens);
    free(loop);
}
