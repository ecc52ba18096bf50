/* A session's socket: reading its commands, giving them their turn, and sending the replies. */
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

static bool is_passing(int error) {
    return error == EAGAIN || error == EINTR;
}

static void read_input(session *self) {
    char block[READ_BYTES];
    ssize_t size = recv(self->fd, block, sizeof block, 0);

    if (size > 0)
        buffer_add(&self->in, block, (size_t)size);
    else if (size == 0)
        self->ended = true;
    else if (!is_passing(errno))
        self->broken = true;
}

static void on_socket(watcher *watcher, uint32_t events) {
    session *self = watcher->context;
    session_schedule(self);

    if (events & EPOLLERR)
        self->broken = true;

    if (events & EPOLLIN)
        read_input(self);
    else if (events & EPOLLHUP)
        self->broken = true;
}

static void watch(session *self, uint32_t events) {
    if (events == self->watched)
        return;
    self->watched = events;

    fault ignored;
    if (!loop_watch(self->port->loop, self->fd, events, &self->watcher, &ignored)) {
        self->broken = true;
        session_schedule(self);
    }
}

void connection_open(redis *port, int fd) {
    port->last_id++;

    session *self = allocate(sizeof *self);
    self->port = port;
    self->fd = fd;
    self->watcher = (watcher){on_socket, self};
    self->id = port->last_id;
    self->opened_ms = port->runtime->now_ms;
    self->version = 2;

    DL_APPEND(port->sessions, self);
    port->session_count++;

    session_authenticate(self);
    watch(self, EPOLLIN);
}

void connection_close(session *self) {
    redis *port = self->port;
    session_drop_replies(self);

    DL_DELETE(port->sessions, self);
    port->session_count--;
    port->buffered -= self->counted;

    buffer_free(&self->in);
    buffer_free(&self->out);
    buffer_free(&self->token);
    buffer_free(&self->name);
    buffer_free(&self->queued);
    buffer_free(&self->executing);

    grant_release(self->grant);
    close(self->fd);
    free(self);
}

static void drop_front(buffer *text, size_t size) {
    if (size > 0)
        memmove(text->data, text->data + size, text->length - size);
    buffer_cut(text, text->length - size);

    if (text->length == 0 && text->capacity > KEPT_BYTES)
        buffer_free(text);
}

/* Why commands stopped being run, if they did. */
typedef enum { RAN, NEEDS_INPUT, HELD_UP, TURN_OVER } progress;

/* Runs the command at `*at`, and moves that past it. */
static progress run_next(session *self, const buffer *from, size_t *at) {
    resp_command *command = &self->port->command;
    const char *start = buffer_text(from) + *at;
    const char *problem;
    size_t size;

    resp_outcome outcome = resp_read(start, from->length - *at, command, &size, &problem);
    if (outcome == RESP_PARTIAL)
        return NEEDS_INPUT;

    if (outcome == RESP_BROKEN) {
        resp_add_error(session_reply(self), "ERR", "Protocol error: %s", problem);
        self->closing = true;
        return HELD_UP;
    }

    self->in_hand.raw = (resp_word){start, size};
    self->in_hand.bytes_after = from->length - *at - size;
    self->in_hand.copies_run = 0;

    if (command->count > 0) {
        if (!commands_run(self, command))
            return HELD_UP;
    }

    *at += size * (1 + self->in_hand.copies_run);
    return RAN;
}

/* `*consumed` counts the bytes of input that have been run. */
static progress run_turn(session *self, size_t *consumed) {
    for (int i = 0; i < COMMANDS_A_TURN; i++) {
        if (self->closing || self->awaits_replies || self->slot_count >= SLOTS_MAX)
            return HELD_UP;

        /* An EXEC's commands come before any that have arrived since. */
        progress outcome;
        if (self->executed < self->executing.length)
            outcome = run_next(self, &self->executing, &self->executed);
        else
            outcome = run_next(self, &self->in, consumed);
        if (outcome != RAN)
            return outcome;

        if (self->has_had_turn) {
            self->has_had_turn = false;
            break;
        }
    }

    return TURN_OVER;
}

static progress run_commands(session *self) {
    if (self->broken)
        return HELD_UP;

    size_t consumed = 0;
    progress outcome = run_turn(self, &consumed);
    drop_front(&self->in, consumed);

    if (self->executing.data && self->executed == self->executing.length) {
        buffer_free(&self->executing);
        self->executed = 0;
    }

    if (outcome == TURN_OVER)
        session_schedule(self);

    return outcome;
}

static size_t unsent_bytes(const session *self) {
    return self->out.length - self->written;
}

static void write_replies(session *self) {
    if (unsent_bytes(self) > 0) {
        const char *unsent = self->out.data + self->written;
        ssize_t sent = send(self->fd, unsent, unsent_bytes(self), MSG_DONTWAIT);

        if (sent >= 0)
            self->written += (size_t)sent;
        else if (!is_passing(errno))
            self->broken = true;
    }

    /* Only once half has gone, so that a slow reader does not have the rest moved at every write.
     */
    if (self->written >= unsent_bytes(self)) {
        drop_front(&self->out, self->written);
        self->written = 0;
    }
}

/* When all together hold too much, those that hold more than a little go. */
static void limit_memory(session *self) {
    redis *port = self->port;
    size_t held =
        self->in.length + unsent_bytes(self) + self->queued.length + self->executing.length;

    port->buffered -= self->counted;
    port->buffered += held;
    self->counted = held;

    size_t allowed = port->buffered > PORT_BYTES ? KEPT_BYTES : SESSION_BYTES;
    if (held > allowed && !self->broken) {
        runtime_event(port->runtime, LEVEL_WARNING, "redis_client_cut",
                      "a Redis client has not read %zu bytes of replies", held);
        self->broken = true;
    }
}

static bool is_over(const session *self, progress outcome) {
    if (self->broken)
        return true;
    if (self->slots || self->out.length > 0)
        return false;
    if (self->closing)
        return true;

    return self->ended && outcome == NEEDS_INPUT;
}

void connection_serve(session *self) {
    session_collect_replies(self);
    progress outcome = run_commands(self);
    write_replies(self);
    limit_memory(self);

    if (is_over(self, outcome)) {
        if (!self->is_scheduled) /* else the port's list still has it, and its next turn closes it
                                  */
            connection_close(self);
        return;
    }

    uint32_t events = 0;
    if (outcome == NEEDS_INPUT && !self->ended)
        events |= EPOLLIN;
    if (self->out.length > 0)
        events |= EPOLLOUT;

    watch(self, events);
}
