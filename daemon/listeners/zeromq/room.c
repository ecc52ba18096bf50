/* When connections or memory run short, the client that has the most gives some up, so that a
 * fault in one application harms no other. */
#include "daemon/listeners/zeromq/server.h"

#include "daemon/listeners/address.h"

#include <fcntl.h>
#include <unistd.h>
#include <utlist.h>

enum { UNFINISHED_MOST = 32 << 20, UNREAD_MOST = UNREAD_TOTAL + (32 << 20) };

static unsigned greediest_client(const zeromq *all, unsigned newcomer) {
    unsigned found = newcomer;
    int most = all->peers_by_client[newcomer] + 1;

    for (unsigned each = 0; each < PEER_BUCKETS; each++) {
        if (all->peers_by_client[each] > most) {
            most = all->peers_by_client[each];
            found = each;
        }
    }

    return found;
}

/* One that has never asked loses nothing by it. A client's working connections do not give way
 * to its own new ones. NULL if the newcomer is to go. */
static peer *choose_to_cut_off(const zeromq *all, unsigned newcomer) {
    unsigned client = greediest_client(all, newcomer);
    peer *oldest = NULL;

    peer *each;
    DL_FOREACH (all->peers, each) {
        if (each->client != client)
            continue;
        if (!each->has_asked)
            return each;
        if (!oldest)
            oldest = each;
    }

    return client == newcomer ? NULL : oldest;
}

/* ZeroMQ may have half of the kept descriptors, since it is how an operator gets in. */
static bool has_room(const zeromq *all, int socket) {
    if (all->peer_count >= all->connections->most)
        return false;

    return address_leaves_room(socket - KEPT_DESCRIPTORS / 2);
}

int room_admit(zeromq *all, int socket, unsigned client) {
    if (has_room(all, socket))
        return socket;

    runtime_event(all->runtime, LEVEL_WARNING, "client_cut_off",
                  "there is room for no more than %jd ZeroMQ connections: see zeromq_connections "
                  "and ulimit -n",
                  all->peer_count);

    /* It takes the descriptor that is freed, or newcomers would creep into the kept ones. */
    int moved = -1;
    peer *chosen = choose_to_cut_off(all, client);
    if (chosen) {
        peer_close(chosen);
        moved = fcntl(socket, F_DUPFD_CLOEXEC, 0);
    }

    close(socket);
    return moved;
}

typedef size_t measure(const peer *each);

static size_t unfinished_bytes(const peer *each) {
    return each->input.capacity;
}

static size_t unread_bytes(const peer *each) {
    return each->unread;
}

static unsigned client_holding_most(const zeromq *all, measure *held) {
    size_t by_client[PEER_BUCKETS] = {0};
    unsigned found = 0;

    const peer *each;
    DL_FOREACH (all->peers, each) {
        by_client[each->client] += held(each);
        if (by_client[each->client] > by_client[found])
            found = each->client;
    }

    return found;
}

static void cut_off_largest(zeromq *all, measure *held, const char *what) {
    unsigned client = client_holding_most(all, held);
    peer *largest = NULL;

    peer *each;
    DL_FOREACH (all->peers, each) {
        if (each->client != client)
            continue;
        if (!largest || held(each) > held(largest))
            largest = each;
    }

    if (!largest)
        return;

    runtime_event(all->runtime, LEVEL_WARNING, "client_cut_off",
                  "a client of %.300s held too much memory in %s", largest->through->address, what);
    peer_close(largest);
}

void room_reclaim_memory(zeromq *all) {
    while (all->unfinished > UNFINISHED_MOST)
        cut_off_largest(all, unfinished_bytes, "unfinished messages");

    while (all->unread > UNREAD_MOST)
        cut_off_largest(all, unread_bytes, "unread replies");
}
