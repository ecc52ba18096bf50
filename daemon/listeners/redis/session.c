/* One connection: its bytes, and the order of its replies. */
#include "daemon/listeners/redis/session.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <unistd.h>
#include <utlist.h>

/* Many clients write a whole pipeline before they read, so unread replies must be let pile up. */
enum {
    READ_BYTES = 16 * 1024,
    SLOTS_MAX = 1024,
    COMMANDS_A_TURN = 2048,
    KEPT_BYTES = 64 * 1024,
    SESSION_BYTES = 64 << 20,
    PORT_BYTES = 256 << 20,
};

void session_stir(session *self) {
    if (self->is_stirred)
        return;

    self->is_stirred = true;
    self->next_stirred = self->port->stirred;
    self->port->stirred = self;
}

static void on_socket(watcher *watcher, uint32_t events) {
    session *self = watcher->context;
    session_stir(self);
    self->broken |= events & EPOLLERR || (events & EPOLLHUP && !(events & EPOLLIN));
    if (!(events & EPOLLIN))
        return;

    char block[READ_BYTES];
    ssize_t size = recv(self->fd, block, sizeof block, 0);
    if (size > 0)
        buffer_add(&self->in, block, (size_t)size);
    self->ended |= size == 0;
    self->broken |= size < 0 && errno != EAGAIN && errno != EINTR;
}

static void watch(session *self, uint32_t events) {
    fault ignored;
    if (events != self->watched &&
        !loop_watch(self->port->loop, self->fd, events, &self->watcher, &ignored)) {
        self->broken = true;
        session_stir(self);
    }
    self->watched = events;
}

void session_open(redis *port, int fd) {
    session *self = allocate(sizeof *self);
    *self = (session){.port = port,
                      .fd = fd,
                      .watcher = {on_socket, self},
                      .id = ++port->last_id,
                      .opened_ms = port->runtime->now_ms,
                      .version = 2};
    DL_APPEND(port->sessions, self);
    port->session_count++;

    session_authenticate(self);
    watch(self, EPOLLIN);
}

static void drop_first_slot(session *self) {
    slot *first = self->slots;
    DL_DELETE(self->slots, first);
    self->slot_count--;
    buffer_free(&first->text);
    free(first);
}

/* What still waits is answered to nobody, and its numbers are skipped. */
void session_close(session *self) {
    redis *port = self->port;
    for (redis_request *each = self->waiting; each; each = each->next)
        each->from = NULL;
    while (self->slots)
        drop_first_slot(self);

    buffer *buffers[] = {&self->in,   &self->out,    &self->token,
                         &self->name, &self->queued, &self->script};
    for (size_t i = 0; i < COUNT_OF(buffers); i++)
        buffer_free(buffers[i]);

    DL_DELETE(port->sessions, self);
    port->session_count--;
    port->buffered -= self->counted;
    grant_release(self->grant);
    close(self->fd);
    free(self);
}

buffer *session_reply(session *self) {
    if (!self->slots)
        return &self->out;

    slot *added = allocate(sizeof *added);
    added->done = true;
    DL_APPEND(self->slots, added);
    self->slot_count++;
    return &added->text;
}

static void collect_replies(session *self) {
    while (self->slots && self->slots->done) {
        buffer_add(&self->out, buffer_text(&self->slots->text), self->slots->text.length);
        drop_first_slot(self);
    }
    self->behind_barrier &= self->slots != NULL;
}

static void shrink(buffer *text, size_t used) {
    if (used > 0)
        memmove(text->data, text->data + used, text->length - used);
    buffer_cut(text, text->length - used);
    if (text->length == 0 && text->capacity > KEPT_BYTES)
        buffer_free(text);
}

/* An EXEC's commands come before any that have arrived since. True if it stopped for want of input.
 */
static bool run_commands(session *self) {
    resp_command *command = &self->port->command;
    size_t done = 0, used = 0;
    int turn = 0;
    bool starved = false;

    for (; !self->closing && !self->behind_barrier && self->slot_count < SLOTS_MAX &&
           turn < COMMANDS_A_TURN;
         turn++) {
        bool scripted = self->script_done < self->script.length;
        const buffer *from = scripted ? &self->script : &self->in;
        size_t *at = scripted ? &self->script_done : &done;
        const char *problem, *start = buffer_text(from) + *at;

        resp_outcome outcome = resp_read(start, from->length - *at, command, &used, &problem);
        if (outcome == RESP_BROKEN)
            resp_add_error(session_reply(self), "ERR", "Protocol error: %s", problem);
        self->closing |= outcome == RESP_BROKEN;
        starved = outcome == RESP_PARTIAL;
        if (outcome != RESP_WHOLE ||
            (command->count > 0 && !commands_run(self, command, (resp_word){start, used})))
            break;
        *at += used;
        turn = self->has_had_turn ? COMMANDS_A_TURN - 1 : turn;
        self->has_had_turn = false;
    }

    shrink(&self->in, done);
    if (self->script_done == self->script.length && self->script.data) {
        buffer_free(&self->script);
        self->script_done = 0;
    }
    if (turn == COMMANDS_A_TURN)
        session_stir(self);
    return starved;
}

static void write_replies(session *self) {
    size_t size = self->out.length - self->written;
    ssize_t sent = size ? send(self->fd, self->out.data + self->written, size, MSG_DONTWAIT) : 0;
    self->broken |= sent < 0 && errno != EAGAIN && errno != EINTR;
    self->written += (size_t)MAX(sent, 0);

    if (self->written >= self->out.length - self->written) {
        shrink(&self->out, self->written);
        self->written = 0;
    }
}

/* When all together hold too much, those that hold more than a little go. */
static bool holds_too_much(session *self) {
    size_t held = self->in.length + self->out.length - self->written + self->queued.length +
                  self->script.length;
    self->port->buffered += held - self->counted;
    self->counted = held;
    return held > (self->port->buffered > PORT_BYTES ? KEPT_BYTES : SESSION_BYTES);
}

void session_serve(session *self) {
    collect_replies(self);
    bool starved = !self->broken && run_commands(self);
    write_replies(self);
    if (holds_too_much(self) && !self->broken) {
        runtime_event(self->port->runtime, LEVEL_WARNING, "redis_client_cut",
                      "a Redis client has not read %zu bytes of replies", self->counted);
        self->broken = true;
    }

    bool unsent = self->out.length > 0,
         finished = (self->closing || (self->ended && starved)) && !self->slots && !unsent;
    if (!self->broken && !finished)
        watch(self, (starved && !self->ended ? EPOLLIN : 0) | (unsent ? EPOLLOUT : 0));
    else if (!self->is_stirred)
        session_close(self);
}
