#include "daemon/reload_socket.h"

#include "common/base/text.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/un.h>
#include <unistd.h>

enum { BACKLOG = 16, PATIENCE_SECONDS = 30 };

#define DONE "ok"

/* The name is an abstract one, since a state dir may be too deep for a socket's path, or on a file
 * system that has no sockets. Such a name has no mode, so each end checks the other's user. */
typedef struct {
    struct sockaddr_un address;
    uid_t owner;
} meeting_place;

static bool find_place(const char *state_dir, meeting_place *place) {
    SCOPED_BUFFER path = {0};
    buffer_printf(&path, "%s" STATE_LOCK, state_dir);

    struct stat lock;
    if (stat(path.data, &lock) != 0)
        return false;

    *place = (meeting_place){{.sun_family = AF_UNIX}, lock.st_uid};
    snprintf(place->address.sun_path + 1, sizeof place->address.sun_path - 1,
             "pkseedd-reload-%ju-%ju", (uintmax_t)lock.st_dev, (uintmax_t)lock.st_ino);
    return true;
}

static bool is_root_or(int connection, uid_t user) {
    struct ucred peer;
    socklen_t size = sizeof peer;
    if (getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0)
        return false;

    return peer.uid == 0 || peer.uid == user;
}

static bool start_listening(int listener, const char *state_dir) {
    meeting_place place;
    if (listener < 0 || !find_place(state_dir, &place))
        return false;

    int bound = bind(listener, (const struct sockaddr *)&place.address, sizeof place.address);
    if (bound != 0)
        return false;

    return listen(listener, BACKLOG) == 0;
}

int reload_socket_open(const char *state_dir, fault *why) {
    int listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    bool listening = start_listening(listener, state_dir);
    if (listening)
        return listener;

    fault_set(why, PKSEED_UNAVAILABLE, "cannot listen for 'pkseedd --reload': %s", strerror(errno));
    if (listener >= 0)
        close(listener);
    return -1;
}

int reload_socket_accept(int listener) {
    int caller = accept4(listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (caller < 0)
        return -1;
    if (is_root_or(caller, geteuid()))
        return caller;

    reload_socket_answer(caller, &(fault){PKSEED_FORBIDDEN, "only its user or root may reload it"});
    return -1;
}

void reload_socket_answer(int caller, const fault *outcome) {
    const char *text = outcome->status == PKSEED_OK ? DONE : outcome->message;
    send(caller, text, strlen(text), MSG_NOSIGNAL);
    close(caller);
}

static bool reach_daemon(int connection, const char *state_dir) {
    meeting_place place;
    if (connection < 0 || !find_place(state_dir, &place))
        return false;

    struct timeval patience = {.tv_sec = PATIENCE_SECONDS};
    setsockopt(connection, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    setsockopt(connection, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);

    int status = connect(connection, (const struct sockaddr *)&place.address, sizeof place.address);
    if (status != 0)
        return false;

    errno = EPERM;
    return is_root_or(connection, place.owner);
}

static bool ask_through(int connection, const char *state_dir, fault *why) {
    bool reached = reach_daemon(connection, state_dir);
    if (!reached)
        return fail(why, PKSEED_UNREACHABLE, "cannot reach a daemon with the state dir %.300s: %s",
                    state_dir, strerror(errno));

    char reply[MESSAGE_SIZE] = "";
    ssize_t length = recv(connection, reply, sizeof reply - 1, 0);
    if (length <= 0)
        return fail(why, PKSEED_NO_REPLY, "the daemon did not answer");
    if (!text_equal(reply, DONE))
        return fail(why, PKSEED_CONFLICT, "the daemon has changed nothing: %s", reply);

    return true;
}

bool reload_socket_ask(const char *state_dir, fault *why) {
    int connection = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    bool reloaded = ask_through(connection, state_dir, why);

    if (connection >= 0)
        close(connection);
    return reloaded;
}
