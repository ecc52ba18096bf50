/* Preloaded into a daemon to record what a loss of power could undo. Each write to an SQLite file
 * is first added to FILE.unflushed, which a flush empties; rig/power.py does the rest. */
#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool record_of(int fd, char record[PATH_MAX]) {
    char link[32], path[PATH_MAX - 16] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    const char *ending = readlink(link, path, sizeof path - 1) > 0 ? strrchr(path, '.') : NULL;

    snprintf(record, PATH_MAX, "%s.unflushed", path);
    return ending && (strcmp(ending, ".db") == 0 || strcmp(ending, ".db-wal") == 0);
}

/* A record is the offset, the size and the file's length, then the old bytes and the new. */
static void record_write(int fd, const char *record, const void *bytes, size_t size, off_t at) {
    struct stat file = {0};
    fstat(fd, &file);
    int64_t head[] = {at, (int64_t)size, file.st_size};
    char *entry = calloc(1, sizeof head + 2 * size);
    memcpy(entry, head, sizeof head);
    syscall(SYS_pread64, fd, entry + sizeof head, size, at);
    memcpy(entry + sizeof head + size, bytes, size);

    int out = open(record, O_WRONLY | O_APPEND | O_CREAT, 0600);
    syscall(SYS_write, out, entry, sizeof head + 2 * size);
    close(out);
    free(entry);
}

ssize_t pwrite64(int fd, const void *buf, size_t n, off64_t offset) {
    char record[PATH_MAX];
    if (record_of(fd, record))
        record_write(fd, record, buf, n, offset);
    return syscall(SYS_pwrite64, fd, buf, n, offset);
}

int fsync(int fd) {
    char record[PATH_MAX];
    long result = syscall(SYS_fsync, fd);
    if (record_of(fd, record))
        unlink(record);
    return (int)result;
}

int fdatasync(int fildes) {
    return fsync(fildes);
}

/* With PKSEED_NO_SYNC the store runs with synchronous=OFF, to show that the test can fail. */
int sqlite3_exec(void *db, const char *sql, void *callback, void *context, char **error) {
    int (*real)(void *, const char *, void *, void *, char **) = dlsym(RTLD_NEXT, "sqlite3_exec");
    bool weaken = getenv("PKSEED_NO_SYNC") && strstr(sql, "synchronous=FULL");
    return real(db, weaken ? "PRAGMA journal_mode=WAL; PRAGMA synchronous=OFF" : sql, callback,
                context, error);
}
