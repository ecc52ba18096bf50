/* Preloaded into a daemon to give it a controlled clock. The file PKSEED_CLOCK_SHIFT holds the
 * shift in ms, and can change while it runs. Its store keeps the true time. */
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static const volatile int64_t *shift_ms;

__attribute__((constructor)) static void map_shift(void) {
    const char *path = getenv("PKSEED_CLOCK_SHIFT");
    if (path)
        shift_ms = mmap(NULL, sizeof *shift_ms, PROT_READ, MAP_SHARED, open(path, O_RDONLY), 0);
}

int clock_gettime(clockid_t clock, struct timespec *now) {
    long result = syscall(SYS_clock_gettime, clock, now);
    if (result == 0 && clock == CLOCK_REALTIME && shift_ms) {
        int64_t ms = (int64_t)now->tv_sec * 1000 + now->tv_nsec / 1000000 + *shift_ms;
        *now = (struct timespec){ms / 1000, ms % 1000 * 1000000};
    }
    return (int)result;
}
