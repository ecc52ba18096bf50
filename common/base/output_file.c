#include "common/base/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/text.h"

static bool name_draft(output_file *self, const char *path) {
    int length = snprintf(self->draft, sizeof self->draft, "%s.part-XXXXXX", path);
    if (length >= PATH_MAX) {
        errno = ENAMETOOLONG;
        return false;
    }

    text_copy(self->path, sizeof self->path, path);
    return true;
}

bool output_open(output_file *self, const char *path, mode_t mode, output_kind kind) {
    *self = (output_file){.kind = kind};

    struct stat found;
    if (kind == OUTPUT_NEW && lstat(path, &found) == 0) { /* so that no work is done in vain */
        errno = EEXIST;
        return false;
    }
    if (!name_draft(self, path))
        return false;

    int descriptor = mkostemp(self->draft, O_CLOEXEC);
    if (descriptor < 0)
        return false;

    mode_t mask = umask(0077); /* it can only be read by setting it */
    umask(mask);
    fchmod(descriptor, mode & ~mask); /* if this fails, the file stays private */

    self->file = must_have(fdopen(descriptor, "w"));
    return true;
}

void output_discard(output_file *self) {
    int error = errno;
    if (self->file)
        fclose(self->file);
    self->file = NULL;

    unlink(self->draft);
    errno = error;
}

static bool write_out(output_file *self) {
    int flushed = fflush(self->file);
    if (flushed != 0 || ferror(self->file))
        return false;

    int synced = fsync(fileno(self->file));
    if (synced != 0)
        return false;

    int closed = fclose(self->file);
    self->file = NULL;
    return closed == 0;
}

static bool give_name(const output_file *self) {
    unsigned flags = self->kind == OUTPUT_NEW ? RENAME_NOREPLACE : 0;
    int renamed = renameat2(AT_FDCWD, self->draft, AT_FDCWD, self->path, flags);
    if (renamed == 0)
        return true;
    if (errno != EINVAL)
        return false;

    /* NFS does not know the flag, but a link fails alike on a name that is taken. */
    int linked = link(self->draft, self->path);
    if (linked != 0)
        return false;

    unlink(self->draft);
    return true;
}

/* So that the name outlasts a power cut. Not every folder can be read or synced. */
static void sync_folder(const char *path) {
    char copy[PATH_MAX];
    text_copy(copy, sizeof copy, path);

    int folder = open(dirname(copy), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return;

    fsync(folder);
    close(folder);
}

bool output_keep(output_file *self) {
    bool kept = write_out(self);
    if (kept)
        kept = give_name(self);
    if (!kept) {
        output_discard(self);
        return false;
    }

    sync_folder(self->path);
    return true;
}
