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

enum { HOST_SIZE = 256 };

/* Reports errno, and closes `fd` if it is open. Returns -1. */
static int give_up(int fd, const char *where, fault *why) {
    fault_set(why, PKSEED_UNAVAILABLE, "cannot listen on %.300s: %s", where, strerror(errno));
    if (fd >= 0)
        close(fd);

    return -1;
}

static bool is_loopback(const void *address) {
    const struct sockaddr *any = address;
    if (any->sa_family == AF_INET6) {
        const struct sockaddr_in6 *ipv6 = address;
        return IN6_IS_ADDR_LOOPBACK(&ipv6->sin6_addr);
    }

    const struct sockaddr_in *ipv4 = address;
    return ntohl(ipv4->sin_addr.s_addr) >> 24 == IN_LOOPBACKNET;
}

bool address_is_loopback(int fd) {
    struct sockaddr_storage address;
    memset(&address, 0, sizeof address);
    getsockname(fd, (struct sockaddr *)&address, &(socklen_t){sizeof address});

    return is_loopback(&address);
}

static bool is_port(const char *text) {
    int64_t number;
    if (!text_number(text, &number))
        return false;

    return number >= 1 && number <= UINT16_MAX;
}

/* Copies the `length` bytes of a host as getaddrinfo takes it. Returns its address family. */
static int read_host(const char *text, size_t length, char host[HOST_SIZE]) {
    int family = AF_INET;
    if (text[0] == '[' && text[length - 1] == ']') {
        family = AF_INET6;
        text++;
        length -= 2;
    }

    text_copy(host, MIN(length + 1, HOST_SIZE), text);
    if (text_equal(host, "*"))
        text_copy(host, HOST_SIZE, "0.0.0.0");

    return family;
}

static struct addrinfo *resolve(const char *text, fault *why) {
    const char *colon = strrchr(text, ':');
    if (!colon || colon == text || !is_port(colon + 1)) {
        fault_set(why, PKSEED_BAD_REQUEST, "'%.200s' is not HOST:PORT, with a port from 1 to 65535",
                  text);
        return NULL;
    }

    char host[HOST_SIZE];
    int family = read_host(text, (size_t)(colon - text), host);

    struct addrinfo wanted = {.ai_socktype = SOCK_STREAM, .ai_family = family};
    struct addrinfo *found = NULL;
    int error = getaddrinfo(host, colon + 1, &wanted, &found);
    if (error) {
        fault_set(why, PKSEED_BAD_REQUEST, "cannot listen on %.200s: %s", text,
                  gai_strerror(error));
        return NULL;
    }

    return found;
}

static int listen_on_port(const struct addrinfo *found, const char *text, fault *why) {
    int fd = socket(found->ai_family, FLAGS, 0);
    if (fd < 0)
        return give_up(fd, text, why);

    if (setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) != 0)
        return give_up(fd, text, why);
    if (bind(fd, found->ai_addr, found->ai_addrlen) != 0)
        return give_up(fd, text, why);
    if (listen(fd, BACKLOG) != 0)
        return give_up(fd, text, why);

    return fd;
}

int address_bind_tcp(const char *text, const char *exposed, fault *why) {
    struct addrinfo *found = resolve(text, why);
    if (!found)
        return -1;

    int fd = -1;
    if (exposed && !is_loopback(found->ai_addr))
        fault_set(why, PKSEED_BAD_REQUEST, "%.200s is not loopback: %s", text, exposed);
    else
        fd = listen_on_port(found, text, why);

    freeaddrinfo(found);
    return fd;
}

static bool is_abandoned(const struct sockaddr_un *address) {
    int probe = socket(AF_UNIX, FLAGS, 0);
    int status = connect(probe, (const struct sockaddr *)address, sizeof *address);
    bool refused = status != 0 && errno == ECONNREFUSED;

    close(probe);
    return refused;
}

/* Removes a socket file that nothing listens on any more. */
static bool clear_path(const struct sockaddr_un *address, fault *why) {
    const char *path = address->sun_path;
    struct stat found;
    if (lstat(path, &found) != 0)
        return true;

    if (!S_ISSOCK(found.st_mode))
        return fail(why, PKSEED_CONFLICT, "%s exists and is not a socket", path);
    if (!is_abandoned(address))
        return fail(why, PKSEED_CONFLICT, "the socket %s is in use by another program", path);

    unlink(path);
    return true;
}

/* Nobody can connect before `listen`, so the file has its mode in time. */
static int listen_on_file(const struct sockaddr_un *address, const struct group *members,
                          fault *why) {
    const char *path = address->sun_path;
    int fd = socket(AF_UNIX, FLAGS, 0);
    if (fd < 0)
        return give_up(fd, path, why);
    if (bind(fd, (const struct sockaddr *)address, sizeof *address) != 0)
        return give_up(fd, path, why);

    mode_t mode = 0600;
    if (members) {
        mode = 0660;
        if (chown(path, (uid_t)-1, members->gr_gid) != 0)
            return give_up(fd, path, why);
    }

    if (chmod(path, mode) != 0)
        return give_up(fd, path, why);
    if (listen(fd, BACKLOG) != 0)
        return give_up(fd, path, why);

    return fd;
}

int address_bind_ipc(const char *path, const char *group, int *lock, fault *why) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (!*path || *path == '@' || strlen(path) >= sizeof address.sun_path) {
        fault_set(why, PKSEED_BAD_REQUEST,
                  "a socket is a file, with a path of 1 to %zu bytes: '%.300s'",
                  sizeof address.sun_path - 1, path);
        return -1;
    }
    text_copy(address.sun_path, sizeof address.sun_path, path);

    const struct group *members = NULL;
    if (group) {
        members = getgrnam(group);
        if (!members) {
            fault_set(why, PKSEED_BAD_REQUEST, "there is no group '%.80s'", group);
            return -1;
        }
    }

    *lock = files_lock(path, ".lock", "socket", why);
    if (*lock < 0)
        return -1;
    if (!clear_path(&address, why))
        return -1;

    return listen_on_file(&address, members, why);
}

bool address_leaves_room(int fd) {
    return fd < sysconf(_SC_OPEN_MAX) - KEPT_DESCRIPTORS;
}
