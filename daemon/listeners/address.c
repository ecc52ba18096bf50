#include "daemon/listeners/address.h"

#include "common/base/text.h"
#include "daemon/runtime/files.h"

#include <errno.h>
#include <grp.h>
#include <netdb.h>
#include <netinet/in.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

enum { BACKLOG = 4096, FLAGS = SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC };

enum { KEPT_DESCRIPTORS = 128 };

static int give_up(int fd, const char *where, fault *why) {
    fault_set(why, PKSEED_UNAVAILABLE, "cannot listen on %.300s: %s", where, strerror(errno));
    if (fd >= 0)
        close(fd);
    return -1;
}

static bool is_loopback(const struct addrinfo *found) {
    const void *address = found->ai_addr;
    if (found->ai_family == AF_INET6)
        return IN6_IS_ADDR_LOOPBACK(&((const struct sockaddr_in6 *)address)->sin6_addr);
    return ntohl(((const struct sockaddr_in *)address)->sin_addr.s_addr) >> 24 == IN_LOOPBACKNET;
}

static struct addrinfo *resolve(const char *text, fault *why) {
    const char *port = strrchr(text, ':');
    char host[256];
    int64_t number;
    struct addrinfo *found = NULL;
    if (!port || port == text || !text_number(port + 1, &number) || number < 1 ||
        number > UINT16_MAX) {
        fault_set(why, PKSEED_BAD_REQUEST, "'%.200s' is not HOST:PORT, with a port from 1 to 65535",
                  text);
        return NULL;
    }

    bool bracketed = text[0] == '[' && port[-1] == ']';
    text_copy(host, MIN((size_t)(port - text) + 1 - (bracketed ? 2 : 0), sizeof host),
              text + bracketed);
    int error = getaddrinfo(
        text_equal(host, "*") ? "0.0.0.0" : host, port + 1,
        &(struct addrinfo){.ai_socktype = SOCK_STREAM, .ai_family = bracketed ? AF_INET6 : AF_INET},
        &found);

    if (error)
        fault_set(why, PKSEED_BAD_REQUEST, "cannot listen on %.200s: %s", text,
                  gai_strerror(error));
    return error ? NULL : found;
}

int address_bind_tcp(const char *text, const char *exposed, fault *why) {
    struct addrinfo *found = resolve(text, why);
    int fd = -1;
    if (!found)
        return -1;

    if (exposed && !is_loopback(found))
        fault_set(why, PKSEED_BAD_REQUEST, "%.200s is not loopback: %s", text, exposed);
    else if ((fd = socket(found->ai_family, FLAGS, 0)) < 0 ||
             setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) != 0 ||
             bind(fd, found->ai_addr, found->ai_addrlen) != 0 || listen(fd, BACKLOG) != 0)
        fd = give_up(fd, text, why);

    freeaddrinfo(found);
    return fd;
}

static bool clear_path(const struct sockaddr_un *address, fault *why) {
    const char *path = address->sun_path;
    struct stat found;
    if (lstat(path, &found) != 0)
        return true;
    if (!S_ISSOCK(found.st_mode))
        return fail(why, PKSEED_CONFLICT, "%s exists and is not a socket", path);

    int probe = socket(AF_UNIX, FLAGS, 0);
    bool dead = connect(probe, (const struct sockaddr *)address, sizeof *address) != 0 &&
                errno == ECONNREFUSED;
    close(probe);
    if (!dead)
        return fail(why, PKSEED_CONFLICT, "the socket %s is in use by another program", path);

    unlink(path);
    return true;
}

int address_bind_ipc(const char *path, const char *group, int *lock, fault *why) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    const struct group *members = group ? getgrnam(group) : NULL;
    if (!*path || *path == '@' || strlen(path) >= sizeof address.sun_path) {
        fault_set(why, PKSEED_BAD_REQUEST,
                  "a socket is a file, with a path of 1 to %zu bytes: '%.300s'",
                  sizeof address.sun_path - 1, path);
        return -1;
    }
    if (group && !members) {
        fault_set(why, PKSEED_BAD_REQUEST, "there is no group '%.80s'", group);
        return -1;
    }

    text_copy(address.sun_path, sizeof address.sun_path, path);
    if ((*lock = files_lock(path, ".lock", "socket", why)) < 0 || !clear_path(&address, why))
        return -1;

    int fd = socket(AF_UNIX, FLAGS, 0);
    if (fd < 0 || bind(fd, (const struct sockaddr *)&address, sizeof address) != 0 ||
        (members && chown(path, (uid_t)-1, members->gr_gid) != 0) ||
        chmod(path, members ? 0660 : 0600) != 0 || listen(fd, BACKLOG) != 0)
        return give_up(fd, path, why);
    return fd;
}

bool address_leaves_room(int fd) {
    return fd < sysconf(_SC_OPEN_MAX) - KEPT_DESCRIPTORS;
}
