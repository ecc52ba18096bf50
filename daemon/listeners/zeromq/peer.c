/* A connection's life, what it holds in memory, and its output. */
#include "daemon/listeners/zeromq/server.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>
#include <utlist.h>

enum { OUTPUT_KEPT = 1024 }; /* the memory that an idle connection may keep for replies */

peer *peer_open(const endpoint *through, int socket, unsigned client) {
    zeromq *all = through->owner;
    all->opened++;

    peer *self = allocate(sizeof *self);
    self->owner = all;
    self->through = through;
    self->holders = 1;
    self->socket = socket;
    self->opened_ms = all->runtime->now_ms;
    self->user = NO_USER;
    self->bucket = all->opened % PEER_BUCKETS;
    self->client = client;
    zmtp_begin(&self->wire, through->keys);

    DL_APPEND(all->peers, self);
    all->peer_count++;
    all->peers_by_client[client]++;

    return self;
}

void peer_set_client(peer *self, unsigned client) {
    self->owner->peers_by_client[self->client]--;
    self->owner->peers_by_client[client]++;
    self->client = client;
}

void peer_keep_input(peer *self, const char *bytes, size_t size) {
    self->owner->unfinished -= self->input.capacity;
    buffer_add(&self->input, bytes, size);
    self->owner->unfinished += self->input.capacity;
}

/* What is left moves to a buffer of its own size, so a large frame's memory is not kept. */
void peer_drop_input(peer *self, size_t size) {
    if (size == 0)
        return;

    SCOPED_BUFFER old = self->input;
    self->input = (buffer){0};
    self->owner->unfinished -= old.capacity;

    if (size < old.length)
        peer_keep_input(self, old.data + size, old.length - size);
}

peer *peer_hold(peer *self) {
    self->holders++;
    return self;
}

void peer_release(peer *self) {
    self->holders--;
    if (self->holders > 0)
        return;

    buffer_free(&self->envelope.bytes);
    free(self);
}

static void count_unread(peer *self) {
    self->owner->unread -= self->unread;
    self->unread = self->wire.output.length - self->sent;
    self->owner->unread += self->unread;
}

void peer_schedule(peer *self) {
    count_unread(self);
    if (self->is_scheduled)
        return;

    self->is_scheduled = true;
    self->next_scheduled = self->owner->scheduled;
    self->owner->scheduled = peer_hold(self);
}

/* The loop may still have an event for it in this turn, so the schedule takes over its memory. */
void peer_close(peer *self) {
    zeromq *all = self->owner;
    if (self->socket < 0)
        return;

    close(self->socket);
    self->socket = -1;

    DL_DELETE(all->peers, self);
    all->peer_count--;
    all->peers_by_client[self->client]--;

    peer_drop_input(self, self->input.length);
    zmtp_end(&self->wire);
    self->sent = 0;

    peer_schedule(self);
    self->holders--;
}

/* Moving the rest only once half has gone keeps a long backlog from being copied over and over. */
static void forget_sent(peer *self) {
    buffer *output = &self->wire.output;
    size_t left = output->length - self->sent;
    if (left > self->sent)
        return;

    if (output->capacity > OUTPUT_KEPT) {
        SCOPED_BUFFER old = *output;
        *output = (buffer){0};
        buffer_add(output, old.data + self->sent, left);
    } else {
        memmove(output->data, output->data + self->sent, left);
        buffer_cut(output, left);
    }

    self->sent = 0;
}

/* A failure is left for the next read to find, so that no caller has its input freed under it. */
void peer_send(peer *self) {
    const buffer *output = &self->wire.output;
    size_t left = output->length - self->sent;
    if (left == 0)
        return;

    ssize_t size = send(self->socket, output->data + self->sent, left, MSG_NOSIGNAL);
    if (size >= 0) {
        self->sent += (size_t)size;
    } else if (errno != EAGAIN && errno != EINTR) {
        shutdown(self->socket, SHUT_RDWR);
        self->sent += left;
    }

    forget_sent(self);
    count_unread(self);
}

/* When all together have too much unread, those who have some wait and the others go on. */
bool peer_is_backed_up(const peer *self) {
    if (self->owner->unread > UNREAD_TOTAL)
        return self->unread > 0;

    return self->unread > UNREAD_BY_PEER;
}

/* One that asks on regardless is not read from until it reads, so no reply is dropped. */
static uint32_t wanted_events(const peer *self) {
    if (self->unread > UNREAD_BY_PEER + UNREAD_BY_PEER / 2)
        return EPOLLOUT;

    return self->unread > 0 ? EPOLLIN | EPOLLOUT : EPOLLIN;
}

static void watch(peer *self) {
    uint32_t wanted = wanted_events(self);
    if (wanted == self->watched)
        return;

    fault ignored;
    self->watched = wanted;
    if (!loop_watch(self->owner->loop, self->socket, wanted, &self->traffic, &ignored))
        peer_close(self);
}

void peers_flush(zeromq *all) {
    while (all->scheduled) {
        peer *each = all->scheduled;
        all->scheduled = each->next_scheduled;

        if (each->socket >= 0) {
            peer_send(each);
            watch(each);
        }

        each->is_scheduled = false;
        peer_release(each);
    }
}
