#include "daemon/listeners/http/lingering.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

enum { BYTES_A_TURN = 1 << 20 };

static void end_one(lingering_socket *each) {
    close(each->socket);
    each->in_use = false;
}

static void drop_input(watcher *watcher, uint32_t events) {
    lingering_socket *each = watcher->context;
    (void)events;

    ssize_t size = recv(each->socket, NULL, BYTES_A_TURN, MSG_TRUNC | MSG_DONTWAIT);
    if (size == 0 || (size < 0 && errno != EAGAIN))
        end_one(each);
}

static lingering_socket *free_place(lingering *self) {
    for (int i = 0; i < LINGERING_MAX; i++)
        if (!self->all[i].in_use)
            return &self->all[i];

    return NULL;
}

void lingering_add(lingering *self, loop *loop, int socket, int64_t now_ms) {
    lingering_socket *added = free_place(self);
    if (!added)
        return;

    int copy = fcntl(socket, F_DUPFD_CLOEXEC, 0);
    if (copy < 0)
        return;

    *added = (lingering_socket){true, copy, now_ms, {drop_input, added}};
    shutdown(copy, SHUT_WR);

    fault ignored;
    if (!loop_watch(loop, copy, EPOLLIN, &added->input, &ignored))
        end_one(added);
}

void lingering_end(lingering *self, int64_t before_ms) {
    for (int i = 0; i < LINGERING_MAX; i++)
        if (self->all[i].in_use && self->all[i].since_ms < before_ms)
            end_one(&self->all[i]);
}
