/* Preloaded into a daemon to kill it just before its Nth pwrite, which is how SQLite writes. N is
 * PKSEED_KILL_AT_WRITE. */
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

ssize_t pwrite64(int fd, const void *buf, size_t n, off64_t offset) {
    static atomic_long writes;
    const char *limit = getenv("PKSEED_KILL_AT_WRITE");
    long count = ++writes;
    if (limit && count == strtol(limit, NULL, 10))
        raise(SIGKILL);

    return syscall(SYS_pwrite64, fd, buf, n, offset);
}
