/* The ZeroMQ listener's state, for this folder alone. */
#pragma once

#include "daemon/listeners/loop.h"
#include "daemon/listeners/zeromq/zmtp.h"

enum { ENVELOPE_FRAMES = 16, ENVELOPE_BYTES = 1024 };

/* Past these bytes of replies, a request for a large one is `busy`. */
enum { UNREAD_BY_PEER = 16 << 20, UNREAD_TOTAL = 128 << 20 };

typedef struct zeromq zeromq;

/* One listening socket. */
typedef struct {
    zeromq *owner;
    char *address; /* without its options */
    unsigned rights;
    const keys *keys; /* NULL without CURVE */
    int socket, lock;
    bool has_file;
    watcher arrivals;
    bool accepting;
} endpoint;

/* A message's frames through the first empty one, which go back before its reply. */
typedef struct {
    int frames;
    uint16_t sizes[ENVELOPE_FRAMES];
    buffer bytes;
    bool closed;     /* by an empty frame */
    bool overflowed; /* a frame found no room */
    bool has_extra;  /* frames came after it was closed */
} envelope;

/* A request holds its connection, so its reply can reach no other. */
typedef struct peer peer;
struct peer {
    peer *prev, *next; /* while it is open, oldest first */
    peer *next_scheduled;
    zeromq *owner;
    const endpoint *through;
    int holders;

    int socket; /* -1 once it is closed */
    watcher traffic;
    uint32_t watched;
    bool is_scheduled, has_asked;
    int64_t opened_ms;

    int64_t user;    /* or NO_USER: only a socket file tells */
    unsigned bucket; /* the connection's, for its share of the waiting room */
    unsigned client; /* the bucket of its process or key, for its share of the connections */

    zmtp wire;
    envelope envelope;
    buffer input;  /* a frame that is not whole yet */
    size_t sent;   /* of the wire's output */
    size_t unread; /* the rest of that, as last added to the total */
};

struct zeromq {
    loop *loop;
    engine *engine;
    runtime *runtime;
    keys *keys; /* or NULL */
    endpoint endpoints[ENDPOINTS_MAX];
    int count;
    int64_t checked_ms;

    peer *peers, *scheduled;
    int64_t peer_count;
    int peers_by_client[PEER_BUCKETS];
    unsigned opened;
    limit *connections;

    size_t unfinished, unread; /* bytes of all input, and of all output */
    buffer reply;              /* being made */
};

/* endpoint.c */

/* `text` is ENDPOINT[?rights=RIGHTS][&group=GROUP]. Close the endpoint even if this fails. */
bool endpoint_open(endpoint *self, const char *text, const keys *keys, fault *why);
void endpoint_unlink(endpoint *self);
void endpoint_close(endpoint *self);

/* peer.c: a connection's life, and its output. */

/* The caller sets `traffic`, and then calls peer_schedule. */
peer *peer_open(const endpoint *through, int socket, unsigned client);
void peer_set_client(peer *self, unsigned client);
void peer_keep_input(peer *self, const char *bytes, size_t size);
void peer_drop_input(peer *self, size_t size); /* from the front */
void peer_close(peer *self);                   /* its memory lasts until the next peers_flush */

peer *peer_hold(peer *self);
void peer_release(peer *TAKEN self);

void peer_schedule(peer *self); /* for the next peers_flush; call it after adding output */
void peer_send(peer *self);     /* as much as its socket takes now */
bool peer_is_backed_up(const peer *self);
void peers_flush(zeromq *all);

/* room.c: who must go when there is not enough for all. */

/* Makes room for a client's new connection. Returns its descriptor, which may have changed, or
 * closes it and returns -1. */
int room_admit(zeromq *all, int socket, unsigned client);
void room_reclaim_memory(zeromq *all);

/* arrival.c */

void arrival_take(const endpoint *through, int socket);

/* input.c */

void input_on_traffic(watcher *watcher, uint32_t events);

/* messages.c: requests and their replies. */

void messages_take_frame(peer *from, zmtp_frame frame);
