#include "daemon/listeners/loop.h"

#include "common/base/clock.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { KINDS_MAX = 8, EVENTS_A_TURN = 256 };

struct loop {
    engine *engine;
    int epoll;
    tokens *tokens;
    unsigned generation;
    struct {
        const listener_kind *kind;
        void *self;
    } listeners[KINDS_MAX];
    int count;
};

loop *loop_new(engine *engine, const listener_settings *settings, fault *why) {
    loop *made = allocate(sizeof *made);
    made->engine = engine;
    made->epoll = epoll_create1(EPOLL_CLOEXEC);
    if (made->epoll < 0)
        fault_set(why, PKSEED_UNAVAILABLE, "cannot start the event loop: %s", strerror(errno));
    else if ((made->tokens = tokens_read(settings->http_token_file, settings->tokens_file, why)))
        return made;

    loop_free(made);
    return NULL;
}

const tokens *loop_tokens(const loop *loop) {
    return loop->tokens;
}

unsigned loop_generation(const loop *loop) {
    return loop->generation;
}

bool loop_listen(loop *loop, const listener_kind *kind, const listener_settings *settings,
                 buffer *label, fault *why) {
    loop->listeners[loop->count].kind = kind;
    bool opened = kind->open(loop, settings, &loop->listeners[loop->count].self, label, why);
    loop->count += loop->listeners[loop->count].self != NULL;
    return opened;
}

bool loop_reload(loop *loop, const listener_settings *settings, fault *why) {
    tokens *fresh = tokens_read(settings->http_token_file, settings->tokens_file, why);
    bool good = fresh && (tokens_guard(fresh) || !tokens_guard(loop->tokens) ||
                          fail(why, PKSEED_BAD_REQUEST, "doing without tokens needs a restart"));
    for (int i = 0; good && i < loop->count; i++)
        good = !loop->listeners[i].kind->reread ||
               loop->listeners[i].kind->reread(loop->listeners[i].self, settings, why);

    for (int i = 0; i < loop->count; i++)
        if (loop->listeners[i].kind->settle)
            loop->listeners[i].kind->settle(loop->listeners[i].self, good);
    tokens_free(good ? loop->tokens : fresh);
    if (good) {
        loop->tokens = fresh;
        loop->generation++;
    }
    return good;
}

engine *loop_engine(const loop *loop) {
    return loop->engine;
}

void loop_read_clock(loop *loop) {
    engine_set_time(loop->engine, wall_ms(), steady_us());
}

bool loop_watch(loop *loop, int fd, uint32_t events, watcher *watcher, fault *why) {
    struct epoll_event wanted = {events, {.ptr = watcher}};
    return epoll_ctl(loop->epoll, EPOLL_CTL_ADD, fd, &wanted) == 0 ||
           (errno == EEXIST && epoll_ctl(loop->epoll, EPOLL_CTL_MOD, fd, &wanted) == 0) ||
           fail(why, PKSEED_UNAVAILABLE, "cannot watch a descriptor: %s", strerror(errno));
}

void loop_turn(loop *loop, bool may_sleep, int timeout_ms) {
    for (int i = 0; i < loop->count; i++)
        may_sleep &= !loop->listeners[i].kind->flush(loop->listeners[i].self);

    struct epoll_event ready[EVENTS_A_TURN];
    int count = epoll_wait(loop->epoll, ready, EVENTS_A_TURN, may_sleep ? timeout_ms : 0);
    loop_read_clock(loop);

    for (int i = 0; i < count; i++) {
        watcher *woken = ready[i].data.ptr;
        woken->ready(woken, ready[i].events);
    }
    for (int i = 0; i < loop->count; i++)
        loop->listeners[i].kind->serve(loop->listeners[i].self);
}

void loop_unlink(loop *loop) {
    for (int i = 0; i < loop->count; i++)
        if (loop->listeners[i].kind->unlink)
            loop->listeners[i].kind->unlink(loop->listeners[i].self);
}

void loop_free(loop *loop) {
    while (loop->count-- > 0)
        loop->listeners[loop->count].kind->close(loop->listeners[loop->count].self);
    if (loop->epoll >= 0)
        close(loop->epoll);
    tokens_free(loop->tokens);
    free(loop);
}
