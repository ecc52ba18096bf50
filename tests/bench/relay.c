/* relay PORT TARGET MICROSECONDS: a loopback relay that holds back what is sent to the target, and
 * so stands in for a network. One thread, to take little from what is being measured. */
#include "common/base/clock.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <unistd.h>
#include <utlist.h>

enum { FDS = 4096, EVENTS = 256 };

/* An empty one closes the connection. */
typedef struct parcel {
    struct parcel *prev, *next;
    int64_t due_us;
    int to;
    size_t size;
    char bytes[];
} parcel;

static int partner[FDS], epoll;
static bool is_client[FDS];
static parcel *delayed;

static struct sockaddr_in loopback(const char *port) {
    return (struct sockaddr_in){
        AF_INET, htons((uint16_t)strtol(port, NULL, 10)), {htonl(INADDR_LOOPBACK)}, {0}};
}

static void watch(int fd, int other, bool client) {
    partner[fd] = other;
    is_client[fd] = client;
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    epoll_ctl(epoll, EPOLL_CTL_ADD, fd, &(struct epoll_event){EPOLLIN, {.fd = fd}});
}

static void admit(int door, const struct sockaddr_in *target) {
    int near = accept(door, NULL, NULL), far = socket(AF_INET, SOCK_STREAM, 0);
    if (near < 0 || far < 0 || far >= FDS ||
        connect(far, (const struct sockaddr *)target, sizeof *target) != 0)
        exit(1);

    watch(near, far, true);
    watch(far, near, false);
}

static void pass_on(int fd, int64_t delay_us) {
    static char bytes[1 << 18];
    if (partner[fd] < 0)
        return;
    ssize_t got = read(fd, bytes, sizeof bytes);
    size_t size = got > 0 ? (size_t)got : 0;
    if (size > 0 && !is_client[fd]) {
        send(partner[fd], bytes, size, 0);
        return;
    }

    parcel *made = malloc(sizeof *made + size);
    *made = (parcel){.due_us = steady_us() + delay_us, .to = partner[fd], .size = size};
    memcpy(made->bytes, bytes, size);
    DL_APPEND(delayed, made);
    if (size == 0) {
        epoll_ctl(epoll, EPOLL_CTL_DEL, made->to, NULL);
        close(fd);
        partner[fd] = partner[made->to] = -1;
    }
}

static void deliver_due(void) {
    while (delayed && delayed->due_us <= steady_us()) {
        parcel *first = delayed;
        DL_DELETE(delayed, first);
        if (first->size > 0)
            send(first->to, first->bytes, first->size, 0);
        else
            close(first->to);
        free(first);
    }
}

int main(int argc, char **argv) {
    if (argc != 4)
        return 2;
    struct sockaddr_in own = loopback(argv[1]), target = loopback(argv[2]);
    int door = socket(AF_INET, SOCK_STREAM, 0);
    if (door < 0 || bind(door, (struct sockaddr *)&own, sizeof own) != 0 || listen(door, FDS) != 0)
        return 1;

    signal(SIGPIPE, SIG_IGN);
    prctl(PR_SET_TIMERSLACK, 1);
    epoll = epoll_create1(0);
    watch(door, -1, false);
    for (int64_t delay_us = strtol(argv[3], NULL, 10);; deliver_due()) {
        struct epoll_event ready[EVENTS];
        int64_t left_us = delayed ? delayed->due_us - steady_us() : 999999;
        int count = epoll_pwait2(epoll, ready, EVENTS,
                                 &(struct timespec){0, left_us > 0 ? left_us * 1000 : 0}, NULL);

        for (int i = 0; i < count; i++)
            if (ready[i].data.fd == door)
                admit(door, &target);
            else
                pass_on(ready[i].data.fd, delay_us);
    }
}
