#include "daemon/runtime/files.h"

#include "common/base/buffer.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

bool files_make_folder(const char *path, fault *why) {
    SCOPED_BUFFER part = {0};

    for (size_t end = 1; end <= strlen(path); end++) {
        if (path[end] && path[end] != '/')
            continue;

        buffer_cut(&part, 0);
        buffer_add(&part, path, end);

        int status = mkdir(part.data, 0700);
        if (status != 0 && errno != EEXIST)
            return fail(why, PKSEED_UNAVAILABLE, "cannot create %.300s: %s", part.data,
                        strerror(errno));
    }

    return true;
}

bool files_check_protected(const char *path, fault *why) {
    struct stat found;
    if (!path || stat(path, &found) != 0)
        return true;

    /* A device's mode, as of /dev/null, says nothing of what is read from it. */
    if (S_ISCHR(found.st_mode) || !(found.st_mode & S_IWOTH))
        return true;

    return fail(why, PKSEED_BAD_REQUEST, "anyone may write %.200s: run chmod o-w %.200s", path,
                path);
}

int files_lock(const char *path, const char *suffix, const char *what, fault *why) {
    SCOPED_BUFFER name = {0};
    buffer_printf(&name, "%s%s", path, suffix);

    int lock = open(name.data, O_RDONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
    if (lock < 0) {
        fault_set(why, PKSEED_UNAVAILABLE, "cannot use the %s %.300s: %s", what, path,
                  strerror(errno));
        return -1;
    }

    if (flock(lock, LOCK_EX | LOCK_NB) != 0) {
        fault_set(why, PKSEED_CONFLICT,
                  "the %s %.300s is in use by another pkseedd: stop that one, or give this one its "
                  "own --state-dir and --listen",
                  what, path);
        close(lock);
        return -1;
    }

    return lock;
}
