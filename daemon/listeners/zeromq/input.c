/* Reading from a connection, and cutting off one that sends what it may not. */
#include "daemon/listeners/zeromq/server.h"

#include <errno.h>
#include <sys/socket.h>

/* From one connection, before the others and the store get their turn. */
enum { BYTES_A_TURN = 8192 };

static void cut_off(peer *self, zmtp_outcome reason) {
    runtime *runtime = self->owner->runtime;

    if (reason == ZMTP_UNKNOWN_KEY)
        runtime_event(runtime, LEVEL_WARNING, "key_refused",
                      "a client's key is not in curve_clients_file");
    else if (reason == ZMTP_TOO_LARGE)
        runtime_event(runtime, LEVEL_WARNING, "client_cut_off",
                      "a client of %.300s sent too much without ending its message",
                      self->through->address);

    peer_send(self);
    peer_close(self);
}

/* Handles every whole frame, and sets how many bytes those `used`. Returns what stopped it. */
static zmtp_outcome take_frames(peer *self, char *bytes, size_t size, size_t *used) {
    *used = 0;

    for (;;) {
        size_t length;
        zmtp_frame frame;
        zmtp_outcome outcome = zmtp_read(&self->wire, bytes + *used, size - *used, &length, &frame);
        *used += length;

        if (outcome == ZMTP_FRAME)
            messages_take_frame(self, frame);
        else if (outcome != ZMTP_HANDLED)
            return outcome;
    }
}

/* Whole frames are handled where they were read, and only what is left over is kept. */
static zmtp_outcome take_bytes(peer *self, char *bytes, size_t size) {
    size_t used;
    if (self->input.length > 0) {
        peer_keep_input(self, bytes, size);
        zmtp_outcome outcome = take_frames(self, self->input.data, self->input.length, &used);
        peer_drop_input(self, used);
        return outcome;
    }

    zmtp_outcome outcome = take_frames(self, bytes, size, &used);
    if (used < size)
        peer_keep_input(self, bytes + used, size - used);

    return outcome;
}

/* A holder's name is the same under each of its keys. */
static void note_key(peer *self) {
    const grant *granted = keys_find(self->wire.keys, self->wire.curve.client_key);
    peer_set_client(self, g_str_hash(granted->name) % PEER_BUCKETS);
}

static void receive(peer *self) {
    char bytes[BYTES_A_TURN];
    ssize_t size = recv(self->socket, bytes, sizeof bytes, 0);
    if (size < 0 && (errno == EAGAIN || errno == EINTR))
        return;
    if (size <= 0) {
        peer_close(self);
        return;
    }

    bool was_stranger = self->wire.keys && self->wire.stage != AWAITS_MESSAGES;
    zmtp_outcome outcome = take_bytes(self, bytes, (size_t)size);
    if (outcome != ZMTP_PARTIAL)
        cut_off(self, outcome);
    else if (was_stranger && self->wire.stage == AWAITS_MESSAGES)
        note_key(self);
}

void input_on_traffic(watcher *watcher, uint32_t events) {
    peer *self = watcher->context;
    if (self->socket < 0)
        return;

    if (events != EPOLLOUT)
        receive(self);

    peer_schedule(self);
    room_reclaim_memory(self->owner);
}
