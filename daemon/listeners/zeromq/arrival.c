/* A new connection, and whose it is. */
#include "daemon/listeners/zeromq/server.h"

#include <netinet/in.h>
#include <netinet/tcp.h>

enum { KEEPALIVE_SECONDS = 300 };

/* On a socket file a client is a process. On a port all are one, until CURVE tells them apart. */
static unsigned client_of(const endpoint *through, int socket, int64_t *user) {
    *user = NO_USER;
    if (!through->has_file)
        return g_str_hash(through->address) % PEER_BUCKETS;

    struct ucred who = {0};
    if (getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &who, &(socklen_t){sizeof who}) == 0)
        *user = who.uid;

    return (who.uid * 31 + (unsigned)who.pid) % PEER_BUCKETS;
}

static void set_port_options(int socket) {
    setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    setsockopt(socket, SOL_SOCKET, SO_KEEPALIVE, &(int){1}, sizeof(int));
    setsockopt(socket, IPPROTO_TCP, TCP_KEEPIDLE, &(int){KEEPALIVE_SECONDS}, sizeof(int));
}

void arrival_take(const endpoint *through, int socket) {
    zeromq *all = through->owner;
    int64_t user;
    unsigned client = client_of(through, socket, &user);

    socket = room_admit(all, socket, client);
    if (socket < 0)
        return;

    if (!through->has_file)
        set_port_options(socket);

    peer *added = peer_open(through, socket, client);
    added->user = user;
    added->traffic = (watcher){input_on_traffic, added};
    peer_schedule(added);

    limit_note_peak(all->connections, all->peer_count, all->runtime->now_ms);
}
